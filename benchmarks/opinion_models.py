"""Reproduces the figures of docs/reference/models.md."""

import json
import time
from pathlib import Path

import click

from annotation.analysis.opinions.evaluation import evaluation_report
from annotation.errors import InputError
from annotation.formats.reading import read_paths
from annotation.opinion_learning import gold_sentences, task_of
from annotation.schemes import parse_scheme, scheme_source
from learning.errors import LearningError
from learning.opinions.data import Options
from learning.opinions.evaluation import evaluate
from learning.opinions.models import MODELS
from learning.progress import Progress

CORPORA = ("norec-fine-paper", "norec-fine-json")
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("model", type=click.Choice(list(MODELS)))
@click.argument("corpus", type=click.Choice(CORPORA))
@click.option("--corpora", type=FOLDER, envvar="SAMSVAR_CORPORA", required=True, show_envvar=True)
@click.option("--tuned-layers", type=click.IntRange(min=0), default=0, help="encoder: the top layers to fine-tune.")
@click.option("--vectors", type=click.Path(path_type=Path), help="bilstm-crf: a word2vec file to start from.")
@click.option("--cache", type=FOLDER, help="encoder: keep the frozen states of train and dev here.")
@click.option("--seed", default=Options.seed, show_default=True)
@click.option("--curve", is_flag=True, help="Also train on an eighth, a quarter and half of the documents.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
def main(
    model: str,
    corpus: str,
    corpora: Path,
    tuned_layers: int,
    vectors: Path | None,
    cache: Path | None,
    seed: int,
    curve: bool,
    as_json: bool,
) -> None:
    """Train MODEL on the train split of CORPUS, tune it on dev, and score it on test."""
    scheme = parse_scheme(scheme_source("norec-fine"))
    assert scheme.opinions
    options = Options(seed=seed, vectors=vectors, tuned_layers=tuned_layers, cache=cache)
    stages = [""]

    def tell(share: float, doing: str) -> None:
        if doing != stages[-1]:
            stages.append(doing)
            click.echo(f"{share:4.0%} {time.process_time():6.0f} s  {doing}", err=True)

    try:
        sentences = gold_sentences(scheme.opinions, read_paths([corpora / corpus], scheme).records)
        started = time.process_time()
        found = evaluate(
            model, task_of(scheme.opinions), sentences, options=options, curve=curve, progress=Progress(tell)
        )
    except (InputError, LearningError) as error:
        raise click.ClickException(str(error)) from None
    report, seconds = evaluation_report(scheme.opinions, model, found), round(time.process_time() - started)
    if as_json:
        click.echo(json.dumps({**report, "corpus": corpus, "cpu_seconds": seconds}, indent=1))
        return
    for row in report["figures"]:
        value = row["reason"] or f"{row['value']:.3f}"
        interval = "" if row["low"] is None else f"({row['low']:.3f} to {row['high']:.3f})"
        click.echo(f"{row['annotators'][1]:<12}{row['view']:<26}{row['measure']:<17}{value} {interval}")
    for items, scores in found.curve:
        click.echo(f"trained on {items:,} sentences: graph_f1 {scores.graph.value:.3f}")
    click.echo(f"chosen on dev: {report['settings']}\nCPU time: {seconds} s")


if __name__ == "__main__":
    main()
