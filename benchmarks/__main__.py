import json
import signal
import time
from collections.abc import Collection

import click

from benchmarks.corpus import PRESETS, SHAPES, Corpus
from benchmarks.installation import Installation, scratch_installation
from benchmarks.results import Results

PARTS = ("pages", "api", "commands", "jobs", "headline")


def _parts(context: click.Context, parameter: click.Parameter, names: str) -> list[str]:
    return [click.Choice(PARTS).convert(name, parameter, context) for name in names.split(",")]


@click.command(context_settings={"show_default": True})
@click.option("--scheme", type=click.Choice(list(PRESETS)), default="labels")
@click.option("--shape", type=click.Choice(list(SHAPES)), default="plain")
@click.option("--size", type=click.IntRange(min=500), default=100_000, help="Answered texts in the project.")
@click.option("--only", metavar="PART,...", default=",".join(PARTS), callback=_parts)
@click.option("--postgres", metavar="URL", default="", help="Use a scratch database on this server, not SQLite.")
@click.option("--redis", metavar="URL", default="", help="Use this broker, not files.")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON, and the summary to standard error.")
@click.option("--keep", is_flag=True, help="Leave the data behind, to profile on.")
def main(
    scheme: str, shape: str, size: int, only: list[str], postgres: str, redis: str, as_json: bool, keep: bool
) -> None:
    """Time a real `samsvar serve` on a generated project.

    \b
    Shapes
      plain           two annotators have answered each text, and a tenth as many texts wait
      crowd           500 annotators, three answers a text
      many-labels     200 labels
      long-documents  2,000 sentences a document, in place of 1 for labels and 25 for opinions
      nearly-done     the queue is 99% done
      late-joiner     one annotator has answered nine texts in ten alone

    \b
    Parts
      pages     each address and kind of link, to the last byte: the first visit, and the next
                (over 50 ms, the median of three more).
                An annotator's pages are opened by one who has worked from the start, and by a newcomer
      api       each read in the same way, and once each write whose cost may grow with the project
      commands  whole, with their start-up
      jobs      from the request until the worker is done; pages and api run those that they need, too
      headline  import, export and report on this project, and on one of as many single texts:
                  save                save one answer and get the next text, over HTTP, at each end of the queue
                  sixteen annotators  the same, all at once and without pauses
                  annotation page     bytes sent to Chromium with an empty cache, assets included
                  key                 from its event until the change is drawn; for opinions, among 500 sentences
                  restart             from the stop signal until a page is served again
                  idle                proportional memory of all processes, 5 s after the report
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up
    results, started = Results(), time.monotonic()
    with scratch_installation(postgres=postgres, redis=redis, keep=keep) as installation:
        if keep:
            click.echo(f"The data stays in {installation.folder}.", err=True)
        _measure(installation, Corpus(scheme, SHAPES[shape]), size, only, results)
    run = {"scheme": scheme, "shape": shape, "size": size, "database": "postgresql" if postgres else "sqlite"}
    run["run_s"] = round(time.monotonic() - started)
    click.echo(
        "\n".join([", ".join(f"{name} {value}" for name, value in run.items()), *results.summary()]), err=as_json
    )
    if as_json:
        click.echo(
            json.dumps(run | results.figures | {"not_covered": results.not_covered, "failed": results.failed}, indent=2)
        )
    raise SystemExit(bool(results.failed))


def _measure(installation: Installation, corpus: Corpus, size: int, only: Collection[str], results: Results) -> None:
    # These need Django, which needs the installation.
    from benchmarks import api, commands, headline, jobs, pages
    from benchmarks.study import Study

    study = Study(installation, corpus, size)
    installation.start()
    # What only reads comes first, so that no stored result is stale for it.
    steps = [
        (jobs.prepare, {"pages", "api", "jobs"}),
        (pages.measure, {"pages"}),
        (api.measure, {"api"}),
        (pages.measure_saves, {"pages"}),
        (commands.measure, {"commands"}),
        (headline.measure, {"headline"}),
        (jobs.measure, {"jobs"}),
    ]
    for step, parts in steps:
        if parts.intersection(only):
            click.echo(f"{time.strftime('%X')} {step.__module__}.{step.__name__}", err=True)
            step(study, results)


if __name__ == "__main__":
    main()
