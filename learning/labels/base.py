"""What every label model does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agreement.tables import Floats, Ints
from learning.labels.data import Options, Prediction, Task
from learning.progress import SILENT, Progress

CHUNK = 2_000


class Question(NamedTuple):
    size: int  # its number of classes
    answers: Ints  # the class of each training text
    marked: bool = False  # it asks for a mark, so what counts is the F1 of class 1


class Classifier(ABC):
    """Answers some questions. Chances come by question, as texts × classes."""

    @abstractmethod
    def chances(self, texts: Sequence[str], progress: Progress) -> list[Floats]: ...

    @abstractmethod
    def write(self, folder: Path) -> None: ...


class Learner(ABC):
    """Reads the texts once, learning nothing from them, and then trains on any of their rows."""

    def __init__(self, name: str, options: Options, texts: Sequence[str], progress: Progress) -> None:
        self.name, self.options, self.texts = name, options, texts

    @abstractmethod
    def train(self, rows: Ints, documents: Ints, questions: Sequence[Question], progress: Progress) -> Classifier:
        """`documents` and each question's answers go with `rows`."""

    def held_out(self, train: Ints, documents: Ints, question: Question, test: Ints, progress: Progress) -> Floats:
        classifier = self.train(train, documents, [question], progress.part(0, 0.97))
        return classifier.chances([self.texts[row] for row in test], progress.part(0.97, 1))[0]

    @staticmethod
    @abstractmethod
    def read(name: str, options: Options, sizes: Sequence[int], folder: Path) -> Classifier: ...


@dataclass(frozen=True)
class Model:
    name: str
    task: Task
    options: Options
    classifier: Classifier  # of the task's parts

    def predict(self, texts: Sequence[str], progress: Progress = SILENT) -> list[Prediction]:
        predictions = []
        for first in range(0, len(texts), CHUNK):
            progress(first / len(texts), "Predicting")
            chunk = texts[first : first + CHUNK]
            part = progress.part(first / len(texts), (first + len(chunk)) / len(texts))
            predictions += whole_answers(self.task, self.classifier.chances(chunk, part))
        return predictions


def whole_answers(task: Task, chances: Sequence[Floats]) -> list[Prediction]:
    """From the chances of the task's parts. An answer is as uncertain as the closest of its choices."""
    labels, uncertainty = np.full(len(chances[0]), "", dtype=object), np.zeros(len(chances[0]))
    if task.labels:
        labels, uncertainty = np.array(task.labels, dtype=object)[chances[0].argmax(axis=1)], _closeness(chances[0])
    marks: list[list[str]] = [[] for _ in labels]
    for mark, table in zip(task.marks, chances[bool(task.labels) :], strict=True):
        allowed = np.array([not mark.on or label in mark.on for label in labels])
        uncertainty = np.maximum(uncertainty, allowed * _closeness(table))
        for row in np.flatnonzero(allowed & (table.argmax(axis=1) == 1)):
            marks[row].append(mark.name)
    return list(map(Prediction, labels, map(tuple, marks), uncertainty.tolist(), strict=True))


def _closeness(chances: Floats) -> Floats:
    ranked = np.sort(chances, axis=1)
    return 1 - ranked[:, -1] + (ranked[:, -2] if ranked.shape[1] > 1 else 0)
