import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from agreement import resampling
from agreement.labels import MEASURES
from agreement.resampling import Measure, bootstrap, bootstrap_together
from agreement.tables import WeightedSums
from tests.support.ratings import measured


def ratio(sums):
    return sums[:, 0] / sums[:, 1]


def test_intervals_cover_the_truth_92_to_98_percent_of_the_time():
    """Three raters copy an item's class or guess from the same shares, more often in hard documents."""
    random, shares, skills = np.random.default_rng(11), np.array([0.5, 0.3, 0.2]), np.array([0.6, 0.95])
    copied, chance = (skills**2).mean(), (shares**2).sum()
    percent, gwet_chance = copied + (1 - copied) * chance, (1 - chance) / 2
    truth = dict.fromkeys(MEASURES, copied) | {"percent": percent, "ac1": (percent - gwet_chance) / (1 - gwet_chance)}
    documents, trials = np.repeat(np.arange(100), 4), 400
    covered = dict.fromkeys(MEASURES, 0)
    for _ in range(trials):
        classes = random.choice(3, size=(4, len(documents)), p=shares)
        copies = random.random((3, len(documents))) < random.choice(skills, 100)[documents]
        for name, estimate in measured(np.where(copies, classes[0], classes[1:]), 3, documents=documents).items():
            covered[name] += estimate.low <= truth[name] <= estimate.high
    assert all(0.92 <= count / trials <= 0.98 for count in covered.values()), covered


@pytest.mark.parametrize("documents", [500, 40_000])
@pytest.mark.parametrize("decimals", [0, 6], ids=["alike", "distinct"])
def test_every_way_of_drawing_gives_a_means_standard_error(documents, decimals):
    values = np.random.default_rng(3).lognormal(1, 0.7, documents).round(decimals)
    estimate = bootstrap(np.column_stack([values, np.ones(documents)]), ratio).estimate(documents)
    assert estimate.value == pytest.approx(values.mean())
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * values.std() / documents**0.5, rel=0.08)


def test_the_interval_owes_nothing_to_order_chunks_or_empty_documents(monkeypatch):
    random = np.random.default_rng(4)
    counts = random.integers(1, 9, (60, 2))
    first = bootstrap(counts, ratio)
    monkeypatch.setattr(resampling, "CHUNK_CELLS", 1_000)
    again = bootstrap(random.permutation(np.vstack([counts, np.zeros((9, 2))])), ratio)
    assert len(first.draws) == 2_000
    assert first.estimate(60) == again.estimate(60)


@settings(max_examples=40, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 400), st.sampled_from([1, 50, 2**12, 2**24]), st.booleans())
def test_every_way_of_summing_gives_the_plain_product(seed, rows, largest, is_sparse):
    """Columns of any fullness, in wholes, quarters and thirds, on both sides of what single precision holds."""
    random = np.random.default_rng(seed)
    divisors = np.tile([1, 4, 3], 10)
    table = random.integers(-largest, largest + 1, (rows, 30)) * (random.random((rows, 30)) < random.random(30) ** 2)
    table = table / divisors
    weights = random.multinomial(rows, np.full(rows, 1 / rows), size=7).T
    sums, plain = WeightedSums(sparse.csr_array(table) if is_sparse else table, rows)(weights), table.T @ weights
    assert (sums[divisors != 3] == plain[divisors != 3]).all()
    assert sums == pytest.approx(plain, rel=0, abs=1e-12 * largest * rows)


def test_measures_get_the_same_resamples_alone_and_among_many():
    random = np.random.default_rng(6)
    counts = random.integers(0, 5, (70, 12))
    measures = [Measure(ratio, random.integers(1, 9, (12, 150))) for _ in range(7)]
    for measure, together in zip(measures, bootstrap_together(counts, iter(measures)), strict=True):
        assert (together.draws == bootstrap_together(counts, [measure])[0].draws).all()


def test_both_sides_of_a_comparison_are_resampled_together():
    values = np.random.default_rng(5).integers(1, 50, 80)
    assert set(bootstrap(np.column_stack([2 * values, values]), ratio).draws) == {2}
