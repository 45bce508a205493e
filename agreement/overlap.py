"""What two annotators' spans and opinions in one sentence have in common, as counts that can be summed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from agreement.alignment import TokenOpinion, TokenSet
from agreement.tables import Floats


class Credit(NamedTuple):
    """What each side earned, and the most that it could have."""

    first_earned: float
    first_total: float
    second_earned: float
    second_total: float


NOTHING = Credit(0, 0, 0, 0)


def f1(sums: Floats) -> Floats:
    """From rows of summed `Credit`. It is 0 where only one side marked anything, and NaN where neither did."""
    first, second = (sums[:, side] / np.where(sums[:, side + 1] > 0, sums[:, side + 1], 1) for side in (0, 2))
    mean = 2 * first * second / np.where(first + second > 0, first + second, 1)
    return np.where(sums[:, 1] + sums[:, 3] > 0, mean, np.nan)


def both_ways(credits: Floats) -> Floats:
    """Rows of `Credit` with each pair counted in both directions, as no annotator is first in a pool of pairs."""
    return credits + credits[..., [2, 3, 0, 1]]


def pooled_token_kappa(sums: Floats) -> Floats:
    """Cohen's kappa from summed proportional `Credit`, counted both ways, with the tokens compared as a last column."""
    shared, inside, tokens = sums[:, 0], sums[:, 1], sums[:, 4]
    expected = inside * (1 - inside / tokens)
    return 1 - (inside - shared) / np.where(expected > 0, expected, np.nan)


def union(spans: Iterable[TokenSet]) -> TokenSet:
    return reduce(or_, spans, 0)


def span_credits(first: set[TokenSet], second: set[TokenSet]) -> tuple[Credit, Credit, Credit]:
    """Binary, proportional and exact overlap of one role's spans."""
    if not first and not second:
        return NOTHING, NOTHING, NOTHING
    mine, theirs = union(first), union(second)
    shared, equal = (mine & theirs).bit_count(), len(first & second)
    touching = [sum(1 for span in spans if span & others) for spans, others in ((first, theirs), (second, mine))]
    return (
        Credit(touching[0], len(first), touching[1], len(second)),
        Credit(shared, mine.bit_count(), shared, theirs.bit_count()),
        Credit(equal, len(first), equal, len(second)),
    )


def graph_credit(first: Sequence[TokenOpinion], second: Sequence[TokenOpinion], *, decisive: int) -> Credit:
    """The sentiment graph overlap of SemEval-2022 task 10. The first `decisive` values stand for the polarity."""
    return Credit(
        sum(_earnings(opinion, second, decisive) for opinion in first),
        len(first),
        sum(_earnings(opinion, first, decisive) for opinion in second),
        len(second),
    )


def _earnings(opinion: TokenOpinion, others: Sequence[TokenOpinion], decisive: int) -> float:
    if opinion in others:
        return 1
    best, confirmed = 0.0, False
    for other in others:
        shares = [
            (mine & theirs).bit_count() / mine.bit_count() if mine else float(not theirs)
            for mine, theirs in zip(opinion.spans, other.spans, strict=True)
        ]
        if all(shares):
            best = max(best, sum(shares) / len(shares))
            confirmed |= opinion.values[:decisive] == other.values[:decisive]
    return best if confirmed else 0


def stretches(spans: Iterable[TokenSet]) -> Iterator[tuple[int, int]]:
    """Spans as unitizing needs them: [start, end) of each fragment, overlapping ones merged, neighbours kept apart."""
    inside = joined_to_next = 0
    for span in spans:
        inside |= span
        joined_to_next |= span & span >> 1
    firsts, lasts = inside & ~(joined_to_next << 1), inside & ~joined_to_next
    while firsts:
        yield (firsts & -firsts).bit_length() - 1, (lasts & -lasts).bit_length()
        firsts &= firsts - 1
        lasts &= lasts - 1
