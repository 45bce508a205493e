"""Majority, Dawid-Skene and MACE."""

import numpy as np
import pytest

from agreement import aggregation
from agreement.aggregation import Votes
from tests.support.crowds import crowd

MODELS = [aggregation.dawid_skene, aggregation.mace]


# From crowd-kit 1.4.2 on `crowd()`: DawidSkene(n_iter=300, tol=-inf) and MACE(n_restarts=1, n_iter=200). Its MACE
# mixes up rows unless workers and labels are numbered in the order in which they first appear, so they were.
@pytest.mark.parametrize(
    ("model", "first_confidences", "class_sums", "class_counts"),
    [
        (
            MODELS[0],
            [0.39416, 0.99765, 0.9954, 0.97305, 0.99567, 0.99189],
            [196.814, 180.094, 223.092],
            [202, 175, 223],
        ),
        (
            MODELS[1],
            [0.49731, 0.99766, 0.99159, 0.98066, 0.99525, 0.99387],
            [204.821, 175.757, 219.422],
            [210, 175, 215],
        ),
    ],
)
def test_models_match_crowd_kit(model, first_confidences, class_sums, class_counts):
    found = model(crowd()[0])
    assert found[:6].max(axis=1) == pytest.approx(first_confidences, abs=1e-4)
    assert found.sum(axis=0) == pytest.approx(class_sums, abs=0.01)
    assert np.bincount(found.argmax(axis=1)).tolist() == class_counts


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_models_beat_the_majority_among_annotators_of_unequal_skill(model, seed):
    votes, truth = crowd(seed=seed)
    found, counted = (aggregation.verdicts(method(votes)) for method in (model, aggregation.vote_shares))
    assert (found.label == truth).mean() > (counted.label == truth).mean() + 0.05
    assert (found.label == truth)[found.confidence >= 0.9].mean() > 0.9


@pytest.mark.parametrize("model", MODELS)
def test_the_numbering_of_annotators_and_classes_changes_nothing(model):
    votes, _ = crowd(items=100)
    assert model(Votes(votes.item, 6 - votes.annotator, 2 - votes.label))[:, ::-1] == pytest.approx(
        model(votes), abs=1e-5
    )


@pytest.mark.parametrize("method", [*MODELS, aggregation.vote_shares])
def test_symmetric_votes_stay_tied(method):
    labels = [0, 0, 1, 1] * 5 + [0, 1, 1, 0]
    votes = Votes(np.arange(24) // 2, np.arange(24) % 2, np.array(labels))
    assert aggregation.verdicts(method(votes)).tied.tolist() == [False] * 10 + [True] * 2
