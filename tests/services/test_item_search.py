"""The item browser's filters, and that its counts are the report's."""

import random
from dataclasses import fields
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.http import QueryDict
from django.utils import timezone

from annotation import sql
from annotation.adjudication import showing
from annotation.analysis.diagnosis.kinds import kind_rows
from annotation.browsing import search as searching
from annotation.browsing.filters import Filters
from annotation.browsing.search import Search
from annotation.figures import reports
from annotation.figures.studies import load_study
from annotation.models import Answer, Gold, Item
from annotation.planning import exclusion
from annotation.schemes import clean_value
from annotation.schemes.values import code_of, value_of
from frontend.evidence import Evidence, cell_query, figure_url
from frontend.forms.items import FilterForm
from tests.support.dashboards import give_answers
from tests.support.factories import add_texts, make_member, make_project


def weights(project, query="", **filters):
    form = FilterForm(QueryDict(query))
    assert form.is_valid(), form.errors
    search = Search(project, form.filters() if query else Filters(**filters))
    return {pk: weight for stretch in search.stretches() for pk, weight in stretch.weights.items()}


def places(project, query="", **filters):
    ids = list(project.items.order_by("pk").values_list("pk", flat=True))
    return [ids.index(pk) for pk in weights(project, query, **filters)]


def simulate(project, items, draw):
    """Two groups, a loner and a model, with gaps, drafts, assisted answers and excluded items."""
    shuffler, scheme = random.Random(5), project.scheme
    groups = [project.groups.create(name=name) for name in ("A & B", "C")]
    project.baseline = groups[0]
    project.save(update_fields=["baseline"])
    members = [project.members.create(name=f"p{n}", group=[*groups, None][n // 2]) for n in range(5)]
    members.append(project.members.create(name="bot", kind="model", group=groups[0]))
    Answer.objects.bulk_create(
        Answer(
            item=item,
            member=member,
            value=(value := draw(shuffler, item.text)),
            label=code_of(scheme, value),
            state=shuffler.choice(["submitted"] * 9 + ["draft", "deferred"]),
            assisted=shuffler.random() < 0.1,
            active_ms=shuffler.choice([None, 900, 4000, 7000]),
            updated_at=timezone.now(),
        )
        for item in items
        for member in members
        if shuffler.random() < 0.8
    )
    showing.expose(member=members[0], item_ids=[item.pk for item in items[:10]])
    value = draw(shuffler, items[0].text)
    members[0].answers.filter(item__in=items[:10]).update(value=value, label=code_of(scheme, value), state="submitted")
    exclusion.exclude(lead=project.members.get(is_lead=True), item_ids=[items[2].pk, items[7].pk])
    return reports.compute_report(project)


def check_against(project, report):
    views = {view["name"]: view for view in report["views"]}
    asked = {}
    for figure in report["figures"]:
        if figure["measure"] == "dE" or (len(figure["annotators"]) and "p0" not in figure["annotators"]):
            continue
        query = figure_url(project.slug, figure).partition("?")[2]
        found = asked[query] if query in asked else asked.setdefault(query, weights(project, query))
        by_weight = figure["measure"] == "speed" or views[figure["view"]]["kind"] in ("attribute", "aligned", "item")
        assert (sum(found.values()) if by_weight else len(found)) == figure["n"], figure
    cells = 0
    for matrix in report["confusions"]:
        if matrix["annotators"] in (["p0", "p3"], ["p1", "bot"]) or (matrix["symmetric"] and len(matrix["groups"]) < 2):
            classes = views[matrix["view"]]["classes"]
            for row, column, count in matrix["cells"]:
                cells += 1
                found = weights(project, cell_query(matrix, classes[row], classes[column]))
                assert sum(found.values()) == count, (matrix, row, column)
    assert len(asked) > 30 and cells > 100


def test_counts_on_labels_are_the_reports(project):
    codes = list(project.scheme.codes)
    items = add_texts(project, [f"text {n}" for n in range(40)])
    check_against(project, simulate(project, items, lambda draw, _: value_of(project.scheme, draw.choice(codes))))


def test_counts_on_opinions_are_the_reports(db):
    project = make_project(scheme="norec-fine")

    def value(draw, text):
        def span():
            start = draw.randrange(0, 8, 2)
            return [[start, start + draw.choice([1, 3, 5])]]

        opinions = [
            {
                "spans": {"expression": span(), "target": span() if draw.random() < 0.5 else None},
                "attributes": {
                    "polarity": draw.choice(["positive", "negative"]),
                    "intensity": draw.choice(["slight", "strong", None]),
                },
                "flags": draw.choice([[], ["not-on-topic"]]),
            }
            for _ in range(draw.choice([0, 1, 1, 2]))
        ]
        raw = {"opinions": opinions, "label": draw.choice([None, "evaluative", "fact-implied"])}
        return clean_value(project.scheme, raw, text, complete=False)

    check_against(project, simulate(project, add_texts(project, [["a b c d e f g"] * 3] * 7), value))
    kinds = kind_rows(load_study(project))
    assert sum(row["count"] > 0 for row in kinds) > 4
    for row in kinds:
        name = {"alone": "missing", "boundary": "expression"}.get(row["name"], row["name"].partition(":")[2])
        assert sum(weights(project, kind=name).values()) == row["count"], row


def test_kinds_of_opinion_disagreement(db):
    project = make_project(scheme="norec-fine")
    items = add_texts(project, ["a fine film"] * 5)
    base = {"spans": {"expression": [[2, 6]]}, "attributes": {"polarity": "positive"}}
    others = [
        [base | {"note": "no difference"}],
        [],
        [base | {"spans": {"expression": [[0, 6]]}}],
        [base | {"attributes": {"polarity": "negative"}}],
        [base | {"spans": {"expression": [[2, 6]], "target": [[7, 11]]}}],
    ]
    ana, bo = make_member(project, "ana"), make_member(project, "bo")
    for item, opinions in zip(items, others, strict=True):
        for member, given in [(ana, [base]), (bo, opinions)]:
            member.answers.create(item=item, state="submitted", value={"opinions": given}, updated_at=timezone.now())
        Gold.objects.create(item=item, origin="import", value={"opinions": [base]}, updated_at=timezone.now())
    for place, kind in enumerate(["missing", "expression", "polarity", "target"], 1):
        assert places(project, kind=kind) == [place]
    assert places(project, disagree=True) == [1, 2, 3, 4]
    assert places(project, disagree=True, view="expression") == [1, 2]
    assert places(project, disagree=True, against_gold=True, annotators=["bo"]) == [1, 2, 3, 4]
    assert places(project, disagree=True, against_gold=True, annotators=["ana"]) == []
    assert places(project, view="polarity-aligned", label="negative", annotators=["bo"]) == [3]
    assert places(project, view="polarity-aligned", label="negative", annotators=["ana"]) == []
    assert places(project, label="polarity: negative") == [3]
    assert places(project, label="polarity: positive", annotators=["bo"]) == [0, 2, 4]
    assert places(project, label="flag: not-on-topic") == []
    assert places(project, state="noted") == [0]


def test_each_filter(project):
    items = add_texts(project, ["one", "two", "three"], metadata={'do"main.ы': "books"}) + add_texts(project, ["four"])
    add_texts(make_project("Other"), ["one"])
    group = project.groups.create(name="G")
    ana, bo, cy = make_member(project, "ana", group=group), make_member(project, "bo"), make_member(project, "cy")
    give_answers(ana, items, "+1 -1 +M", active_ms=500, updated_at=datetime(2026, 3, 31, 23, 59, 59, 5, UTC))
    give_answers(bo, items, "+1 -M -M", active_ms=9000, guideline_version=2)
    give_answers(cy, items, ". -M . +1", state="deferred")
    Answer.objects.filter(member=ana, item=items[1]).update(label="-1s")
    Gold.objects.create(item=items[1], origin="import", value={"label": "-M"}, label="-M", updated_at=timezone.now())
    for query, expected in {
        "q=O": [0, 1, 3],
        f"q={items[2].key}": [2],
        "label=-1": [1],
        "label=s": [1],
        "label=-M&annotators=ana": [],
        "label=M&view=four-class&annotators=ana": [2],
        "groups=G": [0, 1, 2],
        "disagree=1": [1, 2],
        "disagree=1&view=polarity": [2],
        "disagree=1&annotators=bo": [1, 2],
        "view=polarity&against_rest=bo&cell=negative&cell=positive": [2],
        "view=polarity&against_rest=ana&cell=negative&cell=positive": [],
        "against_gold=1&disagree=1&annotators=ana": [1],
        "against_gold=1&disagree=1&annotators=bo": [],
        "against_gold=1&view=six-class&cell=-1&cell=-M": [1],
        "state=unanswered": [3],
        "state=unanswered&annotators=cy": [0, 1, 2, 3],
        "state=deferred&annotators=cy": [1, 3],
        "state=gold": [1],
        'field=do"main.ы&value=books': [0, 1, 2],
        'field=do"main.ы': [3],
        f"field=document&value={items[1].document.key}": [1],
        "until=2026-03-31&since=2026-03-31": [0, 1, 2],
        "until=2026-03-31T23:59:59": [],
        "since=2026-04-01&annotators=ana": [],
        "view=polarity&until=2026-04-01": [],
        "view=polarity&since=2026-04-01&label=positive": [0, 2],
        "faster_than=0.5": [],
        "faster_than=1&label=%2BM": [2],
        "slower_than=9&label=-M": [1, 2],
        "guideline=2&label=%2BM": [],
        "guideline=2&view=polarity": [],
        "guideline=0&label=%2BM": [2],
    }.items():
        assert places(project, query) == expected, query


@pytest.mark.parametrize(
    ("text", "found", "not_found"),
    [
        ("Одличан ФИЛМ", ["одличан филм", "ЛИЧ"], ["odličan"]),
        ("ČAK i Đak", ["čak", "đAK", "c\u030cak"], ["cak"]),
        ("cafe\u0301 ΟΔΟΣ", ["CAFÉ", "οδος", "οδοσ"], ["οδοι"]),
        ("Straße GROSS", ["STRASSE", "groß"], ["strase"]),
        ("İSTANBUL ılık", ["istanbul", "ILIK"], ["istambul"]),
        (
            "100% a_b [x]* ^\\? 😀 映画",
            ["0%", "a_b", "[X]*", "]", "^\\?", "😀 映"],
            ["1%a", "1_0", "a*b", "a?b", "[a-z]", "."],
        ),
    ],
)
def test_search_ignores_case_in_any_script_and_takes_signs_literally(project, text, found, not_found):
    add_texts(project, ["zzz", text])
    assert [places(project, q=words) for words in found + not_found] == [[1]] * len(found) + [[]] * len(not_found)


@pytest.mark.parametrize("bound", ["STRETCH_ROWS", "NEAR_ITEMS"])
def test_short_stretches_miss_and_repeat_nothing(project, monkeypatch, bound):
    monkeypatch.setattr(searching, bound, 1)
    items = add_texts(project, ["hit", "miss"] * 6)
    add_texts(make_project("Other"), ["hit"] * 20)
    items += add_texts(project, ["miss", "hit"] * 6)
    unpublished = add_texts(project, ["hit"])
    project.imports.filter(pk=unpublished[0].source_id).update(published_at=None)
    for name in "abc":
        give_answers(make_member(project, name), items, "+1 " * 24)
    assert list(weights(project, q="hit")) == list(
        Item.objects.filter(project=project, text="hit").order_by("pk").values_list("pk", flat=True)
    )
    assert len(weights(project, view="polarity")) == 24


def test_links_forms_and_searches_know_the_same_filters():
    assert set(Evidence.__annotations__) == set(FilterForm.base_fields) == {field.name for field in fields(Filters)}


@pytest.mark.skipif(connection.vendor != "postgresql", reason="Only PostgreSQL compiles queries")
def test_postgresql_compiles_no_query(db):
    assert sql.fetch("SHOW jit") == [("off",)]
