"""A model's answers to the items that have no gold, as a file."""

from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import Any

from annotation import audit, whole_files
from annotation.errors import InputError
from annotation.formats import registry
from annotation.formats.context import WriteContext
from annotation.formats.records import AnswerRecord, ItemRecord
from annotation.models import Gold, Job, Project
from annotation.training import gold, runs
from annotation.training.learners import faults_as_input, learner_for
from annotation.training.recipes import Recipe
from annotation.transfer.exporting import Export
from learning.progress import SILENT, Progress

UNCERTAINTY = "uncertainty"
AT_ONCE = 5_000


def predict(
    *, project: Project, recipe: Recipe, format_name: str, progress: Progress = SILENT
) -> tuple[Export, dict[str, Any]]:
    """Trains now, and predicts as the export is read. The answers bear the model's name, and are never gold."""
    writer = runs.writer_for(project, format_name)
    progress(0, "Reading the gold")
    records, notes = gold.required_training_set(project)
    unsettled = project.items.filter(excluded=False).exclude(pk__in=Gold.objects.values("pk"))
    if not (item_ids := list(unsettled.order_by("pk").values_list("pk", flat=True))):
        raise InputError("Every item has gold, so there is nothing to predict. Import more texts.")
    with faults_as_input():
        learner = learner_for(project, recipe)
        model = learner.fit(records, progress.part(0, 0.5))

    def predicted() -> Iterator[ItemRecord]:
        waiting, done, stage = (record for _, record in gold.records_of(project, item_ids)), 0, progress.part(0.5, 1)
        for batch in batched(waiting, AT_ONCE, strict=False):
            part = stage.part(done / len(item_ids), (done := done + len(batch)) / len(item_ids))
            with faults_as_input():
                guesses = learner.predict(model, batch, part)
            for record, (value, uncertainty) in zip(batch, guesses, strict=True):
                record.answers = [AnswerRecord(recipe.model, value, details={"model": True})]
                # Nothing else, so that the file can be imported beside the items that it is about.
                record.metadata = {UNCERTAINTY: f"{uncertainty:.3f}"} if writer.has_metadata else {}
                yield record

    audit.record(project, "predicted", format=format_name)
    context = WriteContext(project.scheme, metadata_names=[UNCERTAINTY], annotators=[recipe.model])
    export = Export(writer, context, registry.load(writer.function)(predicted(), context))
    return export, {"model": recipe.model, "trained_on": len(records), "predicted": len(item_ids), "notes": notes}


def predict_job(job: Job) -> dict[str, Any]:
    with runs.working_on(job) as recipe:
        export, summary = predict(
            project=job.project, recipe=recipe, format_name=job.params["format"], progress=runs.progress_of(job)
        )
        job.result = summary | {"file": f"predictions-{recipe.model}{export.suffix}"}
        with whole_files.writing(file_of(job)) as file:
            file.writelines(export.chunks())
    summary["notes"] += [f"Not kept: {what} ({count:,})." for what, count in export.context.unheld.items()]
    return job.result


def file_of(job: Job) -> Path:
    return runs.files_of(job) / (job.result or {}).get("file", "none")
