"""Generated texts and answers of any size, in the shapes that a project may have."""

import csv
import random
import string
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from annotation.schemes import Scheme, parse_scheme, scheme_source
from annotation.schemes.values import value_of

PRESETS = {"labels": "senticomments", "opinions": "norec-fine"}
REVIEW_SENTENCES = 25
DISTINCT_SENTENCES = 20_000
AGREEING = 0.85


@dataclass(frozen=True)
class Shape:
    people: int = 2
    overlap: int = 2
    labels: int = 0  # in place of the preset's
    sentences: int = 0  # a document, in place of the scheme's usual number
    untouched: float = 0.1  # further texts that nobody has answered, as a share of the others
    alone: float = 0  # the share of documents that only the first annotator has answered


SHAPES = {
    "plain": Shape(),
    "crowd": Shape(people=500, overlap=3),
    "many-labels": Shape(labels=200),
    "long-documents": Shape(sentences=2_000),
    "nearly-done": Shape(untouched=0.01),
    "late-joiner": Shape(untouched=0.01, alone=0.9),
}


class Corpus:
    def __init__(self, kind: str, shape: Shape) -> None:
        self.shape, self.chance = shape, random.Random(1)
        self.scheme_source = _with_labels(scheme_source(PRESETS[kind]), shape.labels)
        self.scheme: Scheme = parse_scheme(self.scheme_source)
        self.sentences = shape.sentences or (REVIEW_SENTENCES if self.scheme.opinions else 1)
        self.people = [f"annotator{number}" for number in range(1, shape.people + 1)]
        self._values = [value_of(self.scheme, code) for code in self.scheme.codes]

    def write(self, path: Path, *, size: int, first_id: int = 0, answered: bool = True) -> Path:
        with path.open("wb") as file:
            lines = self._lines(range(first_id, first_id + size), answered)
            file.writelines(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines)
        return path

    def _lines(self, numbers: range, answered: bool) -> Iterator[dict[str, Any]]:
        # Drawing each sentence anew would take longer than importing it. Its number makes each text unique.
        drawn = [(text, self._answers(text)) for text in texts(min(len(numbers), DISTINCT_SENTENCES))]
        for start in numbers[:: self.sentences]:
            people = self._people() if answered else []
            shared = {
                "document": str(start),
                "split": self.chance.choice(["train"] * 8 + ["dev", "test"]),
                "metadata": {"genre": self.chance.choice(["film", "book", "game"])},
            }
            for number in range(start, min(start + self.sentences, numbers.stop)):
                text, values = self.chance.choice(drawn)
                answers = [{"annotator": name, **value} for name, value in zip(people, values, strict=False)]
                yield {"id": str(number), "text": f"{text} {number}", **shared, "answers": answers}

    def _people(self) -> list[str]:
        if self.chance.random() < self.shape.alone:
            return self.people[:1]
        if self.shape.overlap == self.shape.people:
            return self.people
        return self.chance.sample(self.people, self.shape.overlap)

    def _answers(self, text: str) -> list[dict[str, Any]]:
        """Each gives the usual answer, or now and then another."""
        usual = self._value(text)
        values = [usual if self.chance.random() < AGREEING else self._value(text) for _ in range(self.shape.overlap)]
        return [{**value, "seconds": round(self.chance.lognormvariate(2.5, 0.8), 1)} for value in values]

    def _value(self, text: str) -> dict[str, Any]:
        if not (opinions := self.scheme.opinions):
            return dict(self.chance.choice(self._values))
        starts = [0, *(place + 1 for place, character in enumerate(text) if character == " "), len(text) + 1]

        def span() -> list[list[int]]:
            first = self.chance.randrange(len(starts) - 1)
            return [[starts[first], starts[min(first + self.chance.randint(1, 4), len(starts) - 1)] - 1]]

        found = [
            {
                "spans": {role.name: span() for role in (opinions.anchor, opinions.links[0])},
                "attributes": {one.name: self.chance.choice(one.values).name for one in opinions.attributes},
            }
            for _ in range(self.chance.choice([0, 0, 1, 1, 2]))
        ]
        return {"label": self.chance.choice(self.scheme.labels).name, "opinions": found} if found else {"opinions": []}


def texts(count: int) -> Iterator[str]:
    """Of about 100 characters."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase + "čž", k=chance.randint(2, 9))) for _ in range(5_000)]
    return (" ".join(chance.choices(words, k=chance.randint(3, 28))) for _ in range(count))


def write_table(path: Path, *, size: int, annotators: list[str], first_id: int = 0) -> None:
    """For the preset of labels, with a column for each annotator. They mostly agree."""
    chance, codes = random.Random(1), list(parse_scheme(scheme_source(PRESETS["labels"])).codes)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(["id", *annotators, "text"])
        for number, text in enumerate(texts(size), first_id):
            usual = chance.choice(codes)
            table.writerow(
                [number, *(usual if chance.random() < AGREEING else chance.choice(codes) for _ in annotators), text]
            )


def _with_labels(source: str, count: int) -> str:
    if not count:
        return source
    labels = "".join(f'[[labels]]\nname = "topic-{number}"\n' for number in range(count))
    return f'name = "topics"\ntitle = "Topics"\n{labels}{"".join(source.partition("[opinions]")[1:])}'
