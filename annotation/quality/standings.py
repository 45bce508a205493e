"""Each person's results on hidden checks and repeats. A job computes them, never a page."""

from collections import defaultdict
from datetime import timedelta
from typing import Any, NotRequired, TypedDict

from django.db.models import Exists, OuterRef, Subquery, Sum

from annotation.analysis.report.types import Figure, figure
from annotation.figures import freshness
from annotation.figures.results import StoredResult
from annotation.models import Adjudication, Answer, Exposure, Gold, Job, Project, Trial
from annotation.quality.scoring import score

KIND = "quality"  # of the job, and of the stored result


class Standing(TypedDict):
    active_ms: int  # on practice, checks and repeats
    check: NotRequired[Figure]  # the share of points earned
    repeat: NotRequired[Figure]


def _state(project: Project) -> str:
    gold = Adjudication.objects.filter(project=project).values_list("version", flat=True).first()
    return f"{freshness.data_state(project)}.{gold or 0}"


RESULT = StoredResult(KIND, KIND, min_rest=timedelta(seconds=5), max_rest=timedelta(minutes=5), state_of=_state)


def standings_job(job: Job) -> dict[str, Any]:
    return RESULT.run(job, compute_standings)


def standing_of(project: Project, name: str) -> Standing | None:
    """One person's, as last computed."""
    if not (project.check_percent or project.repeat_percent):
        return None
    RESULT.refresh_if_stale(project)
    stored, member = RESULT.latest(project), project.members.filter(name=name).first()
    return stored.content.get(str(member.pk)) if stored and member else None


def compute_standings(project: Project) -> dict[str, Standing]:
    """By member id. A check is held against gold as it is now, so that correcting gold corrects the results."""
    import numpy as np

    from agreement.resampling import bootstrap

    scheme, trials = project.scheme, Trial.objects.filter(member__project=project)
    informed = Exposure.objects.filter(
        member=OuterRef("member"), item=OuterRef("item"), created_at__lt=OuterRef("updated_at")
    )
    answered = trials.filter(~Exists(informed), state=Answer.State.SUBMITTED, item__excluded=False, round=None)
    gold = Subquery(Gold.objects.filter(item=OuterRef("item")).values("value"))
    # Points earned, points possible and items, for each document.
    counts: dict[tuple[int, str], dict[int, Any]] = defaultdict(lambda: defaultdict(lambda: np.zeros(3)))
    for trial in answered.annotate(gold=gold).select_related("item").iterator():
        if (expected := trial.gold if trial.kind == Trial.Kind.CHECK else trial.expected) is not None:
            earned, possible, _ = score(scheme, trial.item, trial.value, expected)
            counts[trial.member_id, trial.kind][trial.document_id] += (earned, possible, 1)
    times = trials.values_list("member").annotate(Sum("active_ms"))
    standings: dict[str, Any] = {str(member): {"active_ms": active_ms} for member, active_ms in times}
    for (member, kind), documents in counts.items():
        table = np.array(list(documents.values()))
        earned, possible, items = map(int, table.sum(axis=0))
        share = bootstrap(table, lambda sums: sums[:, 0] / sums[:, 1])
        standings[str(member)][kind] = figure("percent", "", share.estimate(items, unanimous=earned == possible))
    return standings
