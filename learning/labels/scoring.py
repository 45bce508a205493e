"""Predicted classes against gold, pooled over the folds, with intervals from resampling the documents."""

from collections.abc import Sequence

import numpy as np

from agreement.estimates import Estimate
from agreement.resampling import bootstrap
from agreement.tables import Floats, Ints, Matrix, side_by_side, tally
from learning.labels.base import Question
from learning.labels.data import View

NEVER_MARKED = "no text has the mark, in the gold or the predictions"


def main_measure(view: View) -> str:
    return "f1" if view.mark else "weighted_f1"


def score(view: View, gold: Ints, predicted: Ints, documents: Ints) -> dict[str, Estimate]:
    """By measure, the main one first."""
    counts = _counts(len(view.classes), gold, predicted, documents)
    main = bootstrap(counts, _marked_f1 if view.mark else _weighted_f1).estimate(len(gold), reason=NEVER_MARKED)
    return {main_measure(view): main}


def micro_f1(marks: Sequence[tuple[Ints, Ints, Ints]]) -> Estimate:
    """Of several marks together, from the gold, the predictions and the documents of each."""
    gold, predicted, documents = map(np.concatenate, zip(*marks, strict=True))
    return bootstrap(_counts(2, gold, predicted, documents), _marked_f1).estimate(len(marks[0][0]), reason=NEVER_MARKED)


def merit(question: Question, predicted: Ints) -> float:
    """The main measure, for tuning; 0 where it is undefined."""
    if question.marked and not question.answers.any():
        return 0.0
    counts = _counts(question.size, question.answers, predicted, np.zeros_like(predicted))
    return float((_marked_f1 if question.marked else _weighted_f1)(counts)[0])


def _counts(size: int, gold: Ints, predicted: Ints, documents: Ints) -> Matrix:
    """For each document and class: the texts that are right, that have it in gold, and that are given it."""
    shape = (int(documents.max()) + 1, size)
    right = tally(documents, gold, shape, gold == predicted)
    return side_by_side([right, tally(documents, gold, shape), tally(documents, predicted, shape)])


def _weighted_f1(sums: Floats) -> Floats:
    right, gold, predicted = np.split(sums, 3, axis=1)
    return (gold * 2 * right / np.maximum(gold + predicted, 1)).sum(axis=1) / gold.sum(axis=1)


def _marked_f1(sums: Floats) -> Floats:
    right, gold, predicted = sums[:, 1::2].T
    return 2 * right / (gold + predicted)
