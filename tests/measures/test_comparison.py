"""How answers differ, and the properties of the merge that the adjudicator's page makes."""

import json

import pytest
from django.templatetags.static import static
from hypothesis import given
from hypothesis import strategies as st

from annotation.adjudication.comparison import bare, compare, statement
from annotation.schemes import clean_value, parse_scheme, scheme_source
from annotation.schemes.token_values import from_tokens, to_tokens
from annotation.schemes.tokens import tokenise
from frontend.desks.opinion_controls import scheme_for_scripts

SCHEME = parse_scheme(scheme_source("norec-fine"))
TEXT = "aa bb cc dd ee"
SPANS = st.sampled_from([[[0, 2]], [[0, 1]], [[0, 5]], [[3, 8]], [[0, 2], [9, 11]], [[12, 14]]])
OPINIONS = st.fixed_dictionaries(
    {"spans": st.fixed_dictionaries({"expression": SPANS}, optional={"target": SPANS})},
    optional={
        "attributes": st.fixed_dictionaries({"polarity": st.sampled_from(["negative", "positive"])}),
        "flags": st.just(["not-on-topic"]),
        "note": st.sampled_from(["hm", "so"]),
        "ids": st.just({"expression": "T1"}),
    },
)
VALUES = st.fixed_dictionaries(
    {"opinions": st.lists(OPINIONS, max_size=4)}, optional={"label": st.just("evaluative"), "note": st.just("hard")}
).map(lambda raw: clean_value(SCHEME, raw, TEXT, complete=False))
ANSWERS = st.lists(VALUES, min_size=2, max_size=4)


def opinion(expression, polarity="positive", intensity="standard", flags=(), **links):
    attributes = {"polarity": polarity, "intensity": intensity}
    return {"spans": {"expression": expression, **links}, "attributes": attributes} | (
        {"flags": flags} if flags else {}
    )


# A choice is an answer's place, null for neither, or [part, place]. A place alone follows that answer everywhere.
MERGE = """async ([address, scheme, item, choices]) => {
  const merging = await import(address);
  const numberOf = (title) => merging.partsOf(scheme).findIndex((part) => part.title === title);
  const choose = (draft, choice) => Array.isArray(choice)
    ? merging.withPart(scheme, item, draft, numberOf(choice[0]), choice[1])
    : merging.taken(scheme, item, draft, choice);
  const first = merging.firstDraft(item);
  const last = choices.reduce?.(choose, first) ?? merging.restTaken(scheme, item, first, choices);
  return last.step === merging.stepsOf(item).length ? JSON.stringify(last.value) : null;
}"""


@pytest.fixture
def merge(open_page, lead):
    """Runs the page's own code. It gives None while a difference has not been ruled on."""
    page, tokens = open_page(lead), tokenise(TEXT, pretokenised=False)
    page.goto("/")
    setting = [static("frontend/js/adjudicate/merging.js"), scheme_for_scripts(SCHEME)]

    def merged(values, choices):
        compared = compare(SCHEME, values, TEXT)
        item = {
            "answers": [{"value": to_tokens(value, tokens)} for value in values],
            "rows": [row._asdict() for row in compared.rows],
            "kinds": compared.kinds,
        }
        sent = page.evaluate(MERGE, json.loads(json.dumps([*setting, item, choices])))
        return sent and clean_value(SCHEME, from_tokens(json.loads(sent), tokens, TEXT), TEXT, complete=False)

    return merged


@given(VALUES)
def test_notes_ids_and_the_order_of_opinions_are_no_differences(value):
    other = bare(value) | {"opinions": bare(value)["opinions"][::-1]}
    assert not compare(SCHEME, [value, other], TEXT).kinds
    assert statement(value) == statement(other)


@pytest.mark.browser
def test_the_properties_of_merging(merge):
    @given(ANSWERS, st.randoms())
    def check(values, random):
        compared = compare(SCHEME, values, TEXT)
        assert bool(compared.kinds) == (len(set(map(statement, values))) > 1)

        # X with X gives X, and taking A everywhere gives A.
        assert statement(merge([values[0]] * len(values), [])) == statement(values[0])
        for place, value in enumerate(values):
            assert statement(merge(values, place)) == statement(value)

        # The order of annotators changes nothing.
        order = random.sample(range(len(values)), len(values))
        shuffled = [values[place] for place in order]
        other = compare(SCHEME, shuffled, TEXT)
        assert (compared.kinds, compared.severity) == (other.kinds, other.severity)
        assert [tuple(row.places[at] for at in order) for row in compared.rows] == [row.places for row in other.rows]
        differing = sum(bool(row.kinds) for row in compared.rows)
        picks = [random.randrange(len(values)) for _ in range(differing + ("label" in compared.kinds))]
        assert merge(values, picks) == merge(shuffled, [order.index(pick) for pick in picks])

        # No opinion is dropped without a ruling.
        for answer, value in enumerate(values):
            places = [row.places[answer] for row in compared.rows if row.places[answer] is not None]
            assert sorted(places) == list(range(len(value["opinions"])))
        assert len(merge(values, [None] * len(picks))["opinions"]) == len(compared.rows) - differing
        assert not picks or merge(values, picks[:-1]) is None

    check()


@pytest.mark.browser
def test_each_difference_is_named_and_a_part_can_be_taken_from_each(merge):
    a = {"opinions": [opinion([[0, 2]], target=[[6, 8]]), opinion([[12, 14]])]}
    b = {"opinions": [opinion([[0, 5]], "negative", "strong", ["not-on-topic"], holder=[[9, 11]])]}
    compared = compare(SCHEME, [a, b], TEXT)
    assert [row.kinds for row in compared.rows] == [
        ("boundary", "role:target", "role:holder", "attribute:polarity", "attribute:intensity", "flag"),
        ("alone",),
    ]
    parts = [[title, 1] for title in ("Polar expression", "Target", "Intensity", "Not on topic")]
    assert merge([a, b], [*parts, 0, None]) == {"opinions": [opinion([[0, 5]], "positive", "strong", ["not-on-topic"])]}


def test_opinions_that_differ_only_in_a_link_stay_apart():
    value = {"opinions": [opinion([[0, 2]], target=[[3, 5]]), opinion([[0, 2]], target=[[6, 8]])]}
    assert compare(SCHEME, [value, value], TEXT).rows == [((0, 0), ()), ((1, 1), ())]
