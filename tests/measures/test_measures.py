"""Published examples, the libraries, and the invariants that every measure on labels keeps."""

from itertools import combinations

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from agreement import coefficients, kappa
from agreement.estimates import NO_DISAGREEMENT, NO_SHARED_ITEMS, ONE_CATEGORY, ONE_DOCUMENT, rating
from agreement.labels import MEASURES, TOO_MANY_PAIRS
from agreement.ratings import Patterns, Scale
from tests.support.ratings import MISSING, coders, measured, ratings_of

LEVELS = ["nominal", "ordinal", "interval", "ratio"]
CLASSES = 4
tables = st.integers(2, 4).flatmap(
    lambda raters: st.lists(
        st.lists(st.integers(MISSING, CLASSES - 1), min_size=raters, max_size=raters), min_size=1, max_size=12
    ).map(lambda items: np.array(items).T)
)


def from_counts(text):
    counts = np.array([row.split() for row in text.split("/")], dtype=int)
    return np.repeat(np.indices(counts.shape).reshape(2, -1), counts.ravel(), axis=1)


@pytest.mark.parametrize(("level", "alpha"), [*zip(LEVELS, [0.743421, 0.815388, 0.849107, 0.797403], strict=True)])
@pytest.mark.parametrize("library_cells", [0, coefficients.LIBRARY_CELLS])
def test_krippendorff_four_coders(level, alpha, library_cells, monkeypatch):
    monkeypatch.setattr(coefficients, "LIBRARY_CELLS", library_cells)
    data = "1 2 3 3 2 1 4 1 2 . . . / 1 2 3 3 2 2 4 1 2 5 . 3 / . 3 3 3 2 3 4 2 2 5 1 . / 1 2 3 3 2 4 4 1 2 5 1 ."
    estimate = measured(coders(data), 5, level)["alpha"]
    assert (estimate.value, estimate.n) == (pytest.approx(alpha, abs=1e-6), 11)


def test_cohen_1960():
    found = measured(from_counts("88 14 18 / 10 40 10 / 2 6 12"), 3)
    assert [found[name].value for name in ("percent", "kappa", "ac1")] == pytest.approx(
        [0.7, 0.491525, 0.575972], abs=1e-6
    )


def test_gwet():
    table = from_counts("13 0 0 / 0 20 7 / 0 4 56")
    found = measured(table, 3)
    assert [found["kappa"].value, found["ac1"].value] == pytest.approx([0.796409, 0.849331], abs=1e-6)
    assert measured(table, 3, "ordinal")["kappa"].value == pytest.approx(0.842902, abs=1e-6)


def test_fleiss_1971():
    subjects = """444444 222555 233335 555555 222444 113333 333355 113334 114444 555555 144444 124444 222333 144444
        224445 333335 111455 111112 224444 133555 555555 244444 224555 114444 144445 222224 111155 224444 133333
        555555"""
    table = np.array([list(subject) for subject in subjects.split()], dtype=int).T - 1
    assert measured(table, 5)["fleiss"].value == pytest.approx(0.430245, abs=1e-6)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=40)
@given(tables, st.sampled_from(LEVELS))
def test_the_resampled_formulas_equal_the_libraries_at_unit_weights(table, level):
    patterns, scale = Patterns(ratings_of(table)), Scale.plain(CLASSES, level)
    pooled = coefficients.Coefficients(patterns, scale)
    if len(pooled.used) < 2:
        return
    weights = patterns.frequency[np.newaxis]
    data = np.where(table == MISSING, np.nan, table + 1)
    alpha = krippendorff.alpha(data, value_domain=scale.values, level_of_measurement=level)
    assert [pooled.alpha(weights @ pooled.features)[0], pooled.library_alpha()] == pytest.approx([alpha] * 2)

    total = items = 0
    for pair in combinations(table, 2):
        shared = np.array(pair)[:, np.min(pair, axis=0) != MISSING]
        if len(np.unique(shared)) > 1:
            options = {"labels": range(CLASSES), "weights": None if level == "nominal" else "linear"}
            total, items = total + shared.shape[1] * cohen_kappa_score(*shared, **options), items + shared.shape[1]
    mean = kappa.Kappa(kappa.PairTables(patterns), scale)
    statistic, features = mean.measure()
    expected = total / items if items else np.nan
    assert [statistic(weights @ features)[0], mean.value()] == pytest.approx([expected] * 2, nan_ok=True)


