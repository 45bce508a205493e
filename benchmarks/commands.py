"""Times whole commands, with their start-up."""

from collections.abc import Iterator

import click
from django.db import connection

from annotation.adjudication import settling
from annotation.formats.registry import WRITERS
from benchmarks.results import Results
from benchmarks.study import SLUG, Study
from benchmarks.timing import seconds, usual_seconds
from samsvar.cli import main

WORKBOOK_ROWS = 2**20


def measure(study: Study, results: Results) -> None:
    installation, section = study.installation, "commands_s"
    results.add(section, "--help", usual_seconds(installation.run, "--help"))
    results.add(section, "import", study.import_seconds)
    for name, arguments in _commands(study):
        if name == "restore":
            installation.stop()
            connection.close()
        with results.attempt(name):
            results.add(section, name, seconds(installation.run, name.split()[0], *arguments))
    results.add(section, "serve", seconds(installation.start))
    timed = {name.split()[0] for name in results.figures[section]}
    results.not_covered["commands"] = [name for name in main.list_commands(click.Context(main)) if name not in timed]


def _commands(study: Study) -> Iterator[tuple[str, list[object]]]:
    scheme, backup = study.project.scheme, study.installation.folder / "backup.zip"
    yield "agree", [study.file, "--scheme", study.scheme_file]
    yield "report", [SLUG]
    yield "stats", [SLUG]
    yield "hours", [SLUG]
    for by in settling.methods_for(study.project):
        yield f"settle --by {by} --dry-run", [SLUG, "--by", by, "--dry-run"]
    for name, writer in WRITERS.items():
        is_too_long = name == "xlsx" and study.size * (study.corpus.shape.overlap + 1) >= WORKBOOK_ROWS
        if writer.needs in ("", "opinions" if scheme.opinions else "labels") and not is_too_long:
            scope = ["--gold"] if writer.single else []
            yield f"export {name}", [SLUG, "--format", name, "--output", f"exported-{name}", *scope]
    yield "take-back", [SLUG]
    yield "delete", [SLUG]
    yield "recover", [SLUG]
    yield "health", ["web", "--port", study.installation.port]
    yield from ((name, ["veteran"]) for name in ("reset-password", "make-administrator"))
    yield "anonymise", [study.colleague.name, "--project", SLUG, "--yes"]
    yield from ((name, []) for name in ("clean-up", "migrate"))
    yield "backup", [backup]
    yield "restore", [backup, "--replace", "--no-copy"]
