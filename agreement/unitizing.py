"""Krippendorff's alpha for unitizing (Content Analysis, 2nd edition, 2004), for two annotators on a continuum.

The counts are split by document, so that they can be resampled, and their sum gives exactly the published formula.
"""

from typing import NamedTuple

import numpy as np

from agreement.ratings import ranges
from agreement.tables import Floats, Ints, Matrix, side_by_side, tally


class Units(NamedTuple):
    """One annotator's [start, end) stretches of the continuum, in order and not overlapping."""

    starts: Ints
    ends: Ints


class Continuum(NamedTuple):
    """An entry for each position. Several continua may lie end to end, to pool the counts of several pairs."""

    document: Ints  # from 0 to `documents` - 1
    end: Ints  # where the position's own continuum ends
    documents: int


class Unitizing:
    """One category's counts by document, and its disagreements as a function of their sum."""

    def __init__(self, continuum: Continuum, first: Units, second: Units) -> None:
        document, rows = continuum.document, continuum.documents
        starts, ends = np.concatenate([first.starts, second.starts]), np.concatenate([first.ends, second.ends])
        self.lengths, length_places = np.unique(ends - starts, return_inverse=True)
        kinds = len(self.lengths)
        places, distances = _squared_distances(first, second)
        # A position is counted under the longest of the units' lengths that would fit in a gap from there on.
        room = np.concatenate([_room(continuum, first), _room(continuum, second)])
        fitting = np.searchsorted(self.lengths, room, side="right")
        self.counts: Matrix = side_by_side(
            [
                tally(document, 0, (rows, 1)),
                tally(document[places], 0, (rows, 1), distances),
                tally(document[starts], length_places, (rows, kinds)),
                tally(np.tile(document, 2)[fitting > 0], fitting[fitting > 0] - 1, (rows, kinds)),
            ]
        )
        self.units = len(starts)
        self.unanimous = not distances.any()

    def disagreements(self, sums: Floats) -> Floats:
        """The observed and the expected disagreement, as the two columns."""
        size, distance = sums[:, 0], sums[:, 1]
        units, longest_fit = np.split(sums[:, 2:], 2, axis=1)
        length = self.lengths.astype(np.float64)
        fits = np.cumsum(longest_fit[:, ::-1], axis=1)[:, ::-1]
        among_units = (units.sum(axis=1) - 1) / 3 * (units @ (2 * length**3 - 3 * length**2 + length))
        within_gaps = (units * fits) @ length**2
        comparisons = 2 * size * (2 * size - 1) - units @ (length * (length - 1))
        return np.column_stack([distance / size**2, 2 / size * (among_units + within_gaps) / comparisons])


def unitizing_alpha(disagreements: Floats) -> Floats:
    """Of one category's disagreements, or of the sum of several for the joint alpha. NaN where none is expected."""
    observed, expected = disagreements[..., 0], disagreements[..., 1]
    return 1 - observed / np.where(expected > 0, expected, np.nan)


def _squared_distances(first: Units, second: Units) -> tuple[Ints, Ints]:
    """Where each disagreement lies, and its size: the shifts of two units that overlap, or a lone unit's length."""
    lowest, met = _overlaps(first, second)
    mine, theirs = np.repeat(np.arange(len(met)), met), ranges(lowest, met)
    places = [first.starts[mine]]
    distances = [(first.starts[mine] - second.starts[theirs]) ** 2 + (first.ends[mine] - second.ends[theirs]) ** 2]
    for units, alone in ((first, met == 0), (second, _overlaps(second, first)[1] == 0)):
        places.append(units.starts[alone])
        distances.append((units.ends - units.starts)[alone] ** 2)
    return np.concatenate(places), np.concatenate(distances)


def _overlaps(units: Units, others: Units) -> tuple[Ints, Ints]:
    """For each unit, the first of the others that it may overlap, and how many it does."""
    lowest = np.searchsorted(others.ends, units.starts, side="right")
    return lowest, np.searchsorted(others.starts, units.ends) - lowest


def _room(continuum: Continuum, units: Units) -> Ints:
    """How far it is from each position to the next unit; 0 or less inside one."""
    positions = np.arange(len(continuum.end))
    following = np.append(units.starts, len(positions))[np.searchsorted(units.ends, positions, side="right")]
    return np.minimum(following, continuum.end) - positions
