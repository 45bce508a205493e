"""`samsvar evaluate` and `samsvar predict`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from annotation.training.recipes import SETTINGS, Setting
from learning.progress import Progress
from samsvar.commands.exporting import write_export
from samsvar.database import open_database

model_option = click.option(
    "--model",
    metavar="M",
    default="",
    help="For labels: linear (the default), encoder, mnb, cnb, lr, svm, nbsvm, boe, bow+boe or transformer. "
    "For opinions: crf (the default), bilstm-crf or encoder.",
)


def setting_options(*, scoring: bool) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for setting in reversed(SETTINGS):
            if scoring or not setting.scoring:
                _option(setting)(command)
        return command

    return decorate


def _option(setting: Setting) -> Any:
    flag = setting.name.replace("_", "-")
    default = "no" if setting.kind == "switch" and setting.scoring else setting.default
    shared: dict[str, Any] = {"default": None, "help": f"{setting.title}.  [default: {default}]"}
    match setting.kind:
        case "switch":
            return click.option(f"--{flag}/--no-{flag}", **shared)
        case "count":
            shared |= {"type": click.IntRange(*setting.limits), "metavar": "N"}
        case "rate":
            shared |= {"type": click.FloatRange(*setting.limits), "metavar": "X"}
        case "choice":
            shared["type"] = click.Choice(setting.limits)
        case "file":
            shared["type"] = click.Path(exists=True, dir_okay=False, resolve_path=True)
        case "hub":
            shared["metavar"] = "NAME|FOLDER"
    return click.option(f"--{flag}", **shared)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    from rich import console, progress

    errors = console.Console(stderr=True)
    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("", total=1)
        yield Progress(lambda share, doing: bar.update(task, completed=share, description=doing))


@click.command()
@click.argument("project")
@model_option
@click.option("--format", "form", type=click.Choice(["text", "json", "csv", "latex"]), default="text")
@setting_options(scoring=True)
def evaluate(*, project: str, model: str, form: str, **settings: Any) -> None:
    """Train a model on a project's gold, and score it on gold that it has not seen.

    Labels are scored by cross-validation, and opinions on the test split. The Models page shows the result too.
    """
    open_database()
    from annotation.planning.projects import get_project
    from annotation.training import catalogue, doubts, evaluating, output, runs

    found = get_project(project)
    recipe = catalogue.recipe_for(found.scheme, model, settings)
    with _progress_bar() as progress:
        result = evaluating.evaluate(project=found, recipe=recipe, progress=progress)
    job = runs.record(project=found, recipe=recipe, result=result)
    click.echo(output.FORMATS[form](result).encode(), nl=False)
    if form == "text" and recipe.settings.get("doubts"):
        click.echo(output.doubts_as_text(doubts.doubts_of(job)).encode(), nl=False)


@click.command()
@click.argument("project")
@model_option
@click.option("--format", "format_name", metavar="F", help="As for export.  [default: csv or xlsx by PATH, or jsonl]")
@click.option("--output", required=True, metavar="PATH", type=click.Path(allow_dash=True, path_type=Path))
@setting_options(scoring=False)
def predict(*, project: str, model: str, format_name: str | None, output: Path, **settings: Any) -> None:
    """Train a model on a project's gold, and write its answers to the items that have none."""
    open_database()
    from annotation.planning.projects import get_project
    from annotation.training import catalogue, predicting

    found = get_project(project)
    format_name = format_name or {".csv": "csv", ".xlsx": "xlsx"}.get(output.suffix.lower(), "jsonl")
    recipe = catalogue.recipe_for(found.scheme, model, settings, whole_answers=True)
    with _progress_bar() as progress:
        export, summary = predicting.predict(project=found, recipe=recipe, format_name=format_name, progress=progress)
    write_export(export, format_name, output)
    said = "Trained on {trained_on:,} gold items. Model-labelled: {predicted:,}.".format(**summary)
    click.echo(" ".join([said, *summary["notes"]]), err=True)


COMMANDS: list[click.Command] = [evaluate, predict]
