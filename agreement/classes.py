"""Agreement on each class, and what alpha would be if two classes were one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from agreement.coefficients import Coefficients
from agreement.estimates import ONE_CATEGORY, TOLERANCE, Estimate
from agreement.ratings import Scale
from agreement.resampling import Measure, Resampled, bootstrap_together
from agreement.significance import FEWEST_IN_MINORITY, FEWEST_TEXTS, UNTESTED, p_above_zero
from agreement.tables import Floats
from agreement.terms import Terms

# Only the commonest confusions can be the costliest.
MERGERS_TRIED = 30
# Two classes stand out where they take this many times the share of disagreement that stray errors would give them.
STANDS_OUT = 1.25


class ClassAgreement(NamedTuple):
    place: int
    answers: int
    alpha: Estimate  # of this class against all the others
    echoed: Estimate  # how often another answer to the item has the class too


class Merger(NamedTuple):
    first: int
    second: int
    pairs: int  # of answers, one in each class
    share: float  # of all disagreement
    alpha: Estimate
    gain: Estimate
    p: float  # that the two are confused no more than any others


def agreement_by_class(terms: Terms) -> list[ClassAgreement]:
    """For the classes in use."""
    used, patterns = terms.coefficients.used.tolist(), terms.patterns

    def measures() -> Iterator[Measure]:
        for place in used:
            count = terms.classes[:, [place]].toarray().ravel()
            alone = replace(Scale.plain(2), class_of=(terms.scale.class_of == place).astype(int))
            yield Coefficients(patterns, alone).alpha_measure()
            echoes = np.column_stack([count * (count - 1) / (patterns.sizes - 1), count])
            yield Measure(lambda sums: sums[:, 0] / sums[:, 1], echoes)

    results, counts = bootstrap_together(terms.counts, measures()), terms.coefficients.class_counts()
    rows = []
    for place, alpha, echoed in zip(used, results[::2], results[1::2], strict=True):
        unanimous = bool(echoed.point > 1 - TOLERANCE)
        answers = int(counts[place])
        rows.append(
            ClassAgreement(
                place,
                answers,
                alpha.estimate(terms.n, reason=ONE_CATEGORY, unanimous=unanimous),
                echoed.estimate(answers, unanimous=unanimous),
            )
        )
    return rows


def mergers(terms: Terms) -> list[Merger]:
    """The costliest confusion first. On an ordered scale, only neighbours can be merged."""
    patterns, used = terms.patterns, terms.coefficients.used
    if len(used) < 3:
        return []
    pairs = sparse.triu(terms.classes.T @ terms.classes.multiply(patterns.frequency[:, np.newaxis]), k=1, format="coo")
    tried = [
        (int(pairs.row[cell]), int(pairs.col[cell]), int(pairs.data[cell]))
        for cell in np.argsort(-pairs.data, kind="stable")
        if terms.scale.level == "nominal" or pairs.col[cell] - pairs.row[cell] == 1
    ][:MERGERS_TRIED]
    measures = [terms.coefficients.alpha_measure()]
    for first, second, _ in tried:
        merged = Coefficients(patterns, _merged(terms.scale, first, second))
        measures += [merged.alpha_measure(), _prominence(terms, first, second)]
    before, *results = bootstrap_together(terms.counts, measures)
    rows = []
    for (first, second, count), after, prominence in zip(tried, results[::2], results[1::2], strict=True):
        gain = Resampled(after.point - before.point, after.draws - before.draws, after.documents)
        share, excess = float(prominence.point[0]), prominence[1]
        # Errors may follow how common each class is, or fall evenly on the others. A true confusion beats both.
        p = max(p_above_zero(gain, terms.documents), p_above_zero(excess, terms.documents))
        is_thin = terms.n < FEWEST_TEXTS or share * _disagreement(terms) @ patterns.frequency < FEWEST_IN_MINORITY
        alpha = after.estimate(terms.n, reason=ONE_CATEGORY, unanimous=share > 1 - TOLERANCE)
        rows.append(Merger(first, second, count, share, alpha, gain.estimate(terms.n), UNTESTED if is_thin else p))
    return sorted(rows, key=lambda row: -(row.gain.value or 0))


def _merged(scale: Scale, first: int, second: int) -> Scale:
    class_of, values = scale.class_of.copy(), scale.values.copy()
    class_of[second], values[first] = first, (values[first] + values[second]) / 2
    return Scale(class_of, values, scale.level)


def _disagreement(terms: Terms) -> Floats:
    """By kind: the pairs that differ, weighed as alpha weighs them."""
    sizes = terms.patterns.sizes
    return np.asarray((sizes**2 - terms.classes.power(2).sum(axis=1)) / (2 * (sizes - 1)))


def _prominence(terms: Terms, first: int, second: int) -> Measure:
    """The two classes' share of the disagreement, and its excess over that of evenly spread errors."""
    sizes, alternatives = terms.patterns.sizes, len(terms.coefficients.used) - 1
    one, other = terms.classes[:, [first, second]].toarray().T

    def statistic(sums: Floats) -> Floats:
        share = sums[:, 0] / sums[:, 1]
        return np.column_stack([share, share - STANDS_OUT * sums[:, 2] / sums[:, 3] / alternatives])

    return Measure(statistic, np.column_stack([one * other / (sizes - 1), _disagreement(terms), one + other, sizes]))
