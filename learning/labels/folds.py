"""Stratified folds that keep each document whole."""

from collections.abc import Sequence

import numpy as np

from agreement.tables import Ints
from learning.labels.data import Example


def document_numbers(examples: Sequence[Example]) -> Ints:
    numbers: dict[str | int, int] = {}
    return np.array([numbers.setdefault(each.document or row, len(numbers)) for row, each in enumerate(examples)])


def deal(answers: Ints, documents: Ints, folds: int, seed: int) -> Ints:
    """The fold of each text. Documents are ranked by their rarest class and their size, and dealt out in turn."""
    document = np.unique(documents, return_inverse=True)[1]
    sizes = np.bincount(document)
    rank = np.bincount(answers).argsort(kind="stable").argsort()[answers]
    rarest = np.full(len(sizes), rank.max())
    np.minimum.at(rarest, document, rank)
    of_rarest = np.bincount(document, rank == rarest[document])
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), sizes, of_rarest, rarest))
    return (order.argsort() % folds)[document]


def documents_by_class(answers: Ints, documents: Ints, size: int) -> Ints:
    return np.bincount(np.unique(documents * size + answers) % size, minlength=size)


def first_share(documents: Ints, share: float, seed: int) -> Ints:
    """The places of the texts in about this share of the documents. A smaller share lies within a larger one."""
    shuffled = np.random.default_rng(seed).permutation(np.unique(documents))
    return np.flatnonzero(np.isin(documents, shuffled[: max(1, round(share * len(shuffled)))]))
