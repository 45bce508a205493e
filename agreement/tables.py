"""Tables of counts, dense or sparse as suits their size, and their fast product with weights."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

CHUNK_CELLS = 1_000_000
# A table is dense if it is this small or this full: SciPy's set-up, or its slower product, would cost more.
SMALL_CELLS, SPARSEST = 20_000, 0.1
# Single precision holds every multiple of a quarter up to this.
LARGEST_EXACT = 2**22

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Matrix = Any  # a NumPy or a SciPy sparse array


def tally(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int], values: ArrayLike = 1.0) -> Matrix:
    """The sum of the values in each cell: dense where that is small, and otherwise sparse."""
    cells, size = np.asarray(rows, np.int64) * shape[1] + np.asarray(columns, np.int64), shape[0] * shape[1]
    values = np.full(len(cells), values, np.float64)
    if size > CHUNK_CELLS or size > max(len(cells) / SPARSEST, SMALL_CELLS):
        return sparse.csr_array((values, np.divmod(cells, shape[1])), shape=shape)
    return np.bincount(cells, values, size).astype(np.float64, copy=False).reshape(shape)


def filled_cells(table: Matrix) -> tuple[Ints, Ints, Floats]:
    """The row, column and value of each cell that is not 0, row by row."""
    if not sparse.issparse(table):
        rows, columns = np.nonzero(table)
        return rows, columns, table[rows, columns].astype(np.float64, copy=False)
    table = sparse.csr_array(table, dtype=np.float64)
    table.sum_duplicates()
    table.eliminate_zeros()
    return np.repeat(np.arange(table.shape[0]), np.diff(table.indptr)), table.indices.astype(np.int64), table.data


def side_by_side(tables: Sequence[Matrix]) -> Matrix:
    if any(map(sparse.issparse, tables)):
        return sparse.hstack([sparse.csr_array(table) for table in tables], format="csr")
    return np.hstack(tables)


def dense(table: Matrix) -> Floats:
    return table.toarray() if sparse.issparse(table) else table


class WeightedSums:
    """Sums a table's rows under whole weights that add up to `total`. Each column takes the fastest way.

    That is a sparse product if it is mostly zeros, and single precision if no sum of it can be rounded.
    """

    def __init__(self, table: Matrix, total: int) -> None:
        rows, self.width = table.shape
        self.parts: list[tuple[Any, Matrix]] = []
        if rows * self.width <= SMALL_CELLS / 10:
            self.parts.append((slice(None), dense(table).T))
            return
        is_full = (table != 0).sum(axis=0) > SPARSEST * rows
        full, rest = np.flatnonzero(is_full), np.flatnonzero(~is_full)
        values = dense(table[:, full]).T
        is_exact = (np.abs(values).max(axis=1) * total <= LARGEST_EXACT) & (np.rint(4 * values) == 4 * values).all(
            axis=1
        )
        self.parts += [(full[is_exact], values[is_exact].astype(np.float32)), (full[~is_exact], values[~is_exact])]
        if len(rest):
            self.parts.append((rest, sparse.csr_array(table[:, rest].T)))

    def __call__(self, weights: NDArray[np.integer]) -> Floats:
        """A row for each of the table's columns, and a column for each of the weights'."""
        sums, cast = np.empty((self.width, weights.shape[1])), cache(weights.astype)
        for columns, part in self.parts:
            if part.shape[0]:
                sums[columns] = part @ cast(part.dtype)
        return sums
