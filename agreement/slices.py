"""Alpha in parts of the data: each part against the rest, earlier against later, and one side against another."""

from typing import NamedTuple

import numpy as np

from agreement.estimates import NO_SHARED_ITEMS, ONE_CATEGORY, Estimate
from agreement.resampling import bootstrap
from agreement.significance import FEWEST_TEXTS, UNTESTED, p_above_zero, p_alpha_differs, standard_error
from agreement.tables import Floats, Ints, Matrix, side_by_side
from agreement.terms import Terms, alphas_and_percents, count_distinct, estimate_alpha, stacked

OUTSIDE = -1


class Contrast(NamedTuple):
    alpha: Estimate
    percent: Estimate
    rest: Estimate  # the alpha of the other items
    difference: Estimate  # alpha, less that of the rest
    p: float  # that agreement is no lower here


class Shift(NamedTuple):
    period: int  # the first of the later ones
    place: int  # a class
    before: float  # its share of the answers
    after: float
    p: float


class Slices:
    """`block` puts each rating of the terms in a part, or OUTSIDE. All answers to an item are in the same part."""

    def __init__(self, terms: Terms, block: Ints, blocks: int) -> None:
        self.terms, self.blocks = terms, blocks
        block = block[terms.kept][terms.starts]
        inside = block != OUTSIDE
        self._block, self._kind = block[inside], terms.patterns.of_item[inside]
        self._entries = terms.starts[inside]
        self._row, self._text = terms.ratings.document[self._entries], terms.text[self._entries]

    def each(self) -> list[Contrast]:
        return self._contrasts(np.eye(self.blocks))

    def later(self) -> list[Contrast]:
        """The parts from the second on against the first, then those from the third on against the first two, ..."""
        return self._contrasts(np.triu(np.ones((self.blocks, self.blocks)))[1:])

    def shifts(self) -> list[Shift]:
        """How the share of each class differs between the earlier and the later parts, at each boundary."""
        terms, size = self.terms, self.terms.scale.size
        parts = np.triu(np.ones((self.blocks, self.blocks)))[1:]

        def statistic(sums: Floats) -> Floats:
            sums = sums.reshape(len(sums), self.blocks, size)
            late, whole = parts @ sums, sums.sum(axis=1, keepdims=True)
            after, before, overall = (each / each.sum(axis=2, keepdims=True) for each in (late, whole - late, whole))
            shares = np.broadcast_arrays(before, after, after - before, overall)
            return np.stack(shares, axis=1).reshape(len(sums), 4, -1)

        result = bootstrap(self._table(terms.classes), statistic)
        before, after, change, overall = (stacked(result, part) for part in range(4))
        rows = []
        for boundary, (texts, documents, other_texts) in enumerate(self._sizes(parts)):
            fewest = min(texts, other_texts)
            for place in range(size):
                cell = boundary * size + place
                p = UNTESTED
                if fewest >= FEWEST_TEXTS:
                    least = standard_error(overall[cell]) * (texts + other_texts) / np.sqrt(texts * other_texts)
                    rise = p_above_zero(change[cell], documents, least)
                    p = UNTESTED if rise == UNTESTED else 2 * min(rise, 1 - rise)
                rows.append(Shift(boundary + 1, place, float(before.point[cell]), float(after.point[cell]), p))
        return rows

    def _table(self, features: Matrix) -> Matrix:
        return self.terms.by_block(self._entries, self._block, self.blocks, self._kind, features)

    def _sizes(self, parts: Floats) -> list[tuple[int, int, int]]:
        """Each part's texts, the documents on its smaller side, and the other side's texts."""
        texts = count_distinct(self._block, self._text, self.blocks)
        present = np.zeros((self.blocks, self.terms.rows))
        present[self._block, self._row] = 1
        documents = np.minimum(*(np.count_nonzero(side @ present, axis=1) for side in (parts, 1 - parts)))
        return [
            (int(part @ texts), int(count), int((1 - part) @ texts))
            for part, count in zip(parts, documents, strict=True)
        ]

    def _contrasts(self, parts: Floats) -> list[Contrast]:
        coefficients = self.terms.coefficients

        def statistic(sums: Floats) -> Floats:
            sums = sums.reshape(len(sums), self.blocks, -1)
            alpha, percent = alphas_and_percents(coefficients, parts @ sums)
            rest, rest_percent = alphas_and_percents(coefficients, (1 - parts) @ sums)
            return np.stack([alpha, percent, rest, rest_percent, alpha - rest, rest - alpha], axis=1)

        result = bootstrap(
            self._table(coefficients.features), statistic, read=np.tile(coefficients.without_shares, self.blocks)
        )
        rows = []
        for place, (n, documents, others) in enumerate(self._sizes(parts)):
            alpha, percent, rest, rest_percent, difference, shortfall = (stacked(result, at)[place] for at in range(6))
            # Alpha is also low where one class dominates. That is no fault, unless more answers differ too.
            is_worse = percent.point < rest_percent.point
            own = estimate_alpha(alpha, float(percent.point), n)
            rows.append(
                Contrast(
                    own,
                    estimate_alpha(percent, float(percent.point), n),
                    estimate_alpha(rest, float(rest_percent.point), others),
                    difference.estimate(n, reason=own.reason or (ONE_CATEGORY if others else NO_SHARED_ITEMS)),
                    p_alpha_differs(shortfall, self.terms, min(n, others), documents) if is_worse else UNTESTED,
                )
            )
        return rows


def compare_alphas(first: Terms, second: Terms) -> tuple[Estimate, Estimate, Estimate]:
    """Each side's alpha, and the first less the second, with the documents resampled together."""
    if not first.n or not second.n:
        nothing = Estimate.undefined(NO_SHARED_ITEMS)
        return nothing, nothing, nothing
    rows = np.arange(max(first.rows, second.rows))
    tables = [terms.patterns.by_document(rows) @ terms.coefficients.features for terms in (first, second)]

    def statistic(sums: Floats) -> Floats:
        one, other = np.split(sums, [tables[0].shape[1]], axis=1)
        alphas = first.coefficients.alpha(one), second.coefficients.alpha(other)
        return np.column_stack([*alphas, alphas[0] - alphas[1]])

    result = bootstrap(side_by_side(tables), statistic)
    return (
        result[0].estimate(first.n, reason=ONE_CATEGORY, unanimous=first.coefficients.unanimous),
        result[1].estimate(second.n, reason=ONE_CATEGORY, unanimous=second.coefficients.unanimous),
        result[2].estimate(min(first.n, second.n), reason=ONE_CATEGORY),
    )
