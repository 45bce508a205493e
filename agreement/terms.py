"""Alpha's counts for each item, so that parts of the data can be added, taken away and resampled together."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from agreement.coefficients import Coefficients
from agreement.estimates import NO_SHARED_ITEMS, ONE_CATEGORY, TOLERANCE, Estimate
from agreement.ratings import Patterns, Ratings, Scale, distinct, ranges, runs
from agreement.resampling import BUNDLES, SEED, Resampled, bootstrap
from agreement.tables import Floats, Ints, Matrix, tally


def resampling_rows(document: Ints) -> Ints:
    """Numbers the documents from 0. Many are dealt into bundles here, once for all the bootstraps that follow."""
    documents = distinct(document)
    places = np.searchsorted(documents, document)
    return np.random.default_rng(SEED).permutation(len(documents))[places] % BUNDLES


def count_distinct(block: Ints, key: Ints, blocks: int) -> Ints:
    """The number of different keys in each block."""
    return np.bincount(distinct(key * blocks + block) % blocks, minlength=blocks)


def estimate_alpha(alpha: Resampled, percent: float, n: int) -> Estimate:
    return alpha.estimate(n, reason=ONE_CATEGORY if n else NO_SHARED_ITEMS, unanimous=percent > 1 - TOLERANCE)


class Terms:
    """The items with two answers or more. Those with the same classes, whoever gave them, are of one *kind*.

    The ratings' documents are `resampling_rows`. `text` says what each answer is about, where the items are parts
    of texts, such as tokens: a figure's `n` counts texts.
    """

    def __init__(self, ratings: Ratings, scale: Scale, text: Ints | None = None) -> None:
        _, sizes = runs(ratings.item)
        self.kept = np.repeat(sizes > 1, sizes)
        self.ratings = ratings = replace(ratings, code=scale.class_of[ratings.code])[self.kept]
        self.text = ratings.item if text is None else text[self.kept]
        self.scale = replace(scale, class_of=np.arange(scale.size))
        self.starts, self.sizes = runs(ratings.item)
        self.rows = int(ratings.document.max(initial=0)) + 1
        self.n, self.documents = len(distinct(self.text)), len(distinct(ratings.document))

    @cached_property
    def patterns(self) -> Patterns:
        return Patterns(replace(self.ratings, rater=np.zeros_like(self.ratings.rater)))

    @cached_property
    def counts(self) -> Matrix:
        """How often each row holds each kind."""
        return self.patterns.by_document(np.arange(self.rows))

    @cached_property
    def classes(self) -> Matrix:
        """The answers of each class in each kind."""
        patterns = self.patterns
        shape = (patterns.count, self.scale.size)
        return sparse.csr_array(tally(patterns.pattern, patterns.code, shape))

    @cached_property
    def minority(self) -> float:
        """The share of the answers outside the commonest class. Alpha rests on these."""
        answers = self.coefficients.class_counts()
        return float(1 - answers.max() / answers.sum())

    @cached_property
    def coefficients(self) -> Coefficients:
        return Coefficients(self.patterns, self.scale)

    @cached_property
    def alpha(self) -> Resampled:
        return bootstrap(
            self.counts @ self.coefficients.features, self.coefficients.alpha, read=self.coefficients.without_shares
        )

    def by_block(self, entries: Ints, block: Ints, blocks: int, kind: Ints, features: Matrix) -> Matrix:
        """The sum of some ratings' features in each row, with the blocks side by side."""
        features, rows, weight = (
            sparse.csr_array(features),
            self.ratings.document[entries],
            self.ratings.weight[entries],
        )
        shape = (self.rows * blocks, features.shape[0])
        sums = sparse.csr_array((weight.astype(np.float64), (rows * blocks + block, kind)), shape=shape) @ features
        return sums.reshape(self.rows, blocks * features.shape[1])


def alphas_and_percents(coefficients: Coefficients, sums: Floats) -> tuple[Floats, Floats]:
    """`sums` is resamples × blocks × features, and each result resamples × blocks."""
    alphas = coefficients.alpha(sums.reshape(-1, sums.shape[2])).reshape(sums.shape[:2])
    return alphas, sums[:, :, 1] / sums[:, :, 0]


def stacked(resampled: Resampled, part: int) -> Resampled:
    """One part of a statistic whose values are resamples × parts × blocks."""
    return Resampled(resampled.point[part], resampled.draws[:, part], resampled.documents)


class AnswerTerms:
    """What each answer means to alpha. A *cell* is a class within a kind: all answers in a cell mean the same."""

    def __init__(self, terms: Terms) -> None:
        patterns, size = terms.patterns, terms.scale.size
        cells, example = np.unique(patterns.pattern * size + patterns.code, return_index=True)
        kind, self.own = np.divmod(cells, size)
        self.cell = np.searchsorted(cells, np.repeat(patterns.of_item, terms.sizes) * size + terms.ratings.code)
        sizes = patterns.sizes[kind]
        # Each cell's other answers.
        others = ranges((np.cumsum(patterns.sizes) - patterns.sizes)[kind], sizes)
        others = others[others != np.repeat(example, sizes)]
        owner = np.repeat(np.arange(len(cells)), sizes - 1)
        pairs, pair = np.unique(self.own[owner] * size + patterns.code[others], return_inverse=True)
        # One layout of features serves the kinds, the kinds less an answer, and pairs of answers.
        remains = np.flatnonzero(sizes > 2)
        lengths = np.concatenate([patterns.sizes, sizes[remains] - 1, np.full(len(pairs), 2)])
        code = np.concatenate(
            [patterns.code, patterns.code[others[sizes[owner] > 2]], np.column_stack(np.divmod(pairs, size)).ravel()]
        )
        item = np.repeat(np.arange(len(lengths)), lengths)
        together = Patterns(Ratings(item, item, np.zeros_like(item), code))
        self.coefficients = Coefficients(together, terms.scale)
        features = sparse.csr_array(self.coefficients.features)[together.of_item]
        first_pair, shape = patterns.count + len(remains), (len(cells), len(lengths))
        self.whole = features[: patterns.count]
        less = sparse.csr_array((np.ones(len(remains)), (remains, np.arange(patterns.count, first_pair))), shape=shape)
        # By cell: the change when the answer is taken away, and its pairs with the others, which weigh 1 together.
        self.removal = less @ features - features[kind]
        self.paired = sparse.csr_array((1 / (sizes[owner] - 1), (owner, first_pair + pair)), shape=shape) @ features
