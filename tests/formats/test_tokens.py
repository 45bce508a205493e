import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from annotation.schemes.tokens import span_of_tokens, tokenise, touched_tokens

PIECES = [
    *"ab3.,'- \n\tя好",
    "\r\n",
    "  ",
    "\u00a0",
    "\u001c",
    "😀",
    "👩‍👩‍👧",
    "🇳🇴",
    "\u0301",
    "\u200d",
    "كلمة",
    "กำ",
    "कि",
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def words(text, pretokenised=False):
    return [text[start:end] for start, end in tokenise(text, pretokenised=pretokenised)]


def test_offsets_count_code_points():
    assert tokenise("😀 Anna", pretokenised=False) == [(0, 1), (2, 6)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's 3.5, good!", ["It's", "3.5", ",", "good", "!"]),
        ("cafe\u0301👩‍👩‍👧ok", ["cafe\u0301", "👩‍👩‍👧", "ok"]),
        ("很好。", ["很", "好", "。"]),
        ("a\r\n  b", ["a", "b"]),
    ],
)
def test_plain_text_is_split_into_words_and_marks(text, expected):
    assert words(text) == expected


@given(st.text("a3.,'’_ \r\n") | st.text(st.characters(max_codepoint=0x482)), st.booleans())
def test_an_emoji_further_on_changes_no_token(text, pretokenised):
    """It sends the text the slower way."""
    assert words(f"{text} 😀", pretokenised) == [*words(text, pretokenised), "😀"]


def test_tokenised_text_is_split_on_white_space_alone():
    assert words("f.eks. inspo-pop , 😀!", pretokenised=True) == ["f.eks.", "inspo-pop", ",", "😀!"]


@given(texts, st.booleans())
def test_tokens_are_ordered_whole_graphemes_and_miss_none(text, pretokenised):
    tokens = tokenise(text, pretokenised=pretokenised)
    graphemes = [match.span() for match in regex.finditer(r"\X", text)]
    edges = [edge for token in tokens for edge in token]
    assert edges == sorted(edges)
    assert set(edges) <= {edge for grapheme in graphemes for edge in grapheme}
    for start, end in graphemes:
        covered = any(left <= start and end <= right for left, right in tokens)
        assert covered == bool(regex.match(r"\S", text[start]))


@given(texts, st.booleans(), st.sets(st.integers(0, 12)))
def test_a_span_made_of_tokens_touches_just_those(text, pretokenised, chosen):
    tokens = tokenise(text, pretokenised=pretokenised)
    numbers = sorted(number for number in chosen if number < len(tokens))
    span = span_of_tokens(numbers[::-1], tokens)
    assert touched_tokens(span, tokens) == numbers
    assert len(span) == sum(number - 1 not in numbers for number in numbers)


@given(texts, st.sets(st.integers(0, 30), max_size=6))
def test_a_span_touches_every_token_it_shares_a_character_with(text, cuts):
    edges = sorted(cuts)
    span = [list(pair) for pair in zip(edges[::2], edges[1::2], strict=False)]
    tokens = tokenise(text, pretokenised=False)
    expected = [n for n, (left, right) in enumerate(tokens) if any(left < end and start < right for start, end in span)]
    assert touched_tokens(span, tokens) == expected
