"""The one bootstrap. A measure gives a vector of counts for each document, and a function of their sum.

To compare two sides, put the counts of both in the same vectors, so that they are resampled together.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from agreement.estimates import NO_DISAGREEMENT, NO_VARIATION, ONE_DOCUMENT, TOLERANCE, Estimate
from agreement.tables import CHUNK_CELLS, Floats, Ints, Matrix, WeightedSums, filled_cells, side_by_side, tally

RESAMPLES = 2_000
SEED = 2020
# Past both limits, whole documents are dealt at random into bundles, and the bundles are resampled.
MAX_DOCUMENTS = 10_000
MAX_DISTINCT = 400
BUNDLES = 2_000
BATCH_COLUMNS = 400  # measures share a product up to about this width
PICKS_AT_ONCE = 60_000  # few enough to stay in the processor's cache

# From summed counts (resamples × counts) to a value, or a row of values, for each resample. NaN where undefined.
Statistic = Callable[[Floats], Floats]


class Measure(NamedTuple):
    """A statistic of `counts @ features`, so that many measures can share one collapse and one draw."""

    statistic: Statistic
    features: Matrix = None  # None: of the counts as they are


@dataclass(frozen=True)
class Resampled:
    point: Floats  # the statistic at unit weights
    draws: Floats  # the statistic in each resample, along the first axis
    documents: int

    def __getitem__(self, column: int) -> Resampled:
        """One of the values of a statistic that gives several."""
        return Resampled(self.point[column], self.draws[:, column], self.documents)

    def estimate(self, n: int, *, value: float | None = None, reason: str = "", unanimous: bool = False) -> Estimate:
        """`value` is a library's point value, `reason` says why it may be NaN, `unanimous`: nobody disagreed."""
        value = float(self.point if value is None else value)
        if not np.isfinite(value):
            return Estimate.undefined(reason, n)
        if unanimous:
            return Estimate(value, n, note=NO_DISAGREEMENT)
        if self.documents < 2:
            return Estimate(value, n, note=ONE_DOCUMENT)
        low, high = self.interval()
        if not high - low > TOLERANCE:
            return Estimate(value, n, note=NO_VARIATION)
        return Estimate(value, n, low, high)

    def interval(self) -> tuple[float, float]:
        """The middle 95% of the resamples in which the figure exists."""
        draws = np.sort(self.draws[np.isfinite(self.draws)])
        if not len(draws):
            return np.nan, np.nan
        low, high = np.interp(np.array([0.025, 0.975]) * (len(draws) - 1), np.arange(len(draws)), draws)
        return float(low), float(high)


def bootstrap(counts: Matrix, statistic: Statistic, *, read: NDArray[np.bool_] | None = None) -> Resampled:
    """`counts` has a row for each document. Rows of zeros take no part. Columns that are not `read` are left at 0."""
    features = None if read is None else sparse.diags_array(read, dtype=np.float64)
    return bootstrap_together(counts, [Measure(statistic, features)])[0]


def bootstrap_together(counts: Matrix, measures: Iterable[Measure]) -> list[Resampled]:
    """Every measure sees the same resamples."""
    vectors, frequency = _collapse(counts)
    documents = int(frequency.sum())
    if documents > MAX_DOCUMENTS and len(frequency) > MAX_DISTINCT:
        vectors, frequency = _bundle(vectors, frequency)
    weights = _weights(frequency.tobytes())
    return [
        Resampled(values[0], values[1:], documents)
        for statistics, tables in _batches(vectors, measures)
        for values in _evaluate(statistics, tables, weights)
    ]


def _batches(vectors: Matrix, measures: Iterable[Measure]) -> Iterator[tuple[list[Statistic], list[Matrix]]]:
    statistics, tables = [], []
    for statistic, features in measures:
        statistics.append(statistic)
        tables.append(vectors if features is None else vectors @ features)
        if sum(table.shape[1] for table in tables) >= BATCH_COLUMNS:
            yield statistics, tables
            statistics, tables = [], []
    if tables:
        yield statistics, tables


def _evaluate(statistics: list[Statistic], tables: list[Matrix], weights: NDArray[np.integer]) -> Iterator[Floats]:
    """Each statistic of its table's sums, under each column of weights."""
    sums = WeightedSums(side_by_side(tables), int(weights[:, 0].sum()))
    edges = list(pairwise(accumulate([table.shape[1] for table in tables], initial=0)))
    step = max(1, CHUNK_CELLS // max(len(weights), sums.width, 1))
    chunks = []
    with np.errstate(divide="ignore", invalid="ignore"):
        for start in range(0, weights.shape[1], step):
            some = sums(weights[:, start : start + step])
            # Column-major sums make the statistics' reductions over a few classes several times faster.
            chunks.append([each(some[first:last].T) for each, (first, last) in zip(statistics, edges, strict=True)])
    return map(np.concatenate, zip(*chunks, strict=True))


def fingerprints(keys: NDArray[Any], starts: NDArray[Any]) -> NDArray[np.uint64]:
    """A 64-bit hash of each run of keys, whatever their order. Sorting these is far faster than sorting rows."""
    return np.add.reduceat(_scramble(keys.astype(np.uint64)), starts)


def _scramble(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ keys >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ keys >> np.uint64(31)


def _collapse(counts: Matrix) -> tuple[Matrix, Ints]:
    """The distinct vectors, in an order that owes nothing to the documents' order, and how often each occurs."""
    rows, columns, values = filled_cells(counts)
    starts = np.flatnonzero(rows != np.append(-1, rows[:-1]))
    cells = _scramble(values.view(np.uint64)) + columns.view(np.uint64)
    _, first, frequency = np.unique(fingerprints(cells, starts), return_index=True, return_counts=True)
    return (counts.tocsr() if sparse.issparse(counts) else counts)[rows[starts[first]]].astype(np.float64), frequency


def _bundle(vectors: Matrix, frequency: Ints) -> tuple[Matrix, Ints]:
    shuffled = np.random.default_rng(SEED + 1).permutation(np.repeat(np.arange(len(frequency)), frequency))
    dealt = tally(np.arange(len(shuffled)) % BUNDLES, shuffled, (BUNDLES, len(frequency)))
    return dealt @ vectors, np.ones(BUNDLES, dtype=np.int64)


@lru_cache(maxsize=8)
def _weights(frequencies: bytes) -> NDArray[np.unsignedinteger]:
    """A row for each vector: its own frequency, and then that in each resample. The seed makes them worth keeping."""
    frequency = np.frombuffer(frequencies, dtype=np.int64)
    chunks = (chunk.astype(np.min_scalar_type(chunk.max(initial=0))) for chunk in _draw(frequency))
    return np.ascontiguousarray(np.vstack(list(chunks)).T)


def _draw(frequency: Ints) -> Iterator[Ints]:
    """Rows of weights: the data's own, and then multinomial ones."""
    yield frequency[np.newaxis]
    random = np.random.default_rng(SEED)
    total, kinds = int(frequency.sum()), len(frequency)
    if total >= 10 * kinds > 0:
        yield random.multinomial(total, frequency / total, size=RESAMPLES)
    elif total:
        # Where few documents are alike, picking them one by one is the faster way to the same distribution.
        kind_of, step = np.repeat(np.arange(kinds), frequency), max(1, PICKS_AT_ONCE // total)
        for start in range(0, RESAMPLES, step):
            size = min(step, RESAMPLES - start)
            picks = kind_of.take(random.integers(int(total), size=size * total)).reshape(size, total)
            picks += kinds * np.arange(size)[:, np.newaxis]
            yield np.bincount(picks.ravel(), minlength=size * kinds).reshape(size, kinds)
