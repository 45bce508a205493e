"""Every model but `transformer`: some blocks of features, and a linear classifier on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from agreement.tables import Floats, Ints, Matrix
from learning.labels import solvers
from learning.labels.base import Classifier, Learner, Question
from learning.labels.data import Options
from learning.labels.embeddings import WordVectors
from learning.labels.features import Block, FrozenVectors, State, character_ngrams, word_ngrams
from learning.labels.preprocessing import Preprocessor
from learning.progress import Progress

FILE = "weights.npz"


class Design(NamedTuple):
    solver: solvers.Solver
    words: bool = True
    characters: bool = False
    word_vectors: bool = False
    frozen: bool = False
    tfidf: bool = True
    presence: bool = False  # without TF-IDF, an n-gram counts once in a text


DESIGNS = {
    "linear": Design(solvers.BALANCED_SVM, characters=True),
    "encoder": Design(solvers.BALANCED_SVM, characters=True, frozen=True),
    "mnb": Design(solvers.MNB, tfidf=False),
    "cnb": Design(solvers.CNB, tfidf=False),
    "lr": Design(solvers.LR),
    "svm": Design(solvers.SVM),
    "nbsvm": Design(solvers.NBSVM, tfidf=False, presence=True),
    "boe": Design(solvers.SVM, words=False, word_vectors=True),
    "bow+boe": Design(solvers.SVM, word_vectors=True),
}


def blocks_of(design: Design, options: Options) -> list[Block]:
    preprocessor = Preprocessor(options.steps, options.language)
    tfidf = design.tfidf if options.steps.tfidf is None else options.steps.tfidf
    return [
        *([word_ngrams(preprocessor, tfidf, presence=design.presence and not tfidf)] if design.words else []),
        *([character_ngrams(preprocessor, tfidf)] if design.characters else []),
        *([WordVectors(options)] if design.word_vectors else []),
        *(FrozenVectors(frozen, preprocessor, options) for frozen in options.frozen if design.frozen),
    ]


def _read(blocks: list[Block], texts: Sequence[str], progress: Progress) -> list[Any]:
    count = len(blocks)
    return [block.read(texts, progress.part(done / count, (done + 1) / count)) for done, block in enumerate(blocks)]


@dataclass
class LinearClassifier(Classifier):
    blocks: list[Block]
    states: list[State]
    weights: list[Floats]  # by question

    def table(self, read: list[Any], rows: Ints) -> Matrix:
        parts = zip(self.blocks, self.states, read, strict=True)
        return sparse.hstack([block.table(state, each, rows) for block, state, each in parts], format="csr")

    def chances_of(self, read: list[Any], rows: Ints) -> list[Floats]:
        table = self.table(read, rows)
        return [special.softmax(solvers.logits(weights, table), axis=1) for weights in self.weights]

    def chances(self, texts: Sequence[str], progress: Progress) -> list[Floats]:
        return self.chances_of(_read(self.blocks, texts, progress), np.arange(len(texts)))

    def write(self, folder: Path) -> None:
        arrays = {f"{block}.{name}": array for block, state in enumerate(self.states) for name, array in state.items()}
        arrays |= {f"weights.{question}": weights for question, weights in enumerate(self.weights)}
        np.savez(folder / FILE, allow_pickle=False, **arrays)


class LinearLearner(Learner):
    def __init__(self, name: str, options: Options, texts: Sequence[str], progress: Progress) -> None:
        super().__init__(name, options, texts, progress)
        self.design = DESIGNS[name]
        self.blocks = blocks_of(self.design, options)
        self.readings = _read(self.blocks, texts, progress)

    def train(self, rows: Ints, documents: Ints, questions: Sequence[Question], progress: Progress) -> LinearClassifier:
        fitting = 0.5 if self.design.word_vectors else 0
        parts = zip(self.blocks, self.readings, strict=True)
        states = [block.fit(read, rows, progress.part(0, fitting)) for block, read in parts]
        classifier = LinearClassifier(self.blocks, states, [])
        table, rest = classifier.table(self.readings, rows), progress.part(fitting, 1)
        for done, question in enumerate(rest.over(questions, "Training")):
            stage = rest.part(done / len(questions), (done + 1) / len(questions))
            classifier.weights.append(
                solvers.train(self.design.solver, table, question, documents, self.options.seed, stage)
            )
        return classifier

    def held_out(self, train: Ints, documents: Ints, question: Question, test: Ints, progress: Progress) -> Floats:
        return self.train(train, documents, [question], progress).chances_of(self.readings, test)[0]

    @staticmethod
    def read(name: str, options: Options, sizes: Sequence[int], folder: Path) -> Classifier:
        blocks = blocks_of(DESIGNS[name], options)
        with (folder / FILE).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            states = [
                {key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{block}.")}
                for block in range(len(blocks))
            ]
            return LinearClassifier(blocks, states, [arrays[f"weights.{question}"] for question in range(len(sizes))])