def with_unrated_items(table, random):
    single = np.full((len(table), 3), MISSING)
    single[0, 1:] = random.integers(CLASSES, size=2)
    return np.hstack([single, table])


INVARIANTS = {
    "item order": lambda table, random: random.permutation(table, axis=1),
    "annotator order": lambda table, random: random.permutation(table, axis=0),
    "renamed labels": lambda table, random: np.append(random.permutation(CLASSES), MISSING)[table],
    "added unrated items": with_unrated_items,
    "an idle annotator": lambda table, random: np.vstack([np.full(table.shape[1], MISSING), table]),
}


@pytest.mark.parametrize("invariant", INVARIANTS)
@settings(max_examples=20)
@given(table=tables, seed=st.integers(0, 99))
def test_every_measure_keeps_its_value(invariant, table, seed):
    before = measured(table, CLASSES)
    after = measured(INVARIANTS[invariant](table, np.random.default_rng(seed)), CLASSES)
    for name in MEASURES:
        assert (after[name].value, after[name].n) == (pytest.approx(before[name].value), before[name].n)
        assert (before[name].value is None) == bool(before[name].reason)
        assert before[name].value is None or before[name].value <= 1 + 1e-12
        if invariant not in ("annotator order", "renamed labels"):
            assert (after[name].low, after[name].high) == pytest.approx((before[name].low, before[name].high))


@pytest.mark.parametrize("level", LEVELS)
def test_self_agreement_is_one_and_says_so_instead_of_an_interval(level):
    for estimate in measured([[0, 1, 2, 1]] * 3, CLASSES, level).values():
        assert (estimate.value, estimate.low, estimate.note) == (1, None, NO_DISAGREEMENT)


def test_people_with_nothing_in_common_have_no_figures():
    found = measured(coders("1 2 . . / . . 1 2"), 2)
    assert {(estimate.value, estimate.reason, estimate.n) for estimate in found.values()} == {
        (None, NO_SHARED_ITEMS, 0)
    }


def test_a_blank_is_not_a_label():
    assert measured(coders("1 1 2 / 1 1 . / . 1 2"), 2)["alpha"].value == 1


def test_one_category_is_undefined_beside_percent_one():
    found = measured(coders("1 1 1 2 / 1 1 1 ."), 2)
    assert found.pop("percent").value == 1
    assert {(estimate.value, estimate.reason) for estimate in found.values()} == {(None, ONE_CATEGORY)}


def test_counts_are_pooled_and_documents_are_what_is_resampled():
    table = np.tile(coders("1 2 1 2 1 2 1 2 1 2 / 1 2 1 2 1 2 1 2 2 1"), 20)
    alone = measured(table, 2)["percent"]
    # All disagreements fall in the same few documents, which are the short ones.
    together = measured(table, 2, documents=np.arange(200) // 10 * 2 + (np.arange(200) % 10 > 7))["percent"]
    assert alone.value == together.value == pytest.approx(0.8)
    assert together.high - together.low > 1.5 * (alone.high - alone.low)
    assert measured(table, 2, documents=np.zeros(200, int))["alpha"].note == ONE_DOCUMENT


def test_a_crowds_kappa_has_a_value_where_it_has_no_interval(monkeypatch):
    table = np.random.default_rng(1).integers(MISSING, 3, (9, 40))
    exact = measured(table, 3)["kappa"]
    monkeypatch.setattr(kappa, "MAX_RESAMPLED_PAIRS", 10)
    monkeypatch.setattr(kappa, "CHUNK_CELLS", 50)
    crowd = measured(table, 3)["kappa"]
    assert exact.low < exact.value < exact.high
    assert (crowd.value, crowd.low, crowd.note) == (pytest.approx(exact.value), None, TOO_MANY_PAIRS)


def test_ratings_start_at_their_thresholds():
    assert list(map(rating, [0.8, 0.1 + 0.7, 0.7999, 0.667, 0.6669])) == [
        *["reliable"] * 2,
        *["tentative"] * 2,
        "unacceptable",
    ]
