"""The mean of a text's word vectors: from a file, or skip-grams trained on given text or on the training rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from agreement.tables import Floats, Ints, Matrix
from learning.errors import LearningError
from learning.labels.data import Options
from learning.labels.features import Block, State, scaled, scaling
from learning.labels.preprocessing import Preprocessor
from learning.progress import Progress
from learning.vectors import MAX_WORDS, read_vectors

DIMENSIONS = 100
WINDOW = 10
MIN_COUNT = 2
# Little text needs more passes: as many as it takes to see about this many words, within the bounds.
WORDS_TO_SEE = 1_000_000
MIN_EPOCHS, MAX_EPOCHS = 5, 20


class WordVectors(Block):
    def __init__(self, options: Options) -> None:
        self.options = options
        # A file holds whole words, and none of them is marked as negated.
        steps = replace(options.steps, negation=0, forms="word" if options.vectors else options.steps.forms)
        self.words = Preprocessor(steps, options.language).words
        self.given: State | None = None
        self.indexed: tuple[Any, dict[str, int]] = (None, {})

    def read(self, texts: Sequence[str], progress: Progress) -> list[list[str]]:
        return [self.words(text) for text in progress.over(texts, "Reading the texts")]

    def fit(self, read: list[list[str]], rows: Ints, progress: Progress) -> State:
        if self.options.vectors:
            state = self.given = self.given or _state(read_vectors(self.options.vectors))
        elif self.options.vector_text:
            state = self.given = self.given or self._skip_grams(_Lines(self.options.vector_text, self), progress)
        else:
            state = self._skip_grams([read[row] for row in rows], progress)
        means = self._means(state, read, rows)
        if not means.any():
            raise LearningError("No word of the training texts has a vector. Give vectors or text in their language.")
        return state | scaling(means)

    def table(self, state: State, read: list[list[str]], rows: Ints) -> Matrix:
        return scaled(state, self._means(state, read, rows))

    def _means(self, state: State, read: list[list[str]], rows: Ints) -> Floats:
        if self.indexed[0] is not state["words"]:
            words = state["words"].tobytes().decode().split("\n")
            self.indexed = state["words"], {word: place for place, word in enumerate(words)}
        places, means = self.indexed[1], np.zeros((len(rows), state["vectors"].shape[1]))
        for mean, row in zip(means, rows, strict=True):
            if known := [places[word] for word in read[row] if word in places]:
                mean[:] = state["vectors"][known].mean(axis=0)
        return means

    def _skip_grams(self, texts: Iterable[list[str]], progress: Progress) -> State:
        from gensim.models import Word2Vec

        # One worker, as more would make the vectors differ from run to run.
        model = Word2Vec(
            vector_size=DIMENSIONS,
            window=WINDOW,
            min_count=MIN_COUNT,
            max_final_vocab=MAX_WORDS,
            sg=1,
            workers=1,
            seed=self.options.seed,
        )
        model.build_vocab(texts)
        if not len(model.wv):
            raise LearningError("There is too little text to train word vectors on. Give more, or a file of vectors.")
        epochs = min(max(WORDS_TO_SEE // model.corpus_total_words, MIN_EPOCHS), MAX_EPOCHS)
        rates = np.linspace(model.alpha, model.min_alpha, epochs + 1)
        for epoch in progress.over(range(epochs), "Training word vectors"):
            model.train(
                texts, total_examples=model.corpus_count, epochs=1, start_alpha=rates[epoch], end_alpha=rates[epoch + 1]
            )
        return _state(model.wv)


class _Lines:
    """A file that can be read again and again, without being held in memory."""

    def __init__(self, path: Path, block: WordVectors) -> None:
        self.path, self.words = path, block.words

    def __iter__(self) -> Iterator[list[str]]:
        try:
            with self.path.open(encoding="utf-8-sig") as lines:
                yield from map(self.words, lines)
        except OSError as error:
            raise LearningError(
                f"{self.path}: the text to train vectors on cannot be read ({error.strerror})."
            ) from None
        except UnicodeError:
            raise LearningError(f"{self.path.name} is not UTF-8 text. Save it as that, with a text a line.") from None


def _state(vectors: Any) -> State:
    words = "\n".join(str(word).replace("\n", "") for word in vectors.index_to_key)
    return {"words": np.frombuffer(words.encode(), dtype=np.uint8), "vectors": vectors.vectors}
