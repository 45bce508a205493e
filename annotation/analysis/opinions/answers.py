"""A study's opinions as arrays: each answer's tokens and units, and what each two answers to an item share."""

from array import array
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import orjson

from agreement.alignment import TokenOpinion, align
from agreement.overlap import graph_credit, span_credits, stretches
from agreement.ratings import Ratings, distinct, pairs_within, ranges, runs
from agreement.tables import Ints
from agreement.unitizing import Continuum, Units
from annotation.analysis.opinions.tokens import FLAG_CLASSES, token_opinion
from annotation.analysis.study import Study
from annotation.schemes.definition import Opinions, names
from annotation.schemes.tokens import tokenise

NOT_GIVEN = -1
CREDITS_PER_ROLE = 3


class Pairs(NamedTuple):
    """Every two answers to one item among some annotators, sorted by the pair of annotators and then by item."""

    first: Ints  # a place among the study's answers
    second: Ints
    comparison: Ints  # a row of `OpinionAnswers.credits`
    sizes: Ints  # the number of items of each pair of annotators


class Matches(NamedTuple):
    """Opinions that the alignment matched."""

    pair: Ints  # a place in `Pairs`
    classes: Ints  # matches × (first, second) × attributes and flags; a place among the values, or NOT_GIVEN
    alone: Ints  # 1 where each is its annotator's only opinion on the item


