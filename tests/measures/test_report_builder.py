import json
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from annotation.analysis import scopes
from annotation.analysis.labels import figures as labels
from annotation.analysis.report.conclusions import conclusions
from annotation.analysis.report.text import as_text
from tests.support.ratings import report_of


def scale_scheme(names, level):
    choices = ", ".join(f'{{ name = "{name}" }}' for name in names)
    return f'name = "scale"\nlabels = [{choices}]\nviews = [{{ name = "all", level = "{level}" }}]'


def test_the_order_of_values_comes_from_the_scheme_and_not_from_rows_or_names():
    answers = {"a": "high low mid high low", "b": "mid low high high mid"}
    source = scale_scheme(["low", "mid", "high"], "ordinal")
    backwards = {name: " ".join(row.split()[::-1]) for name, row in answers.items()}
    shuffled = scale_scheme(["high", "low", "mid"], "ordinal")
    first, second, other = (
        report_of(*study)[1].get("alpha", "all")
        for study in [(answers, source), (backwards, source), (answers, shuffled)]
    )
    assert first == second
    assert first["value"] > other["value"]


def test_numbers_as_names_set_the_distances_of_an_interval_scale():
    _, index = report_of({"a": "1 2 10", "b": "2 1 10"}, scale_scheme([1, 2, 10], "interval"))
    assert index.get("alpha", "all")["value"] == pytest.approx(1 - 5 * 4 / (8 * (1 + 64 + 81)))


def test_a_scheme_without_views_is_read_as_it_is():
    source = 'name = "plain"\nlabels = [{ name = "a" }, { name = "b" }]\nmarks = [{ name = "odd" }]'
    _, index = report_of({"x": "a|odd b a", "y": "a b b"}, source)
    assert [index.get("percent", view)["value"] for view in ("label", "odd")] == pytest.approx([2 / 3] * 2)


def test_one_disagreement_gives_alpha_zero_and_the_skew_is_explained():
    report, index = report_of({"a": "+1 " * 50, "b": "+1 " * 49 + "+1s"})
    assert index.get("alpha", "sarcasm")["value"] == pytest.approx(0)
    texts = " ".join(found["text"] for found in conclusions(report))
    assert '99 of 100 answers are "no"' in texts and "AC1 is 0.980" in texts
    assert "undefined for Polarity, Subjectivity, Four classes and Six classes: only one category used" in texts
    assert "no disagreement seen" in as_text(report)


def test_an_annotator_who_never_varies_is_named():
    def words(answers):
        return " ".join(found["text"] for found in conclusions(report_of(answers)[0]))

    assert 'Every answer by b is "no"' in words({"a": "+1 " * 47 + "+1s " * 3, "b": "+1 " * 50})
    assert "Every answer" not in words({"a": "+1 " * 49 + "+1s", "b": "+1s " + "+1 " * 49})


def test_the_plain_words_are_short_and_never_round_alpha_over_a_threshold():
    report, index = report_of({"a": "+1 -1s +NS +M " * 8, "b": "+1 -1s +NS +M " * 8})
    assert conclusions(report)[0]["text"].endswith("Four classes (1.000) and 2 more views.")
    index.get("alpha", "polarity").update(value=0.7996, rating="tentative")
    reliable, tentative = conclusions(report)[:2]
    assert "more views" not in reliable["text"] and "Polarity (0.7996)" in tentative["text"]


@pytest.mark.parametrize("items", [29, 30])
def test_too_few_items_get_no_rating_and_no_verdict(items):
    labels = (["+1", "-1", "+NS"] * items)[: items + 1]
    same, shifted = " ".join(labels[:-1]), " ".join(labels[1:])
    groups, speeds = {"A": ["a", "b"], "B": ["c", "d"]}, {"A": 50, "B": 60}
    report, _ = report_of({"a": same, "b": same, "c": same, "d": shifted}, groups=groups, speeds=speeds, baseline="B")
    for topic in ("reliability", "guidelines"):
        found = [row for row in conclusions(report) if row["topic"] == topic]
        assert found[0]["text"].startswith("Too early to tell") == (items < 30)
        assert all(row["tone"] == "neutral" for row in found) == (items < 30)


def test_confusion_matrices_count_pairs_of_answers():
    report, _ = report_of({"a": "+1 -1 -1", "b": "+1 +1 -1", "c": "-1 . ."})
    matrices = {tuple(row["annotators"]): row for row in report["confusions"] if row["view"] == "polarity"}
    assert matrices["a", "b"]["cells"] == [[0, 0, 1], [1, 0, 1], [1, 1, 1]]
    assert matrices[()]["cells"] == [[0, 0, 1], [0, 1, 3], [1, 1, 1]]
    assert matrices[()]["class_counts"] == [3, 4]


def test_a_crowd_with_many_labels_gives_a_small_report(monkeypatch):
    monkeypatch.setattr(scopes, "MAX_PAIRS", 5)
    monkeypatch.setattr(labels, "MAX_CONFUSION_CELLS", 700)
    random = np.random.default_rng(0)
    table = np.full((500, 1500), ".", dtype=object)
    for item in range(1500):
        table[random.choice(500, 3, replace=False), item] = ((item + (random.random(3) < 0.2)) % 200).astype(str)
    answers = {f"w{number}": " ".join(row) for number, row in enumerate(table)}
    report, index = report_of(answers, scale_scheme(range(200), "nominal"))
    assert report["totals"]["pairs"] > 4000 and report["totals"]["pairs_listed"] == 5
    assert min(row["n"] for row in report["figures"] if row["annotators"]) >= 2
    assert len(report["notes"]) == 2
    assert index.get("alpha", "all")["low"] < 0.68 < index.get("alpha", "all")["high"]
    assert len(json.dumps(report, allow_nan=False)) < 100_000


def test_a_large_teams_kappas_are_those_of_the_library():
    random = np.random.default_rng(8)
    answers = {f"a{n}": " ".join(random.choice(["+1", "-1", "+NS"], 40)) for n in range(9)}
    _, index = report_of(answers)
    for pair in combinations(answers, 2):
        expected = cohen_kappa_score(*(answers[name].split() for name in pair))
        assert index.get("kappa", "six-class", annotators=pair)["value"] == pytest.approx(expected)


def test_a_scheme_of_many_views_lists_fewer_pairs(monkeypatch):
    monkeypatch.setattr(scopes, "MAX_PAIRS_TIMES_VIEWS", 10)
    report, _ = report_of({"a": "+1 -1", "b": "+1 -1", "c": "+1 +1"})
    assert (report["totals"]["pairs"], report["totals"]["pairs_listed"]) == (3, 2)
