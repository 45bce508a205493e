"""Times each kind of job, from the request until a worker has ended it."""

import re
from collections.abc import Callable

from annotation.adjudication import settling
from annotation.background import jobs
from annotation.figures import publishing
from annotation.models import Job
from annotation.models.jobs import TRAINING_KINDS
from annotation.planning import scheme_changes
from benchmarks.leads import ScriptedLead
from benchmarks.results import Results
from benchmarks.study import Study
from benchmarks.timing import finish, finish_all, seconds

STORING_RESULTS = ("report", "progress", "diagnosis", "gold", "corpus", "quality", "assistance")


def prepare(study: Study, results: Results) -> None:
    """The jobs that pages wait for, with the work that comes between them."""
    project, size = study.project, study.size
    more = max(round(size * study.corpus.shape.untouched), 3 * study.corpus.sentences, 50)
    file = study.corpus.write(study.installation.folder / "more.jsonl", size=more, first_id=size, answered=False)
    _time(results, "queue", lambda: jobs.enqueue(project=project, kind="queue"))
    lead = ScriptedLead(study.installation, project)
    _time(results, f"import of {more:,} more texts", lambda: lead.start_import(file))
    study.furnish()
    study.annotate()
    finish_all()
    _time(results, "cases", lambda: jobs.enqueue(project=project, kind="cases"))
    study.adjudicate()
    for kind in STORING_RESULTS:
        _time(results, kind, lambda kind=kind: jobs.enqueue(project=project, kind=kind))  # type: ignore[misc]
    _time(results, "publish", lambda: _draft(study))
    if draft := publishing.latest_draft(project, real_names=False):
        frozen = publishing.freeze(project=project, draft_id=draft.pk, name="Frozen")
        study.ids |= dict.fromkeys(["publish", "publications"], frozen.pk)
    trial = settling.start(project=project, by="unanimous", threshold=None, keep=False, apply=False)
    finish(trial)
    study.ids["settle"] = trial.pk


def measure(study: Study, results: Results) -> None:
    """The jobs that change the project."""
    project = study.project
    project.refresh_from_db()
    by = "unanimous" if project.scheme.opinions else "dawid-skene"
    _time(
        results,
        f"settle by {by}",
        lambda: settling.start(project=project, by=by, threshold=0.5, keep=False, apply=True),
    )
    label = project.scheme.labels[0].name
    _time(
        results,
        "send of one label's items",
        lambda: jobs.enqueue(project=project, kind="send", params={"label": label}),
    )
    source = re.sub(rf'(?<=[\[ ])"{re.escape(label)}"', '"renamed"', project.scheme_source)
    mapped = {"label": {label: "renamed"}}
    if project.scheme.opinions:  # whose attributes have values of the same names
        source = project.scheme_source.replace(f'name = "{label}"', 'name = "renamed"', 1)
    _time(
        results,
        "scheme with a renamed label",
        lambda: scheme_changes.request_change(
            project=project, source=source, base=project.scheme_version, mapped=mapped, author=None
        ),
    )
    timed = {name.split()[0] for name in results.figures["jobs_s"]}
    results.not_covered["jobs"] = sorted(jobs.HANDLERS.keys() - timed, key=lambda kind: kind in TRAINING_KINDS)


def _draft(study: Study) -> Job:
    publishing.request_draft(project=study.project, real_names=False)
    return study.project.jobs.filter(kind=publishing.JOB_KIND).latest("pk")


def _time(results: Results, name: str, start: Callable[[], Job]) -> None:
    with results.attempt(f"job {name}"):
        results.add("jobs_s", name, seconds(lambda: finish(start())))
