"""How well a model learns the gold, beside a trivial baseline and the annotators' own agreement."""

import time
from typing import Any

from annotation.analysis.report.types import Figure
from annotation.figures import reports
from annotation.models import Job, Project
from annotation.training import gold, runs
from annotation.training.learners import faults_as_input, learner_for
from annotation.training.recipes import Recipe
from learning.progress import SILENT, Progress

AGREEMENT = "The annotators' figures are from the items that they share, so they are a guide and not a ceiling."
NO_AGREEMENT = "No two annotators share an item, so there is no agreement of theirs to set beside the model."


def evaluate(*, project: Project, recipe: Recipe, progress: Progress = SILENT) -> dict[str, Any]:
    """`figures` are the model's, `baseline` the trivial model's and `agreement` the annotators', all in one shape."""
    started = time.monotonic()
    progress(0, "Reading the gold")
    records, notes = gold.required_training_set(project)
    with faults_as_input():
        report = learner_for(project, recipe).evaluate(records, progress.part(0, 0.98))
    progress(0.98, "Measuring the annotators' agreement")
    own = [row["annotators"][-1] == recipe.model for row in report["figures"]]
    figures = [{**row, "annotators": []} for row in report["figures"]]
    agreement = _agreement(project, figures)
    return report | {
        "options": recipe.shown,
        "figures": [row for row, is_own in zip(figures, own, strict=True) if is_own],
        "baseline": [row for row, is_own in zip(figures, own, strict=True) if not is_own],
        "agreement": agreement,
        "notes": [*notes, *report["notes"], AGREEMENT if agreement else NO_AGREEMENT],
        "scheme_version": project.scheme_version,
        "seconds": round(time.monotonic() - started, 1),
    }


def evaluate_job(job: Job) -> dict[str, Any]:
    with runs.working_on(job) as recipe:
        return evaluate(project=job.project, recipe=recipe, progress=runs.progress_of(job))


def _agreement(project: Project, figures: list[dict[str, Any]]) -> list[Figure]:
    """Everybody's, by each measure that the model is scored with too."""
    wanted = {(row["view"], row["measure"]) for row in figures}
    return [
        row
        for row in reports.compute_report(project, max_pairs=0)["figures"]
        if (row["view"], row["measure"]) in wanted and row["n"] and not row["groups"] and not row["annotators"]
    ]
