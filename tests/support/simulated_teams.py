"""A simulated team's answers, as rows."""

from datetime import UTC, datetime

from annotation.figures import freshness
from annotation.models import Answer, Item
from benchmarks.teams import SCHEME
from tests.support import factories


def store(project, team, seed):
    """Writes the team's answers as if they had been given in the browser. Returns the items."""
    study, codes = team.study(seed), list(SCHEME.codes.items())
    items = factories.add_texts(project, [f"Simulated comment {number}" for number in range(team.items)])
    for number, genre in team.metadata(seed)["genre"].items():
        items[number].metadata = {"genre": genre}
    Item.objects.bulk_update(items, ["metadata"])
    members = [project.members.create(name=annotator.name) for annotator in study.annotators]
    columns = (study.item, study.annotator, study.code, study.seconds, study.saved_at, study.guideline)
    Answer.objects.bulk_create(
        Answer(
            item=items[item],
            member=members[annotator],
            state="submitted",
            label=codes[code][0],
            value={"label": codes[code][1][0], "marks": list(codes[code][1][1])},
            active_ms=round(1000 * seconds),
            updated_at=datetime.fromtimestamp(saved_at, UTC),
            guideline_version=guideline,
        )
        for item, annotator, code, seconds, saved_at, guideline in zip(
            *(each.tolist() for each in columns), strict=True
        )
    )
    freshness.mark_changed(project)
    return items
