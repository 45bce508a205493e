"""Between the browser's token numbers and stored code points."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.schemes import clean_value, parse_scheme, scheme_source
from annotation.schemes.token_values import from_tokens, pieces_of, to_tokens
from annotation.schemes.tokens import tokenise

SCHEME = parse_scheme(scheme_source("norec-fine"))
PARTS = ["Anna", " ", "  ", "\r\n", "👩‍👩‍👧", "e\u0301", "好", "جيد", ",", "😀"]


def stored(sent, text):
    return clean_value(SCHEME, from_tokens(sent, tokenise(text, pretokenised=False), text), text, complete=False)


@given(st.lists(st.sampled_from(PARTS), min_size=1, max_size=12).map("".join), st.data())
def test_any_span_comes_back_as_it_was(text, data):
    fragment = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    span = data.draw(st.lists(fragment, min_size=1, max_size=3))
    value = clean_value(
        SCHEME, {"opinions": [{"spans": {"expression": span}, "ids": {"": "E4"}}]}, text, complete=False
    )
    tokens = tokenise(text, pretokenised=False)
    assert "".join(pieces_of(text, tokens)) == text
    assert stored(to_tokens(value, tokens), text) == value


def test_offsets_are_code_points():
    assert stored({"opinions": [{"tokens": {"expression": [1]}}]}, "😀 Anna")["opinions"] == [
        {"spans": {"expression": [[2, 6]]}}
    ]


@pytest.mark.parametrize(
    ("numbers", "span"), [([0, 3], [[0, 3], [13, 17]]), ([0, 1], [[0, 8]]), ([2], [[9, 12]]), ([0], [[0, 3]])]
)
def test_a_fragment_inside_a_token_holds_until_its_own_tokens_change(numbers, span):
    sent = {"opinions": [{"tokens": {"expression": numbers}, "spans": {"expression": [[0, 3]]}}]}
    assert stored(sent, "goods to not here")["opinions"][0]["spans"] == {"expression": span}


@pytest.mark.parametrize(
    "opinion",
    [
        *({"tokens": {"expression": numbers}} for numbers in ([2], [-1], [True], ["0"], 0, [])),
        {"tokens": []},
        {"tokens": {"nobody": [0]}},
        {"tokens": {"expression": [0]}, "spans": {"expression": [[0, 99]]}},
        {"tokens": {"expression": [0]}, "spans": 3},
    ],
)
def test_nonsense_is_refused(opinion):
    with pytest.raises(InputError):
        stored({"opinions": [opinion]}, "two words")
