"""Krippendorff's alpha for unitizing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agreement.overlap import stretches
from agreement.unitizing import Continuum, Unitizing, Units, unitizing_alpha


def disagreements(size, first, second, documents=1):
    continuum = Continuum(np.arange(size) * documents // size, np.full(size, size), documents)
    sides = [Units(*np.array(units, dtype=np.int64).reshape(-1, 2).T) for units in (first, second)]
    measure = Unitizing(continuum, *sides)
    return measure.disagreements(measure.counts.sum(axis=0)[np.newaxis])[0]


@pytest.mark.parametrize("documents", [1, 7])
def test_krippendorff_2004(documents):
    def category(*sides):
        units = [[(start - 150, start - 150 + length) for start, length in side] for side in sides]
        return disagreements(300, *units, documents)

    c = category([(225, 70), (370, 30)], [(220, 80), (355, 20), (400, 20)])
    k = category([(180, 60), (300, 50)], [(180, 60), (300, 50)])
    assert unitizing_alpha(c) == pytest.approx(0.728599, abs=1e-6)
    assert unitizing_alpha(k) == 1
    assert unitizing_alpha(c + k) == pytest.approx(0.859, abs=0.001)


def by_the_book(size, sides):
    gaps = []
    for units in sides:
        edges = [0, *(edge for unit in units for edge in unit), size]
        gaps.append(list(zip(edges[::2], edges[1::2], strict=True)))
    observed = sum((a - c) ** 2 + (b - d) ** 2 for a, b in sides[0] for c, d in sides[1] if a < d and c < b)
    for units, others in zip(sides, gaps[::-1], strict=True):
        observed += sum((b - a) ** 2 for a, b in units for c, d in others if c <= a and b <= d)
    lengths = [end - start for units in sides for start, end in units]
    expected = sum(
        (len(lengths) - 1) / 3 * (2 * n**3 - 3 * n**2 + n)
        + n**2 * sum(end - start - n + 1 for start, end in gaps[0] + gaps[1] if end - start >= n)
        for n in lengths
    )
    return observed / size**2, 2 / size * expected / (2 * size * (2 * size - 1) - sum(n * (n - 1) for n in lengths))


@given(st.lists(st.lists(st.integers(1, 2**20 - 1), max_size=2), min_size=2, max_size=2))
def test_the_counts_give_the_published_formula(spans):
    sides = [list(stretches(side)) for side in spans]
    assert disagreements(20, *sides, documents=3) == pytest.approx(by_the_book(20, sides))


def test_fragments_are_units_and_only_those_that_overlap_merge():
    assert list(stretches([0b11, 0b1100, 0b11000, 0b1_0100_0000])) == [(0, 2), (2, 5), (6, 7), (8, 9)]
