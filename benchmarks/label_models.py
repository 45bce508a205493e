"""Reproduces the figures of docs/reference/models.md."""

import json
import random
import time
from pathlib import Path
from typing import Any

import click

from annotation.analysis.labels.evaluation import evaluation_report
from annotation.errors import InputError
from annotation.formats.reading import read_paths
from annotation.label_learning import gold_examples, task_of
from annotation.schemes import parse_scheme, scheme_source
from learning.errors import LearningError
from learning.labels.data import Options, Steps
from learning.labels.evaluation import FOLDS, evaluate
from learning.labels.models import MODELS
from learning.progress import Progress

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("models", nargs=-1, required=True, type=click.Choice(list(MODELS)))
@click.option("--corpora", type=FOLDER, envvar="SAMSVAR_CORPORA", required=True, show_envvar=True)
@click.option("--original", is_flag=True, help="Read the original comments, not the proofread ones.")
@click.option("--view", "views", multiple=True, help="Score only this view. Repeats.")
@click.option("--sample", type=click.IntRange(min=1), help="Use only so many comments, drawn at random.")
@click.option("--folds", default=FOLDS)
@click.option("--first-folds", type=click.IntRange(min=1), help="Run only so many of the folds.")
@click.option("--latin/--no-latin", default=Steps.latin)
@click.option("--lower/--no-lower", default=Steps.lower)
@click.option("--repeats/--no-repeats", default=Steps.repeats)
@click.option("--emoticons/--no-emoticons", default=Steps.emoticons)
@click.option("--forms", type=click.Choice(["stem", "lemma", "word"]), default=Steps.forms)
@click.option("--negation", default=Steps.negation, help="The words to mark after a negation.")
@click.option("--tfidf/--no-tfidf", default=None)
@click.option("--ngrams", default=Steps.ngrams)
@click.option("--vectors", type=FILE, help="boe, bow+boe: a word2vec file.")
@click.option("--vector-text", type=FILE, help="boe, bow+boe: text to train vectors on.")
@click.option("--cache", type=FOLDER, help="encoder: keep the frozen vectors here.")
@click.option("--encoder", default=Options.encoder, help="transformer: the encoder to fine-tune.")
@click.option("--seed", default=Options.seed)
@click.option("--curve", is_flag=True, help="Also train on an eighth, a quarter and half of each training set.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each model, not a table.")
def main(
    models: tuple[str, ...],
    corpora: Path,
    original: bool,
    views: tuple[str, ...],
    sample: int | None,
    folds: int,
    first_folds: int | None,
    curve: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Cross-validate MODELS on SentiComments.SR."""
    scheme = parse_scheme(scheme_source("senticomments"))
    path = corpora / "senticomments" / f"SentiComments.SR.{'orig' if original else 'corr'}.txt"
    told = [""]

    def tell(share: float, doing: str) -> None:
        if (line := f"{share:4.0%}") != told[-1]:
            told.append(line)
            click.echo(f"{line} {time.process_time():6.0f} s  {doing}", err=True)

    try:
        steps = Steps(**{name: chosen.pop(name) for name in Steps.__dataclass_fields__})
        options, task = Options(language="sr", steps=steps, **chosen), task_of(scheme)
        examples = gold_examples(scheme, read_paths([path], scheme).records)
        if sample:
            examples = random.Random(options.seed).sample(examples, min(sample, len(examples)))
        for model in models:
            started = time.process_time()
            found = evaluate(
                model,
                task,
                examples,
                options=options,
                views=views,
                folds=folds,
                first_folds=first_folds,
                curve=curve,
                progress=Progress(tell),
            )
            report = {**evaluation_report(scheme, model, found), "cpu_seconds": round(time.process_time() - started)}
            click.echo(json.dumps(report) if as_json else table(report))
    except (InputError, LearningError) as error:
        raise click.ClickException(str(error)) from None


def table(report: dict[str, Any]) -> str:
    rows = [(row, "") for row in report["figures"]]
    rows += [(point["figures"][0], f", trained on {point['items']:,}") for point in report["curve"]]
    lines = []
    for row, size in rows:
        value = row["reason"] or f"{row['value']:.3f}"
        interval = "" if row["low"] is None else f" ({row['low']:.3f} to {row['high']:.3f})"
        lines.append(f"{row['annotators'][1]:<13}{row['view']:<14}{row['measure']:<13}{value}{interval}{size}")
    return "\n".join([*lines, *report["notes"], f"CPU time: {report['cpu_seconds']} s"])


if __name__ == "__main__":
    main()
