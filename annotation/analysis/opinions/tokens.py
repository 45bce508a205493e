"""Stored opinions as sets of tokens, the form in which they are compared. Needs no NumPy."""

from collections.abc import Sequence

from agreement.alignment import Row, TokenOpinion, TokenSet, align
from annotation.schemes import Opinion, Span
from annotation.schemes.definition import Opinions
from annotation.schemes.tokens import Token, touched_tokens

FLAG_CLASSES = ("no", "yes")


def token_set(span: Span, tokens: list[Token]) -> TokenSet:
    return sum(1 << number for number in touched_tokens(span, tokens))


def token_opinion(definition: Opinions, opinion: Opinion, tokens: list[Token]) -> TokenOpinion:
    """Spans in the order of the scheme's roles; values in that of its attributes, then its flags."""
    spans, attributes, flags = opinion["spans"], opinion.get("attributes", {}), opinion.get("flags", ())
    return TokenOpinion(
        tuple([token_set(spans[role.name], tokens) if role.name in spans else 0 for role in definition.roles]),
        tuple(
            [attributes.get(attribute.name, "") for attribute in definition.attributes]
            + [FLAG_CLASSES[flag.name in flags] for flag in definition.flags]
        ),
    )


def align_opinions(definition: Opinions, annotations: Sequence[Sequence[Opinion]], tokens: list[Token]) -> list[Row]:
    """Align the opinions that several annotators gave one item. Exact offsets tell apart twins on the same tokens."""
    return align(
        [
            [
                token_opinion(definition, opinion, tokens)._replace(detail=str(sorted(opinion["spans"].items())))
                for opinion in opinions
            ]
            for opinions in annotations
        ]
    )
