"""The diagnosis's figures against the library, its findings on simulated teams, and the planner."""

import json
from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agreement.classes import agreement_by_class, mergers
from agreement.labels import measure_agreement
from agreement.planning import Precision, items_needed, predicted_width
from agreement.raters import standings
from agreement.ratings import Ratings, Scale, ranges
from agreement.slices import Slices
from agreement.terms import Terms
from annotation.analysis.diagnosis.builder import diagnose
from annotation.analysis.study import Annotator
from benchmarks.findings import EQUAL, PLANTED, named, planner_error
from benchmarks.teams import SCHEME, Team


def alpha(table, level="nominal"):
    """Of raters × items, with NaN for no answer."""
    return pytest.approx(krippendorff.alpha(table, value_domain=range(1, 5), level_of_measurement=level))


def sample(level="nominal"):
    random = np.random.default_rng(5)
    table = np.where(random.random((5, 80)) < 0.6, random.integers(1, 5, 80), random.integers(1, 5, (5, 80))) * 1.0
    table[random.random(table.shape) < 0.4] = np.nan
    item, rater = np.nonzero(np.isfinite(table.T))
    return (
        table,
        item,
        Terms(Ratings(item, item // 2, rater, table[rater, item].astype(int) - 1), Scale.plain(4, level)),
    )


def topics(diagnosis):
    return [(finding["topic"], finding["subject"]) for finding in diagnosis["findings"]]


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha_without_a_rater_and_in_a_part_is_the_librarys(level):
    table, item, terms = sample(level)
    for row in standings(terms):
        rest = np.delete(table, row.rater, axis=0)
        assert row.without.value == alpha(rest, level)
        assert row.without.n == (np.isfinite(rest).sum(axis=0) > 1).sum()
        shared = np.isfinite(table[row.rater]) & np.isfinite(rest).any(axis=0)
        same = (rest == table[row.rater]).sum(axis=0)[shared] / np.isfinite(rest).sum(axis=0)[shared]
        assert (row.percent.value, row.percent.n) == (pytest.approx(same.mean()), shared.sum())
    slices, part = Slices(terms, item % 3, 3), np.arange(80) % 3
    for place, row in enumerate(slices.each()):
        assert row.alpha.value == alpha(table[:, part == place], level)
        assert row.rest.value == alpha(table[:, part != place], level)
    assert slices.later()[0].alpha.value == alpha(table[:, part > 0], level)


def test_alpha_of_one_label_and_of_two_merged_is_the_librarys():
    table, _, terms = sample()
    for row in agreement_by_class(terms):
        assert row.alpha.value == alpha(np.where(np.isnan(table), np.nan, 1 + (table == row.place + 1)))
    found = mergers(terms)
    for row in found:
        assert row.alpha.value == alpha(np.where(table == row.second + 1, row.first + 1, table))
    assert len(found) == 6 and sum(row.share for row in found) == pytest.approx(1)
    assert {row.second - row.first for row in mergers(sample("ordinal")[2])} == {1}


@settings(max_examples=15, deadline=None)
@given(st.lists(st.integers(1, 6), min_size=80, max_size=80))
def test_an_item_with_copies_counts_as_that_many_items(copies):
    def figures(ratings, text):
        terms = Terms(ratings, Scale.plain(4), text)
        parts = Slices(terms, text % 3, 3).each()
        people = [(row.with_rest, row.without, row.p, *row.usage) for row in standings(terms)]
        whole = measure_agreement(ratings, [Scale.plain(4)])[0].estimates.values()
        estimates = [*whole, *(row.alpha for row in [*parts, *agreement_by_class(terms)])]
        estimates += [estimate for row in people for estimate in row[:2]]
        tests = [row.p for row in parts] + [row[2] for row in people] + [use.p for row in people for use in row[3:]]
        return [number for each in estimates for number in (each.value, each.n, each.low, each.high)] + tests

    ratings = sample()[2].ratings
    # With two answers an item nothing is rounded, so both routes draw the very same resamples.
    ratings = ratings[np.arange(len(ratings.item)) - np.searchsorted(ratings.item, ratings.item) < 2]
    weight = np.array(copies)[ratings.item]
    entry = np.repeat(np.arange(len(weight)), weight)
    item = 6 * ratings.item[entry] + ranges(np.zeros_like(weight), weight)
    order = np.argsort(item, kind="stable")
    spelled_out = figures(replace(ratings[entry], item=item)[order], ratings.item[entry][order])
    assert figures(replace(ratings, copies=weight), ratings.item) == pytest.approx(spelled_out)


def test_the_three_planted_faults_are_named_and_nothing_else():
    diagnosis = diagnose(PLANTED.study(7))
    assert named(diagnosis) == {"careless", "confused", "drift"}
    json.dumps(diagnosis, allow_nan=False)


def test_a_favourite_label_is_marked_as_overused():
    study = Team().study(4)
    favourite = np.where((study.annotator == 1) & (study.item % 4 == 0), list(SCHEME.codes).index("+NS"), study.code)
    people = diagnose(replace(study, code=favourite))["annotators"]
    marked = [
        (one["name"], row["name"]) for one in people for row in one["views"]["six-class"]["usage"] if row["overused"]
    ]
    assert marked == [("a2", "+NS")]


def test_equal_annotators_seldom_get_a_finding():
    """A smoke test: `benchmarks.findings` measures the rate."""
    team = next(iter(EQUAL.values()))
    assert sum(bool(diagnose(team.study(seed), team.metadata(seed))["findings"]) for seed in range(100, 110)) <= 1


def test_nobody_is_blamed_on_thin_data_or_where_the_partner_may_be_at_fault():
    assert not diagnose(Team(items=25, careless=1).study(1))["findings"]
    study = Team(items=600, people=2, overlap=2, careless=1).study(1)
    assert not topics(diagnose(study))
    # Two fixed pairs: one of them agrees less, but which of its two people is at fault?
    good = Team(items=600, people=2, overlap=2).study(1)
    later = study.item >= 300
    pairs = replace(
        study,
        annotators=[Annotator(name) for name in "abcd"],
        annotator=study.annotator + 2 * later,
        code=np.where(later, good.code, study.code),
    )
    assert "annotator" not in dict(topics(diagnose(pairs)))


def test_haste_a_hard_genre_and_a_shift_in_labels_are_found():
    team = Team(items=900)
    study, genres = team.study(3), team.metadata(3)
    is_game = np.array([genre == "game" for genre in genres["genre"].values()])[study.item]
    code = np.where(is_game & (study.item % 2 == 0), np.random.default_rng(3).permutation(study.code), study.code)
    code = np.where((study.item > 600) & (study.item % 3 == 0), 0, code)
    seconds = np.where((study.annotator == 2) & (study.item % 2 == 0), 0.4, study.seconds)
    headlines = [row["headline"] for row in diagnose(replace(study, code=code, seconds=seconds), genres)["findings"]]
    assert sorted(headlines) == [
        "Agreement is lower where genre is “game”",
        "The use of “+1” has grown over time",
        "a3 often answers implausibly fast",
    ]


def test_any_field_can_divide_the_items():
    study = Team(items=120).study(1)
    fields = {
        "year": {item: 1900 + item for item in range(100)},
        "author": {item: f"writer {item // 2}" for item in range(120)},
        "stars": {item: 8 + item % 3 for item in range(120)},
    }
    parts = {row["title"]: row["parts"]["polarity"] for row in diagnose(study, fields)["breakdowns"]}
    assert [part["title"] for part in parts["year"]][::5] == ["1900 to 1919", "No value"]
    assert [part["title"] for part in parts["stars"]] == ["8", "9", "10"]
    assert (parts["author"][-1]["title"], parts["author"][-1]["alpha"]["n"]) == ("All other values", 80)
    assert {sum(part["alpha"]["n"] for part in rows) for rows in parts.values()} == {120}


@pytest.mark.parametrize(("careless", "verdict"), [(0, "as-well"), (0.5, "worse")])
def test_a_model_is_compared_with_people_and_never_pooled(careless, verdict):
    study = Team(items=1500, people=3, careless=careless).study(2)
    study = replace(study, annotators=[Annotator("bot", kind="model"), *study.annotators[1:]])
    diagnosis, alone = diagnose(study), diagnose(study.subset(study.annotator > 0))
    row = next(row for row in diagnosis["models"] if row["view"] == "six-class")
    assert row["verdict"] == verdict
    assert row["among_people"]["value"] == pytest.approx(
        diagnosis["annotators"][0]["views"]["six-class"]["with_rest"]["value"]
    )
    assert {**diagnosis, "models": []} == alone


@pytest.mark.parametrize("size", [0, 1, 2, 6])
def test_the_first_answers_break_nothing(size):
    study = Team(items=10, errors=0).study(1).subset(np.arange(size))
    diagnosis = diagnose(study, {"genre": {0: "film"}})
    assert not diagnosis["findings"]
    json.dumps(diagnosis, allow_nan=False)


@pytest.mark.parametrize(("overlap", "sentences"), [(2, 1), (5, 1), (3, 5)])
def test_the_planner_is_within_a_fifth_of_a_simulation(overlap, sentences):
    assert abs(planner_error(Team(items=400, overlap=overlap, sentences=sentences), 1600, seed=11)) < 0.2


@given(st.integers(30, 5000), st.floats(0.05, 0.5), st.floats(1, 3), st.floats(0.1, 1), st.floats(0.1, 0.99))
def test_the_items_needed_are_the_fewest_that_give_the_width(items, width, wider, weight, share):
    now = Precision(items, width, width * wider, weight)
    more = items_needed(now, width * share)
    assert predicted_width(now, more) <= width * share + 1e-9 < predicted_width(now, more - 1) + 2e-9
    assert items_needed(now, width) == 0
