"""Who gave what to which item, and the same data with equal items counted once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agreement.resampling import fingerprints
from agreement.tables import Floats, Ints, Matrix, tally


@dataclass(frozen=True)
class Ratings:
    """An entry for each answer, sorted by item and then rater. A missing answer has no entry."""

    item: Ints
    document: Ints
    rater: Ints
    code: Ints
    copies: Ints | None = None  # how many items, all answered alike, the entry's item stands for; None: one

    def __getitem__(self, answers: NDArray[Any]) -> Ratings:
        copies = None if self.copies is None else self.copies[answers]
        return Ratings(self.item[answers], self.document[answers], self.rater[answers], self.code[answers], copies)

    @property
    def weight(self) -> Ints:
        """The number of answers that each entry stands for."""
        return np.ones(len(self.item), dtype=np.int64) if self.copies is None else self.copies

    def pairable(self) -> Ratings:
        """Without the items that have a single answer."""
        _, sizes = runs(self.item)
        return self if (sizes > 1).all() else self[np.repeat(sizes > 1, sizes)]


@dataclass(frozen=True)
class Scale:
    """One reading of the codes: the class of each, and how far apart the classes are."""

    class_of: Ints  # by code
    values: Floats  # by class, in the classes' order; only the interval and ratio levels read them
    level: str = "nominal"

    @classmethod
    def plain(cls, size: int, level: str = "nominal") -> Scale:
        """Each code is a class of its own, and the classes are numbered from 1."""
        return cls(np.arange(size), np.arange(1.0, size + 1), level)

    @property
    def size(self) -> int:
        return len(self.values)


class Patterns:
    """The distinct ways in which the items with two answers or more were answered."""

    def __init__(self, ratings: Ratings) -> None:
        ratings = ratings.pairable()
        starts, sizes = runs(ratings.item)
        is_present = np.bincount(ratings.rater) > 0
        self.raters, rater = np.flatnonzero(is_present), (np.cumsum(is_present) - 1)[ratings.rater]
        keys = fingerprints(rater << 32 | ratings.code, starts)
        kinds = distinct(keys)
        self.of_item, self.count, self.copies = np.searchsorted(kinds, keys), len(kinds), ratings.weight[starts]
        self.frequency = np.bincount(self.of_item, self.copies, self.count).astype(np.int64)
        self.items = int(self.frequency.sum())
        first = np.full(self.count, len(starts))
        np.minimum.at(first, self.of_item, np.arange(len(starts)))
        self.document_of_item = ratings.document[starts]
        self.sizes = sizes[first]
        # The answers to one item of each pattern. `rater` is a place in `raters`.
        examples = ranges(starts[first], self.sizes)
        self.pattern = np.repeat(np.arange(self.count), self.sizes)
        self.rater, self.code = rater[examples], ratings.code[examples]

    @cached_property
    def documents(self) -> Ints:
        return distinct(self.document_of_item)

    def by_document(self, documents: Ints) -> Matrix:
        """How often each of these documents, which are sorted, holds each pattern."""
        rows = np.searchsorted(documents, self.document_of_item)
        return tally(rows, self.of_item, (len(documents), self.count), self.copies)


def runs(keys: NDArray[Any]) -> tuple[Ints, Ints]:
    """Where each run of equal keys starts, and its length."""
    edges = np.concatenate([[True], keys[1:] != keys[:-1], [True]])[: len(keys) + 1].nonzero()[0]
    return edges[:-1], edges[1:] - edges[:-1]


def distinct[Key: np.integer](keys: NDArray[Key]) -> NDArray[Key]:
    """As `np.unique`, which hashes and is several times slower on keys that are nearly in order."""
    keys = np.sort(keys)
    return keys[runs(keys)[0]]


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The ranges laid end to end."""
    return np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)


def pairs_within(keys: Ints) -> tuple[Ints, Ints]:
    """Every two places, the earlier one first, within a run of equal keys."""
    starts, sizes = runs(keys)
    places = np.arange(len(keys))
    later = np.repeat(starts + sizes, sizes) - places - 1
    return np.repeat(places, later), ranges(places + 1, later)
