"""Blocks of features. A block reads texts without learning from them, and learns its state from training rows only."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from agreement.tables import Floats, Ints, Matrix
from learning.errors import LearningError
from learning.labels.base import CHUNK
from learning.labels.data import Frozen, Options
from learning.labels.preprocessing import Preprocessor
from learning.progress import Progress

State = dict[str, Any]  # arrays
HASHES = 2**31 - 1
CHARACTER_NGRAMS = (2, 5)


class Block(ABC):
    @abstractmethod
    def read(self, texts: Sequence[str], progress: Progress) -> Any: ...

    @abstractmethod
    def fit(self, read: Any, rows: Ints, progress: Progress) -> State: ...

    @abstractmethod
    def table(self, state: State, read: Any, rows: Ints) -> Matrix: ...


class Counts(NamedTuple):
    hashes: Ints  # of each column's n-gram, sorted
    table: Matrix


class Ngrams(Block):
    """Counts, or sublinear TF-IDF at unit length. N-grams go by a 31-bit hash, so a model stores no text."""

    def __init__(self, analyser: Callable[[str], list[str]], tfidf: bool, presence: bool = False) -> None:
        self.hasher = HashingVectorizer(
            analyzer=analyser, n_features=HASHES, alternate_sign=False, norm=None, binary=presence
        )
        self.tfidf = tfidf

    def read(self, texts: Sequence[str], progress: Progress) -> Counts:
        starts = progress.over(range(0, len(texts), CHUNK), "Reading the texts")
        table = sparse.vstack([self.hasher.transform(texts[start : start + CHUNK]) for start in starts], format="csr")
        hashes, columns = np.unique(table.indices, return_inverse=True)
        values = 1 + np.log(table.data) if self.tfidf else table.data
        return Counts(hashes, sparse.csr_matrix((values, columns, table.indptr), shape=(len(texts), len(hashes))))

    def fit(self, read: Counts, rows: Ints, progress: Progress) -> State:
        frequency = np.bincount(read.table[rows].indices, minlength=len(read.hashes))
        seen = frequency > 0
        if not seen.any():
            raise LearningError("The texts to train on hold no words.")
        rarity = 1 + np.log((1 + len(rows)) / (1 + frequency[seen]))
        return {"hashes": read.hashes[seen], "rarity": rarity if self.tfidf else np.ones_like(rarity)}

    def table(self, state: State, read: Counts, rows: Ints) -> Matrix:
        hashes, counts = state["hashes"], read.table[rows]
        column = np.minimum(np.searchsorted(hashes, read.hashes), len(hashes) - 1)
        weight = np.where(hashes[column] == read.hashes, state["rarity"][column], 0)
        cells = (counts.data * weight[counts.indices], column[counts.indices], counts.indptr)
        table = sparse.csr_matrix(cells, shape=(len(rows), len(hashes)))
        table.eliminate_zeros()
        return normalize(table, copy=False) if self.tfidf else table


def word_ngrams(preprocessor: Preprocessor, tfidf: bool, presence: bool = False) -> Ngrams:
    def analyse(text: str) -> list[str]:
        words, lengths = preprocessor.words(text), range(1, preprocessor.steps.ngrams + 1)
        return [" ".join(words[start : start + size]) for size in lengths for start in range(len(words) - size + 1)]

    return Ngrams(analyse, tfidf, presence)


def character_ngrams(preprocessor: Preprocessor, tfidf: bool) -> Ngrams:
    cutter = HashingVectorizer(analyzer="char_wb", ngram_range=CHARACTER_NGRAMS, preprocessor=preprocessor.characters)
    return Ngrams(cutter.build_analyzer(), tfidf)


def scaling(vectors: Floats) -> State:
    spread = vectors.std(axis=0)
    return {"mean": vectors.mean(axis=0), "spread": np.where(spread > 1e-6, spread, 1)}


def scaled(state: State, vectors: Floats) -> Matrix:
    """Standardised, and then at unit length, so that the block weighs as much as one of TF-IDF."""
    return sparse.csr_matrix(normalize((vectors - state["mean"]) / state["spread"]))


class FrozenVectors(Block):
    def __init__(self, frozen: Frozen, preprocessor: Preprocessor, options: Options) -> None:
        self.frozen, self.preprocessor, self.cache = frozen, preprocessor, options.cache

    @cached_property
    def encoder(self) -> Any:
        from learning.encoders import Encoder

        encoder = Encoder(self.frozen.name, self.cache)
        if not -encoder.depth - 1 <= self.frozen.layer <= encoder.depth:
            raise LearningError(f'"{self.frozen.name}" has no layer {self.frozen.layer}. Use 0 to {encoder.depth}.')
        return encoder

    def read(self, texts: Sequence[str], progress: Progress) -> Floats:
        vectors = self.encoder.mean_vectors(list(map(self.preprocessor.latin, texts)), self.frozen.layer, progress)
        # Only the training texts, which are read first, are worth the disk.
        self.encoder.cache = None
        return vectors.numpy()

    def fit(self, read: Floats, rows: Ints, progress: Progress) -> State:
        return scaling(read[rows])

    def table(self, state: State, read: Floats, rows: Ints) -> Matrix:
        return scaled(state, read[rows])