class OpinionAnswers:
    """Equal answers to an item are one *variant*, and two variants are compared once, however many gave them."""

    def __init__(self, study: Study, definition: Opinions) -> None:
        self.study, self.definition = study, definition
        self.roles = len(definition.roles)
        variants = self._read()
        self._is_marked = np.array([bool(opinions) for opinions in variants], dtype=np.int64)
        self.has_opinions = self._is_marked[self.variant]
        self._variants = len(variants)
        self._units = [_units_by_variant(variants, role) for role in range(self.roles)]
        self._compare(variants)
        self._code_pieces()

    def _read(self) -> list[tuple[TokenOpinion, ...]]:
        study = self.study
        assert study.values is not None
        variants: list[tuple[TokenOpinion, ...]] = []
        variant, lengths = [], []
        starts, sizes = runs(study.item)
        values = iter(study.values)
        for item, size in zip(study.item[starts].tolist(), sizes.tolist(), strict=True):
            text, pretokenised = study.texts[item]
            # An item with one answer is compared with nothing, and is not worth tokenising.
            tokens = tokenise(text, pretokenised=pretokenised) if size > 1 else []
            lengths.append(len(tokens))
            places: dict[tuple[TokenOpinion, ...], int] = {}
            for value in islice(values, size):
                given = orjson.loads(value).get("opinions", ())
                opinions = tuple(sorted([token_opinion(self.definition, each, tokens) for each in given]))
                variant.append(places.setdefault(opinions, len(variants) + len(places)))
            variants += places
        item_tokens = np.array(lengths, dtype=np.int64)
        self.variant = np.array(variant, dtype=np.int64)
        self.tokens = np.repeat(item_tokens, sizes)
        self._first_token = np.repeat(np.cumsum(item_tokens) - item_tokens, sizes)
        return variants

    def _compare(self, variants: Sequence[tuple[TokenOpinion, ...]]) -> None:
        """A row of `credits` holds binary, proportional and exact credit for each role, and then the graph's."""
        classes = [names(attribute.values) for attribute in self.definition.attributes]
        decisive = min(len(classes), 1)
        classes += [list(FLAG_CLASSES)] * len(self.definition.flags)
        places = [{name: place for place, name in enumerate(values)} | {"": NOT_GIVEN} for values in classes]
        self._compared = distinct(self._keys(*pairs_within(self.study.item)))
        sides = np.divmod(self._compared, max(self._variants, 1))
        marked = np.flatnonzero(self._is_marked[sides[0]] | self._is_marked[sides[1]])
        credits, matched, owners, alone = array("d"), array("q"), [], []
        for row, mine, theirs in zip(marked.tolist(), *(side[marked].tolist() for side in sides), strict=True):
            first, second = variants[mine], variants[theirs]
            for role in range(self.roles):
                for credit in span_credits(_spans(first, role), _spans(second, role)):
                    credits.extend(credit)
            credits.extend(graph_credit(first, second, decisive=decisive))
            for one, other in align([first, second]) if first and second else ():
                if one is not None and other is not None:
                    owners.append(row)
                    alone.append(len(first) == len(second) == 1)
                    for opinion in (first[one], second[other]):
                        matched.extend(map(dict.__getitem__, places, opinion.values, strict=True))
        self.credits = np.zeros((len(self._compared), CREDITS_PER_ROLE * self.roles + 1, 4))
        self.credits[marked] = np.reshape(credits, (-1, *self.credits.shape[1:]))
        given = np.array(matched, dtype=np.int64).reshape(len(owners), 2, len(classes))
        self._matches = Matches(np.array(owners, dtype=np.int64), given, np.array(alone, dtype=np.int64))

    def _code_pieces(self) -> None:
        """A *piece* is a run of tokens in which no answer's span starts or ends. Its code is the set of its roles."""
        example = np.zeros(self._variants, dtype=np.int64)
        example[self.variant] = np.arange(len(self.variant))
        offset = self._first_token[example]
        units = [(owner, offset[owner] + starts, offset[owner] + ends) for owner, starts, ends in self._units]
        bounds = [offset, offset + self.tokens[example]]
        cuts = distinct(np.concatenate([*bounds, *(side for _, *sides in units for side in sides)]))
        self._piece_tokens = np.diff(cuts)
        self._first_piece, last = np.searchsorted(cuts, bounds)
        self._pieces = last - self._first_piece
        self._variant_start = np.cumsum(self._pieces) - self._pieces
        inside = np.zeros(self._pieces.sum(), dtype=np.int64)
        for role, (owner, *sides) in enumerate(units):
            starts, ends = np.searchsorted(cuts, sides)
            inside[ranges((self._variant_start - self._first_piece)[owner] + starts, ends - starts)] |= 1 << role
        self.role_sets = np.union1d(inside, [0])
        self._codes = np.searchsorted(self.role_sets, inside)

    def _keys(self, first: Ints, second: Ints) -> Ints:
        return self.variant[first] * self._variants + self.variant[second]

    def pairs(self, answers: Ints) -> Pairs:
        study = self.study
        first, second = (answers[side] for side in pairs_within(study.item[answers]))
        annotators = study.annotator[first] * len(study.annotators) + study.annotator[second]
        order = np.argsort(annotators, kind="stable")
        first, second = first[order], second[order]
        return Pairs(
            first, second, np.searchsorted(self._compared, self._keys(first, second)), runs(annotators[order])[1]
        )

    def matches(self, pairs: Pairs) -> Matches:
        pair, chosen = _rows_of(self._matches.pair, pairs.comparison)
        return Matches(pair, self._matches.classes[chosen], self._matches.alone[chosen])

    def token_ratings(self, answers: Ints) -> Ratings:
        """The tokens of these answers as items. Those of one piece are copies of each other."""
        return self.tokens_with_answers(answers)[0]

    def tokens_with_answers(self, answers: Ints) -> tuple[Ratings, Ints]:
        """The token ratings, and the answer that each is part of."""
        study, variant = self.study, self.variant[answers]
        pieces = self._pieces[variant]
        item = ranges(self._first_piece[variant], pieces)
        order = np.argsort(item, kind="stable")
        item, answer = item[order], np.repeat(answers, pieces)[order]
        code = self._codes[ranges(self._variant_start[variant], pieces)[order]]
        return Ratings(item, study.document[answer], study.annotator[answer], code, self._piece_tokens[item]), answer

    def continuum(self, pairs: Pairs, document: Ints, documents: int) -> Continuum:
        """Each pair of annotators has a continuum of its own: the tokens of its items, end to end."""
        tokens = self.tokens[pairs.first]
        ends = np.repeat(np.cumsum(tokens)[np.cumsum(pairs.sizes) - 1], pairs.sizes)
        return Continuum(np.repeat(document, tokens), np.repeat(ends, tokens), documents)

    def units(self, answers: Ints, role: int) -> Units:
        """Their units, with the answers laid end to end."""
        owner, starts, ends = self._units[role]
        place, chosen = _rows_of(owner, self.variant[answers])
        offsets = (np.cumsum(self.tokens[answers]) - self.tokens[answers])[place]
        return Units(offsets + starts[chosen], offsets + ends[chosen])


def _spans(opinions: Sequence[TokenOpinion], role: int) -> set[int]:
    return {opinion.spans[role] for opinion in opinions if opinion.spans[role]}


def _units_by_variant(variants: Sequence[Sequence[TokenOpinion]], role: int) -> Ints:
    """Three rows: each unit's variant, start and end."""
    units = [
        (variant, *stretch)
        for variant, opinions in enumerate(variants)
        if opinions
        for stretch in stretches(_spans(opinions, role))
    ]
    return np.array(units, dtype=np.int64).reshape(-1, 3).T


def _rows_of(owners: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """The rows of each wanted owner in turn: the owner's place in `wanted`, and the row. `owners` is sorted."""
    starts = np.searchsorted(owners, wanted)
    sizes = np.searchsorted(owners, wanted, side="right") - starts
    return np.repeat(np.arange(len(wanted)), sizes), ranges(starts, sizes)
