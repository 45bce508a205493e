"""How long saves take during a large import: `python -m benchmarks.import_while_saving`."""

import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles
from typing import TYPE_CHECKING

import click

from benchmarks.corpus import PRESETS, write_table
from benchmarks.installation import Installation, scratch_installation

if TYPE_CHECKING:
    from benchmarks.annotators import ScriptedAnnotator

FIRST_TEXTS = 10_000
LIMIT_MS = 250


@click.command()
@click.option("--size", type=click.IntRange(min=500), default=500_000, show_default=True, help="Texts imported.")
@click.option("--pause", type=click.FloatRange(min=0.1), default=0.5, show_default=True, help="Mean seconds per text.")
def main(size: int, pause: float) -> None:
    """Sixteen annotators save on SQLite while a lead uploads and imports texts into their project.

    A save that fails ends the run with an error.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up
    with scratch_installation(postgres="", redis="") as installation:
        for name, value in measure(installation, size, pause).items():
            click.echo(f"{name:<36}{value:>10.2f}")


def measure(installation: Installation, size: int, pause: float) -> dict[str, float]:
    from annotation.planning.projects import get_project
    from benchmarks import scene
    from benchmarks.annotators import ScriptedAnnotator
    from benchmarks.headline import CROWD
    from benchmarks.leads import ScriptedLead
    from benchmarks.timing import finish, seconds

    first, more = installation.folder / "first.tsv", installation.folder / "more.tsv"
    write_table(first, size=FIRST_TEXTS, annotators=[])
    write_table(more, size=size, annotators=[], first_id=FIRST_TEXTS)
    installation.run("import", "texts", first, "--scheme", PRESETS["labels"])
    installation.start()
    project = get_project("texts")
    lead = ScriptedLead(installation, project)
    team = [ScriptedAnnotator(installation, scene.add_member(project, f"crowd{n}")) for n in range(CROWD)]
    imported = threading.Event()
    with ThreadPoolExecutor(CROWD) as threads:
        work = [threads.submit(_save_until, imported, annotator, pause) for annotator in team]
        try:
            import_s = seconds(lambda: finish(lead.start_import(more)))
        finally:
            imported.set()
    times = [ms for own in work for ms in own.result()]
    return {
        "import_s": import_s,
        "saves": len(times),
        "save_median_ms": median(times),
        "save_p99_ms": quantiles(times, n=100, method="inclusive")[-1],
        "save_max_ms": max(times),
        f"saves_under_{LIMIT_MS}_ms_percent": 100 * sum(ms < LIMIT_MS for ms in times) / len(times),
    }


def _save_until(end: threading.Event, annotator: ScriptedAnnotator, pause: float) -> list[float]:
    times, rounds = [], annotator.rounds()
    while not end.is_set():
        time.sleep(random.uniform(0, 2 * pause))
        times.append(next(rounds))
    return times


if __name__ == "__main__":
    main()
