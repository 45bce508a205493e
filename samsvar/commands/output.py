"""The options that say how a report is written, shared by `agree` and `report`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotation import whole_files
from annotation.errors import InputError

if TYPE_CHECKING:
    from annotation.analysis.publication.edition import Edition

# These are for the team and its scripts, so they show real names unless told otherwise.
WORKING_FILES = {"text": "report.txt", "json": "report.json", "csv": "report.csv"}
FILES = WORKING_FILES | {"latex": "report.tex", "html": "report.html", "svg": "{chart}.svg", "pdf": "{chart}.pdf"}

_OPTIONS = [
    click.option("--format", "form", type=click.Choice(list(FILES)), help="svg and pdf are a chart.  [default: text]"),
    click.option("--chart", type=click.Choice(["alpha", "overlap", "ace", "pairs"]), help="[default: alpha]"),
    click.option(
        "--folder",
        type=click.Path(file_okay=False, path_type=Path),
        help="Write every format and chart into this folder.",
    ),
    click.option(
        "--pseudonyms/--real-names",
        default=None,
        help="How annotators are named.  [default: real names in text, json and csv; otherwise pseudonyms]",
    ),
]


@dataclass(frozen=True)
class Output:
    form: str
    chart: str
    folder: Path | None
    pseudonyms: bool | None  # None: as suits the format

    @property
    def hides_names(self) -> bool:
        is_for_publishing = self.folder is not None or self.form not in WORKING_FILES
        return is_for_publishing if self.pseudonyms is None else self.pseudonyms

    def write_edition(self, edition: Edition) -> None:
        from annotation.analysis.publication.files import Files

        self.write(Files(edition))
        if edition.key:
            key = "; ".join(f"{shown} is {name}" for name, shown in edition.key.items())
            click.echo(f"Pseudonyms (--real-names turns them off): {key}.", err=True)

    def write(self, files: Mapping[str, bytes]) -> None:
        if self.folder is not None:
            whole_files.write_folder(self.folder, files.items())
            click.echo(f"Wrote to {self.folder}: {', '.join(files)}.", err=True)
            return
        wanted = FILES[self.form].format(chart=self.chart)
        if self.form in ("svg", "pdf") and wanted not in files:
            charts = ", ".join(name.removesuffix(".svg") for name in files if name.endswith(".svg"))
            raise InputError(f'This report has no figures for the chart "{self.chart}". It has: {charts or "none"}.')
        # Bytes, so that the output is UTF-8 whatever the locale.
        click.echo(files[wanted], nl=False)


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and gives the command one `output: Output` argument in their place."""

    @wraps(command)
    def with_output(
        *, form: str | None, chart: str | None, folder: Path | None, pseudonyms: bool | None, **others: Any
    ) -> None:
        if folder and (form or chart):
            raise InputError("--folder writes every format and chart, so leave out --format and --chart.")
        if chart and form not in ("svg", "pdf"):
            raise InputError("--chart needs --format svg or --format pdf.")
        command(output=Output(form or "text", chart or "alpha", folder, pseudonyms), **others)

    for option in reversed(_OPTIONS):
        option(with_output)
    return with_output
