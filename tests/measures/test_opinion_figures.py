"""Agreement on opinions, from records to the report's figures."""

import json
import random

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from annotation.analysis.builder import build_report
from annotation.analysis.publication.edition import edition_of_files
from annotation.analysis.publication.methods import methods_paragraph
from annotation.analysis.publication.tables import how_to_read
from annotation.analysis.report.types import FigureIndex
from annotation.analysis.study import study_from_records
from annotation.formats.records import AnswerRecord, ItemRecord
from annotation.schemes import parse_scheme, scheme_source

NOREC = parse_scheme(scheme_source("norec-fine"))
WORDS = 12
TEXT = " ".join(["word"] * WORDS)
ROLES = ("expression", "target", "holder")


def opinion(*spans, polarity="positive", intensity="standard", flags=()):
    """The expression, target and holder, each as a list of token numbers."""
    attributes = {"polarity": polarity, "intensity": intensity}
    return {
        "spans": {role: [[5 * n, 5 * n + 4] for n in span] for role, span in zip(ROLES, spans, strict=False) if span},
        "attributes": {name: value for name, value in attributes.items() if value},
        "flags": list(flags),
    }


def report_of(items, scheme=NOREC, per_document=1, **options):
    """Each item gives its annotators' opinions, or their whole answers."""
    records = [
        ItemRecord(
            str(number),
            TEXT,
            str(number // per_document),
            [
                AnswerRecord(name, {"opinions": given} if isinstance(given, list) else given)
                for name, given in answers.items()
            ],
            pretokenised=True,
        )
        for number, answers in enumerate(items)
    ]
    report = build_report(study_from_records(scheme, records, **options))
    json.dumps(report, allow_nan=False)
    return report


def figures_of(items, **options):
    return FigureIndex(report_of(items, **options))


def random_opinion(chance):
    def span(longest):
        start = chance.randrange(WORDS - longest)
        return list(range(start, start + chance.randint(1, longest)))

    values = {
        "polarity": chance.choice(["positive", "negative"]),
        "intensity": chance.choice(["slight", "standard", "strong"]),
    }
    flags = ["general-target"] * (chance.random() < 0.3)
    return opinion(span(4), span(2) * (chance.random() < 0.7), span(1) * (chance.random() < 0.3), flags=flags, **values)


def simulated(seed, care, items=60):
    """Each annotator copies a true opinion with the chance given, and otherwise makes one up."""
    chance = random.Random(seed)
    truths = [[random_opinion(chance) for _ in range(chance.randrange(3))] for _ in range(items)]
    return [
        {
            name: [true if chance.random() < share else random_opinion(chance) for true in truth]
            for name, share in care.items()
        }
        for truth in truths
    ]


def inside(opinions, role):
    starts = {start for each in opinions for start, _ in each["spans"].get(role, ())}
    return [int(5 * token in starts) for token in range(WORDS)]


def test_overlap_scores_by_hand():
    first = [opinion([0, 1, 2], [5]), opinion([0, 1, 2], [7], polarity="negative"), opinion([10])]
    second = [opinion([1, 2], [5]), opinion([10], [7])]
    index = figures_of([{"a": first, "b": second}, {"a": [], "b": [opinion([3])]}])
    assert index.get("binary_f1", "expression")["value"] == pytest.approx(2 * 1 * (2 / 3) / (1 + 2 / 3))
    assert index.get("proportional_f1", "expression")["value"] == pytest.approx(3 / 4)
    assert index.get("exact_f1", "expression")["value"] == pytest.approx(2 / 5)
    mine, theirs = (2 / 3 + 1 + 1) / 3 / 3, 1 / 3
    assert index.get("graph_f1", "opinion")["value"] == pytest.approx(2 * mine * theirs / (mine + theirs))
    assert index.get("percent", "polarity")["n"] == 0
    assert index.get("percent", "polarity-aligned")["n"] == 2


def test_graph_f1_earns_the_best_overlap_of_any_polarity_once_one_has_the_same():
    first = [opinion([0, 1, 2, 3])]
    second = [opinion([0]), opinion([0, 1, 2, 3], polarity="negative")]
    assert figures_of([{"a": first, "b": second}]).get("graph_f1", "opinion")["value"] == pytest.approx(2 / 3)


def test_self_agreement_is_one_even_with_offsets_inside_tokens():
    items = simulated(1, {"a": 1, "b": 1})
    inner, between = opinion([1]), opinion([1], polarity=None)
    inner["spans"] = {"expression": [[1, 2], [3, 7]], "target": [[12, 13]]}
    between["spans"] = {"expression": [[4, 5]]}
    items.append({name: [inner, between, inner] for name in "ab"})
    defined = [row for row in report_of(items)["figures"] if row["value"] is not None]
    assert {row["value"] for row in defined} == {1}
    assert all(row["no_disagreement"] and row["low"] is None for row in defined)
    assert {"graph_f1", "unitizing_alpha", "exact_f1", "kappa", "alpha"} <= {row["measure"] for row in defined}


def test_what_does_not_exist_is_undefined_with_the_reason():
    items = [{"a": [opinion([0], [3])], "b": [opinion([0])]}, {"a": [], "b": []}, {"c": [opinion([0])]}]
    index = figures_of(items)
    for measure in ("binary_f1", "kappa", "alpha", "unitizing_alpha"):
        assert index.get(measure, "holder")["reason"] == "no span of that role"
        assert index.get(measure, "expression", annotators=["a", "c"])["reason"] == "no shared items"
    assert index.get("binary_f1", "target")["value"] == 0
    assert index.get("kappa", "polarity")["reason"] == "only one category used"
    assert index.get("percent", "polarity")["value"] == 1
    assert index.get("percent", "type")["value"] is None


@pytest.mark.parametrize("items", [[], [{}], [{"a": []}], [{"a": [], "b": []}]])
def test_a_study_without_opinions_has_no_overlap_scores(items):
    row = figures_of(items).get("graph_f1", "opinion")
    assert row["value"] is None
    assert row["reason"]


def test_three_annotators_pool_their_counts_and_match_the_libraries():
    items = simulated(2, {"a": 0.9, "b": 0.8, "c": 0.6})
    for item in items[::4]:
        del item["c"]
    index = figures_of(items, per_document=3)
    tokens = {
        name: np.concatenate([inside(item[name], "target") if name in item else [np.nan] * WORDS for item in items])
        for name in "abc"
    }
    assert index.get("alpha", "target")["value"] == pytest.approx(
        krippendorff.alpha(list(tokens.values()), level_of_measurement="nominal")
    )
    pair = index.get("kappa", "target", annotators="ab")
    assert pair["value"] == pytest.approx(cohen_kappa_score(tokens["a"], tokens["b"]))
    both_ways = np.hstack([[tokens[x], tokens[y]] for x in "abc" for y in "abc" if x != y])
    first, second = both_ways[:, np.isfinite(both_ways).all(axis=0)]
    assert index.get("kappa", "target")["value"] == pytest.approx(cohen_kappa_score(first, second))
    assert index.get("proportional_f1", "target")["value"] == pytest.approx((first * second).sum() / first.sum())
    pairs = [index.get("unitizing_alpha", "target", annotators=two)["value"] for two in ("ab", "ac", "bc")]
    assert min(pairs) < index.get("unitizing_alpha", "target")["value"] < max(pairs)


def test_intensity_has_an_unweighted_kappa_and_an_ordinal_alpha():
    names, chance = ["slight", "standard", "strong"], random.Random(3)
    given = [(true, chance.choice([true, true, 1])) for true in chance.choices(range(3), k=40)]
    items = [{"a": [opinion([0, 1], intensity=names[a])], "b": [opinion([1], intensity=names[b])]} for a, b in given]
    items.append({"a": [opinion([0], intensity=None)], "b": [opinion([0])]})
    items.append({"a": [opinion([0])], "b": [opinion([1])]})
    index, sides = figures_of(items), np.array(given).T
    assert index.get("kappa", "intensity")["value"] == pytest.approx(cohen_kappa_score(*sides))
    assert index.get("alpha", "intensity")["value"] == pytest.approx(
        krippendorff.alpha(sides, level_of_measurement="ordinal")
    )
    assert [index.get("percent", view)["n"] for view in ("intensity", "polarity")] == [40, 41]


def test_the_order_of_annotators_and_of_opinions_changes_no_pooled_figure():
    items = simulated(4, {"a": 0.9, "b": 0.7, "c": 0.5}, items=30)
    turned = [{name: item[name][::-1] for name in "cab"} for item in items]
    one, other = ([row for row in report_of(each)["figures"] if not row["annotators"]] for each in (items, turned))
    assert [row["value"] for row in one] == pytest.approx([row["value"] for row in other])


def test_ace_comes_from_token_alpha_per_role():
    items = simulated(5, {"a": 0.95, "b": 0.95, "c": 0.6, "d": 0.6}, items=40)
    options = {"groups": {"taught": "ab", "plain": "cd"}, "speeds": {"taught": 90, "plain": 100}, "baseline": "plain"}
    index = figures_of(items, **options)
    for role in ROLES:
        alphas = [index.get("alpha", role, [group])["value"] for group in ("taught", "plain")]
        assert index.get("dA", role, ["taught", "plain"])["alphas"] == pytest.approx(alphas)
    ace = index.get("ace", "expression", ["taught", "plain"])
    assert (ace["verdict"], ace["n"]) == ("pays-off", 40)
    assert ace["low"] < ace["value"] < ace["high"]
    assert index.get("graph_f1", "opinion", ["taught", "plain"])["value"] > 0


def test_the_optional_label_is_compared_where_both_gave_one_and_so_is_giving_one():
    labels = [("evaluative", "evaluative"), ("fact-implied", "evaluative"), ("evaluative", None), (None, None)]
    items = [
        {name: {"opinions": []} | ({"label": label} if label else {}) for name, label in zip("ab", two, strict=True)}
        for two in labels
    ]
    index = figures_of(items)
    assert [index.get("percent", "item-label")[key] for key in ("value", "n")] == [0.5, 2]
    assert [index.get("percent", "has-label")[key] for key in ("value", "n")] == [0.75, 4]


def test_named_entities_are_an_anchor_with_one_attribute():
    scheme = parse_scheme(
        'name = "entities"\n[opinions]\nanchor = { name = "entity" }\n'
        'attributes = [{ name = "class", values = [{ name = "PER" }, { name = "LOC" }] }]'
    )

    def entity(start, name):
        return {"spans": {"entity": [[start, start + 4]]}, "attributes": {"class": name}}

    items = [{"a": [entity(0, "PER"), entity(10, "LOC")], "b": [entity(0, "PER"), entity(10, "PER")]}]
    report = report_of(items, scheme)
    index = FigureIndex(report)
    assert index.get("exact_f1", "entity")["value"] == 1
    assert index.get("graph_f1", "opinion")["value"] == 0.5
    matrices = {(row["view"], row["symmetric"]): row["cells"] for row in report["confusions"]}
    assert matrices["class-aligned", False] == [[0, 0, 1], [1, 0, 1]]
    assert matrices["class-aligned", True] == [[0, 0, 1], [0, 1, 1]]


def test_a_report_on_entities_never_speaks_of_opinions():
    report = report_of([{"a": [], "b": []}], parse_scheme(scheme_source("entities")))
    said = [view[part] for view in report["views"] for part in ("title", "description")]
    said += [row["reason"] or "" for row in report["figures"]]
    said += [methods_paragraph(edition_of_files(report, pseudonyms=False)), how_to_read(report)]
    assert "Whole entities" in said and "Has an entity" in said
    assert "opinion" not in " ".join(said).lower()
