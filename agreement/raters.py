"""Each rater against the rest: alpha without them, their agreement with the others, and their use of the classes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from agreement.estimates import ONE_CATEGORY, Estimate
from agreement.ratings import distinct
from agreement.resampling import bootstrap
from agreement.significance import FEWEST_TEXTS, UNTESTED, p_above_zero, p_alpha_differs
from agreement.tables import Floats, Ints, side_by_side, tally
from agreement.terms import AnswerTerms, Terms, alphas_and_percents, count_distinct, estimate_alpha, stacked

# Raters are resampled in batches of about this many counts, which bounds the memory.
BATCH_COLUMNS = 1_500


class Usage(NamedTuple):
    place: int  # a class
    own: float  # its share of the rater's answers
    others: float  # and of the others' answers to the same items
    p: float  # that the rater uses it no more than they do


class Standing(NamedTuple):
    rater: int
    with_rest: Estimate  # alpha over the pairs of their answer and another's
    percent: Estimate  # likewise
    without: Estimate  # everybody else's alpha
    difference: Estimate  # with the rest, less without
    p: float  # that they agree with the rest no less than the rest do
    usage: list[Usage]


def standings(terms: Terms, raters: Ints | None = None) -> list[Standing]:
    """For these raters, who are sorted, or for all who share an item."""
    raters = distinct(terms.ratings.rater) if raters is None else raters
    answers = AnswerTerms(terms)
    step = max(1, BATCH_COLUMNS // (3 * answers.whole.shape[1]))
    return [
        row for start in range(0, len(raters), step) for row in _batch(terms, answers, raters[start : start + step])
    ]


def _batch(terms: Terms, answers: AnswerTerms, raters: Ints) -> Iterator[Standing]:
    coefficients, count = answers.coefficients, len(raters)
    width, used = answers.whole.shape[1], coefficients.used
    mine = np.flatnonzero(np.isin(terms.ratings.rater, raters))
    block, row = np.searchsorted(raters, terms.ratings.rater[mine]), terms.ratings.document[mine]
    cells = len(answers.own)
    own = sparse.csr_array(tally(np.arange(cells), np.searchsorted(used, answers.own), (cells, len(used))))
    features = side_by_side([answers.removal, answers.paired, own])
    table = side_by_side(
        [terms.counts @ answers.whole, terms.by_block(mine, block, count, answers.cell[mine], features)]
    )

    def statistic(sums: Floats) -> Floats:
        removal, paired, given = np.split(sums[:, width:].reshape(len(sums), count, -1), [width, 2 * width], axis=2)
        without, rest_percent = alphas_and_percents(coefficients, sums[:, np.newaxis, :width] + removal)
        with_rest, percent = alphas_and_percents(coefficients, paired)
        # A pair's answers by class are the rater's own and the other's.
        shares = given / paired[:, :, :1]
        excess = 2 * shares - paired[:, :, 2 : 2 + len(used)] / paired[:, :, :1]
        main = [with_rest, percent, without, rest_percent, with_rest - without, without - with_rest]
        return np.concatenate([np.stack(main, axis=1), shares.transpose(0, 2, 1), excess.transpose(0, 2, 1)], axis=1)

    read = coefficients.without_shares
    own_read = np.concatenate([read, read, np.ones(len(used), dtype=bool)])
    result = bootstrap(table, statistic, read=np.concatenate([read, np.tile(own_read, count)]))
    texts, documents = (count_distinct(block, key, count) for key in (terms.text[mine], row))
    items = np.bincount(block, terms.ratings.weight[mine], count)
    lost = _texts_lost(terms, raters)
    for place, rater in enumerate(raters.tolist()):
        with_rest, percent, without, rest_percent, difference, shortfall = (
            stacked(result, at)[place] for at in range(6)
        )
        n, remaining = int(texts[place]), terms.n - int(lost[place])
        usage = []
        for column, given in enumerate(used.tolist()):
            share, excess = (stacked(result, 6 + column + offset)[place] for offset in (0, len(used)))
            # McNemar's error, were all the differences in one direction.
            least = float(np.sqrt(abs(excess.point) / max(int(items[place]), 1)))
            p = p_above_zero(excess, int(documents[place]), least) if n >= FEWEST_TEXTS else UNTESTED
            usage.append(Usage(given, float(share.point), float(share.point - excess.point), p))
        rest = estimate_alpha(without, float(rest_percent.point), remaining)
        yield Standing(
            rater,
            estimate_alpha(with_rest, float(percent.point), n),
            estimate_alpha(percent, float(percent.point), n),
            rest,
            difference.estimate(n, reason=rest.reason or ONE_CATEGORY),
            p_alpha_differs(shortfall, terms, min(n, remaining), int(documents[place]), paired=True),
            usage,
        )


def _texts_lost(terms: Terms, raters: Ints) -> Ints:
    """For each rater, the texts that would have no two answers without them."""
    texts, text = np.unique(terms.text, return_inverse=True)
    span = int(terms.ratings.rater.max()) + 1
    text, rater = np.divmod(distinct(text * span + terms.ratings.rater), span)
    return np.bincount(rater[np.bincount(text, minlength=len(texts))[text] == 2], minlength=span)[raters]


def partners_are_known(terms: Terms, rater: int) -> bool:
    """Whether most of their partners also share items with others. If not, the fault may as well be the partner's."""
    ratings = terms.ratings
    theirs = np.repeat(np.logical_or.reduceat(ratings.rater == rater, terms.starts), terms.sizes)
    elsewhere = ~theirs | (np.repeat(terms.sizes, terms.sizes) > 2)
    compared = np.bincount(ratings.rater, elsewhere * ratings.weight) >= FEWEST_TEXTS
    partners = ratings[theirs & (ratings.rater != rater)]
    return bool(np.average(compared[partners.rater], weights=partners.weight) > 0.5)
