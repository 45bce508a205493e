"""Tokens, the units that spans are selected and compared in."""

from bisect import bisect_left, bisect_right

import regex

from annotation.schemes.values import Span

Token = tuple[int, int]

# Scripts written without spaces get a token per grapheme, so that any word in them can be selected.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"(?:(?![{_UNSPACED}])(?=[\p{{L}}\p{{N}}_])\X)"
_WORD = r"{letter}+(?:(?:['’]|(?<=\d)[.,](?=\d)){letter}+)*"
# A space with a combining mark on it is one grapheme, and is passed over whole.
_PLAIN = regex.compile(rf"({_WORD.format(letter=_LETTER)}|(?=\S)\X)|\X")
_PRETOKENISED = regex.compile(r"((?:(?=\S)\X)+)|\X")
# Text in these ranges has no grapheme longer than one character, except CRLF, and is split much faster.
_SIMPLE = regex.compile(r"[\x00-\u02ff\u0400-\u0482\u2010-\u2027]*")
_SIMPLE_PLAIN = regex.compile(_WORD.format(letter=r"[\p{L}\p{N}_]") + r"|\S")
_NOT_SPACE = regex.compile(r"\S+")


def tokenise(text: str, *, pretokenised: bool) -> list[Token]:
    """The [start, end) of each token, in code points. No token splits a grapheme."""
    if _SIMPLE.fullmatch(text):
        return [match.span() for match in (_NOT_SPACE if pretokenised else _SIMPLE_PLAIN).finditer(text)]
    return [match.span() for match in (_PRETOKENISED if pretokenised else _PLAIN).finditer(text) if match.lastindex]


def touched_tokens(span: Span, tokens: list[Token]) -> list[int]:
    """The numbers of the tokens that any fragment touches, in order."""
    touched: dict[int, None] = {}
    for start, end in span:
        first = bisect_right(tokens, start, key=lambda token: token[1])
        touched |= dict.fromkeys(range(first, bisect_left(tokens, (end,))))
    return list(touched)


def span_of_tokens(numbers: list[int], tokens: list[Token]) -> Span:
    """The span over these tokens, with a fragment for each run of neighbours."""
    span: Span = []
    chosen = set(numbers)
    for number in sorted(chosen):
        if number - 1 in chosen:
            span[-1][1] = tokens[number][1]
        else:
            span.append(list(tokens[number]))
    return span
