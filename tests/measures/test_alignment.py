"""Opinions are matched one to one, in the same way whoever comes first."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from agreement.alignment import TokenOpinion, align
from annotation.analysis.opinions.tokens import align_opinions
from annotation.schemes import parse_scheme, scheme_source
from annotation.schemes.tokens import tokenise

spans = st.tuples(st.integers(0, 31), st.sampled_from([0, 32, 64, 96]))
opinions = st.builds(TokenOpinion, spans, st.tuples(st.sampled_from("+-")))
annotations = st.lists(st.lists(opinions, max_size=5), min_size=2, max_size=4)


def contents(annotations, rows):
    return [[None if place is None else annotations[who][place] for who, place in enumerate(row)] for row in rows]


@given(annotations)
def test_each_opinion_is_in_one_row_with_others_that_it_touches(annotations):
    rows = align(annotations)
    for who, given_opinions in enumerate(annotations):
        assert sorted(row[who] for row in rows if row[who] is not None) == list(range(len(given_opinions)))
    for row in contents(annotations, rows):
        assert all(a == b or a.spans[0] & b.spans[0] for a, b in combinations(filter(None, row), 2))


@given(annotations, st.randoms())
def test_the_order_of_annotators_and_of_opinions_changes_nothing(annotations, random):
    order = random.sample(range(len(annotations)), len(annotations))
    shuffled = [random.sample(annotations[who], len(annotations[who])) for who in order]
    expected = [[row[who] for who in order] for row in contents(annotations, align(annotations))]
    assert contents(shuffled, align(shuffled)) == expected


@given(st.lists(opinions, max_size=8), st.integers(2, 4))
def test_an_answer_aligns_with_itself(answer, copies):
    assert sorted(align([answer] * copies)) == [(place,) * copies for place in range(len(answer))]


def test_a_comparison_is_matched_by_its_targets_and_not_by_its_values():
    first = [TokenOpinion((0b110, 0b1), ("+",)), TokenOpinion((0b110, 0b1000), ("-",))]
    second = [TokenOpinion((0b010, 0b1000), ("+",)), TokenOpinion((0b010, 0b1), ("-",))]
    assert sorted(align([first, second])) == [(0, 1), (1, 0)]


def test_opposite_opinions_on_the_same_spans_are_matched_by_value():
    first = [TokenOpinion((0b110, 0), ("+",)), TokenOpinion((0b110, 0), ("-",))]
    second = [TokenOpinion((0b010, 0), ("-",)), TokenOpinion((0b010, 0), ("+",))]
    assert sorted(align([first, second])) == [(0, 1), (1, 0)]


def test_three_annotators_share_rows_in_reading_order():
    late, long, short = (TokenOpinion((tokens,)) for tokens in (0b100000, 0b1110, 0b0110))
    assert align([[late, long], [short], [long, TokenOpinion((0b1,))]]) == [(None, None, 1), (1, 0, 0), (0, None, None)]


def test_stored_opinions_on_the_same_token_are_told_apart_by_their_offsets():
    definition = parse_scheme(scheme_source("norec-fine")).opinions
    start, end = ({"spans": {"expression": [span]}} for span in ([0, 5], [5, 9]))
    second = [end | {"ids": {"": "E1"}}, start | {"note": "unsure"}]
    assert align_opinions(definition, [[start, end], second], tokenise("superfilm", pretokenised=True)) == [
        (0, 1),
        (1, 0),
    ]
