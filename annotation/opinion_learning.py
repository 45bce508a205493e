"""Stored opinions as the models' sentences, and their predictions as answers. Needs no Django and no NumPy."""

from collections.abc import Iterable

from agreement.alignment import TokenOpinion
from annotation.analysis.opinions.tokens import FLAG_CLASSES, token_opinion
from annotation.formats.records import ItemRecord
from annotation.schemes import Opinion, Value
from annotation.schemes.definition import Opinions, names
from annotation.schemes.tokens import Token, span_of_tokens, tokenise
from annotation.schemes.values import MAX_OPINIONS
from learning.opinions.data import Field, Prediction, Sentence, Task, tokens_of


def task_of(definition: Opinions) -> Task:
    return Task(
        roles=tuple(names(definition.roles)),
        attributes=tuple(Field(name, tuple(values)) for name, values in definition.allowed_values.items()),
        flags=tuple(Field(flag.name, FLAG_CLASSES) for flag in definition.flags),
    )


def sentence_of(definition: Opinions, item: ItemRecord, value: Value | None = None) -> Sentence:
    """With the opinions of `value` to learn from, or without any to predict on."""
    tokens = tokenise(item.text, pretokenised=item.pretokenised)
    opinions = [token_opinion(definition, opinion, tokens) for opinion in (value or {}).get("opinions", ())]
    words = tuple(item.text[start:end] for start, end in tokens)
    # An anchor over white space alone touches no token.
    return Sentence(words, tuple(opinion for opinion in opinions if opinion.spans[0]), item.document, item.split)


def gold_sentences(definition: Opinions, items: Iterable[ItemRecord]) -> list[Sentence]:
    """Items without gold are left out: they are not items without opinions."""
    return [
        sentence_of(definition, item, answer.value)
        for item in items
        for answer in item.answers
        if answer.annotator is None
    ]


def predicted_value(definition: Opinions, item: ItemRecord, prediction: Prediction) -> Value:
    """Canonical and complete, as `clean_value` would give it."""
    tokens = tokenise(item.text, pretokenised=item.pretokenised)
    return {"opinions": [_opinion(definition, opinion, tokens) for opinion in prediction.opinions[:MAX_OPINIONS]]}


def _opinion(definition: Opinions, found: TokenOpinion, tokens: list[Token]) -> Opinion:
    spans = zip(names(definition.roles), found.spans, strict=True)
    opinion: Opinion = {"spans": {role: span_of_tokens(tokens_of(span), tokens) for role, span in spans if span}}
    if attributes := dict(zip(definition.allowed_values, found.values, strict=False)):
        opinion["attributes"] = attributes
    marked = zip(names(definition.flags), found.values[len(attributes) :], strict=True)
    if flags := [flag for flag, value in marked if value == FLAG_CLASSES[1]]:
        opinion["flags"] = flags
    return opinion
