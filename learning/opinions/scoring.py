"""Predictions against gold, by the measures that annotators are compared with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agreement.alignment import align
from agreement.estimates import Estimate
from agreement.overlap import f1, graph_credit, span_credits, union
from agreement.resampling import bootstrap
from agreement.tables import Floats, Ints, tally
from learning.opinions.data import Prediction, Sentence, Task, role_spans

NO_SPAN = "no span of that role"
NO_OPINION = "nothing is marked in the gold or the predictions"
NO_MATCH = "no prediction matches gold that has a value"


class Scores(NamedTuple):
    roles: list[list[Estimate]]  # binary, proportional and exact F1
    graph: Estimate
    fields: list[Estimate]  # the share of matched opinions with the right value
    role_confusions: list[Ints]  # tokens outside and inside; gold by row, predicted by column
    field_confusions: list[Ints]  # matched opinions


def score(task: Task, gold: Sequence[Sentence], predictions: Sequence[Prediction]) -> Scores:
    """With intervals from resampling the documents."""
    _, document = np.unique([sentence.document for sentence in gold], return_inverse=True)
    credits = np.zeros((document.max() + 1, 3 * len(task.roles) + 1, 4))
    np.add.at(credits, document, _credits(task, gold, predictions))
    resampled = bootstrap(
        credits.reshape(len(credits), -1), lambda sums: f1(sums.reshape(-1, 4)).reshape(len(sums), -1)
    )
    spans = [resampled[column].estimate(len(gold), reason=NO_SPAN) for column in range(3 * len(task.roles))]
    matches = _matches(task, gold, predictions)
    return Scores(
        roles=[spans[start : start + 3] for start in range(0, len(spans), 3)],
        graph=resampled[-1].estimate(len(gold), reason=NO_OPINION),
        fields=[_share_right(document[rows[:, 0]], (rows[:, 1] == rows[:, 2]).astype(np.int64)) for rows in matches],
        role_confusions=[_token_confusion(role, gold, predictions) for role in range(len(task.roles))],
        field_confusions=[
            tally(rows[:, 1], rows[:, 2], (len(field.classes),) * 2).astype(np.int64)
            for field, rows in zip(task.fields, matches, strict=True)
        ],
    )


def point_scores(task: Task, gold: Sequence[Sentence], predictions: Sequence[Prediction]) -> tuple[Floats, float]:
    """For tuning: binary, proportional and exact F1 by role, and graph F1, with 0 for what is undefined."""
    values = np.nan_to_num(f1(_credits(task, gold, predictions).sum(axis=0)))
    return values[:-1].reshape(-1, 3), float(values[-1])


def _credits(task: Task, gold: Sequence[Sentence], predictions: Sequence[Prediction]) -> Floats:
    credits = np.zeros((len(gold), 3 * len(task.roles) + 1, 4))
    for row, (sentence, prediction) in enumerate(zip(gold, predictions, strict=True)):
        marked = prediction.opinions + prediction.unlinked
        if sentence.opinions or marked:
            spans = [
                credit
                for role in range(len(task.roles))
                for credit in span_credits(role_spans(sentence.opinions, role), role_spans(marked, role))
            ]
            credits[row] = [*spans, graph_credit(sentence.opinions, prediction.opinions, decisive=task.decisive)]
    return credits


def _matches(task: Task, gold: Sequence[Sentence], predictions: Sequence[Prediction]) -> list[Ints]:
    """For each field, a row for each matched opinion: its sentence, the gold class and the predicted one."""
    rows: list[list[tuple[int, int, int]]] = [[] for _ in task.fields]
    for place, (sentence, prediction) in enumerate(zip(gold, predictions, strict=True)):
        for one, other in align([sentence.opinions, prediction.opinions]):
            if one is not None and other is not None:
                values = sentence.opinions[one].values, prediction.opinions[other].values
                for found, field, right, given in zip(rows, task.fields, *values, strict=True):
                    if right:
                        found.append((place, field.classes.index(right), field.classes.index(given)))
    return [np.array(found, dtype=np.int64).reshape(-1, 3) for found in rows]


def _share_right(document: Ints, right: Ints) -> Estimate:
    if not len(right):
        return Estimate.undefined(NO_MATCH)
    counts = tally(document, right, (int(document.max()) + 1, 2))
    return bootstrap(counts, lambda sums: sums[:, 1] / sums.sum(axis=1)).estimate(len(right))


def _token_confusion(role: int, gold: Sequence[Sentence], predictions: Sequence[Prediction]) -> Ints:
    cells = np.zeros(4, dtype=np.int64)
    for sentence, prediction in zip(gold, predictions, strict=True):
        right = union(role_spans(sentence.opinions, role))
        given = union(role_spans(prediction.opinions + prediction.unlinked, role))
        inside = [part.bit_count() for part in (given & ~right, right & ~given, right & given)]
        cells += [len(sentence.words) - sum(inside), *inside]
    return cells.reshape(2, 2)
