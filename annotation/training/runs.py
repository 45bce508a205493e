"""A lead's evaluations and predictions. Each is a job, whose parameters hold its recipe and whose result is kept."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils import timezone

from annotation.background import jobs
from annotation.errors import InputError
from annotation.formats.registry import Writer
from annotation.models import Job, Project
from annotation.training import catalogue
from annotation.training.learners import folder_of
from annotation.training.recipes import BY_NAME, Recipe
from annotation.transfer import exporting, uploads
from learning.progress import Progress

EVALUATE, PREDICT = "evaluate", "predict"
REPORT_SECONDS = 0.5
MOST_WAITING = 20


def runs_of(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(kind__in=[EVALUATE, PREDICT])


def recipe_of(job: Job) -> Recipe:
    return Recipe(**job.params["recipe"])


def files_of(job: Job) -> Path:
    return folder_of(job.project) / job.params["folder"]


def writers_for(project: Project) -> dict[str, Writer]:
    """The formats that predictions can be written in."""
    return {name: writer for name, writer in exporting.formats_for(project.scheme).items() if name != "votes"}


def writer_for(project: Project, format_name: str) -> Writer:
    if format_name not in (writers := writers_for(project)):
        raise InputError(f'Predictions cannot be written as "{format_name}". Choose one of: {", ".join(writers)}.')
    return writers[format_name]


def start(*, project: Project, kind: str, model: str, settings: dict[str, Any], format_name: str = "jsonl") -> Job:
    """For a web user, whose files come as uploads, and who may name no path on the server."""
    files = {name: given for name, given in settings.items() if given and BY_NAME[name].kind == "file"}
    if not all(isinstance(file, UploadedFile) for file in files.values()):
        raise InputError("Upload the file itself.")
    if uploads.is_too_large(sum(file.size for file in files.values())):
        raise InputError(f"An upload is at most {uploads.MAX_UPLOAD_MB} MB. For more, use `samsvar {kind}`.")
    if runs_of(project).filter(finished_at=None).count() >= MOST_WAITING:
        raise InputError(f"{MOST_WAITING} runs are waiting already. Cancel some, or wait for them.")
    folder = uuid.uuid4().hex
    # Only the ending of a file's name says anything: that it is binary.
    paths = {
        name: folder_of(project) / folder / "given" / (name + (".bin" if file.name.endswith(".bin") else ".txt"))
        for name, file in files.items()
    }
    given = settings | {name: str(path) for name, path in paths.items()}
    recipe = catalogue.recipe_for(project.scheme, model, given, whole_answers=kind == PREDICT)
    recipe.refuse_paths()
    params = {"recipe": asdict(recipe), "folder": folder}
    if kind == PREDICT:
        writer_for(project, format_name)
        params["format"] = format_name
    for name, path in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as target:
            target.writelines(files[name].chunks())
    return jobs.enqueue(project=project, kind=kind, params=params)


def record(*, project: Project, recipe: Recipe, result: Any) -> Job:
    """Keep an evaluation that the command has made, so that the page shows it too."""
    params = {"recipe": asdict(recipe), "folder": uuid.uuid4().hex}
    now = timezone.now()
    return project.jobs.create(
        kind=EVALUATE, params=params, state=Job.State.DONE, progress=1, result=result, alive_at=now, finished_at=now
    )


def cancel(*, job: Job) -> None:
    jobs.cancel(job=job)
    shutil.rmtree(files_of(job) / "given", ignore_errors=True)


def remove(*, job: Job) -> None:
    """A running job stops as if it were cancelled."""
    shutil.rmtree(files_of(job), ignore_errors=True)
    job.delete()


@contextmanager
def working_on(job: Job) -> Iterator[Recipe]:
    """Uploads are needed no longer after the block, unless the worker died in it."""
    recipe = recipe_of(job)
    try:
        recipe.refuse_paths()  # again, as the worker may stand in another folder than the web server
        yield recipe
    except InputError as error:
        raise InputError(str(error).replace(f"{files_of(job) / 'given'}/", "")) from None
    finally:
        shutil.rmtree(files_of(job) / "given", ignore_errors=True)


def progress_of(job: Job) -> Progress:
    """It raises `Cancelled` once the job is."""
    last = -REPORT_SECONDS

    def report(share: float, doing: str) -> None:
        nonlocal last
        if time.monotonic() - last >= REPORT_SECONDS:
            last = time.monotonic()
            if not jobs.set_progress(job, float(share), doing[:200]):
                raise jobs.Cancelled

    return Progress(report)
