"""Train, store and load a label model by name. Importing this module imports no heavy library."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from zipfile import BadZipFile

from learning.errors import Extra, LearningError, require_extra
from learning.labels.data import Example, Frozen, Mark, Options, Steps, Task, View
from learning.progress import SILENT, Progress

if TYPE_CHECKING:
    from learning.labels.base import Learner, Model

FORMAT = 1
MANIFEST = "model.json"


class Kind(NamedTuple):
    description: str
    extra: Extra | None = None
    reading: float = 0.1  # the share of the work that goes to reading the texts
    binary: bool = False  # it is scored only on views of two classes


# The first is the default.
MODELS = {
    "linear": Kind("A linear SVM on words and pieces of words: quick, and good."),
    "encoder": Kind("A linear SVM with vectors from pretrained encoders: best.", "torch", reading=0.7),
    "mnb": Kind("Multinomial naive Bayes on words."),
    "cnb": Kind("Complement naive Bayes on words."),
    "lr": Kind("Logistic regression on words."),
    "svm": Kind("An SVM on words."),
    "nbsvm": Kind("A blend of naive Bayes and an SVM, for views of two classes.", binary=True),
    "boe": Kind("An SVM on averaged word vectors.", "vectors"),
    "bow+boe": Kind("An SVM on words and averaged word vectors.", "vectors"),
    "transformer": Kind("A fine-tuned encoder: by far the slowest.", "torch", reading=0.0),
}


def learner_class(name: str) -> type[Learner]:
    if name not in MODELS:
        raise LearningError(f'"{name}" is not a model of labels. Use one of: {", ".join(MODELS)}.')
    if extra := MODELS[name].extra:
        require_extra(extra, f"The model {name}")
    if name == "transformer":
        from learning.labels.transformer import TransformerLearner

        return TransformerLearner
    from learning.labels.linear import LinearLearner

    return LinearLearner


def fit(
    name: str, task: Task, examples: Sequence[Example], *, options: Options | None = None, progress: Progress = SILENT
) -> Model:
    """A model of whole answers. It never gives a label or a mark that the examples lack."""
    import numpy as np

    from learning.labels.base import Model, Question
    from learning.labels.folds import document_numbers

    kind, options, examples = learner_class(name), options or Options(), list(examples)
    require_variety(examples)
    reading = MODELS[name].reading
    learner = kind(name, options, [example.text for example in examples], progress.part(0, reading))
    questions = [
        Question(len(part.classes), np.array(task.classes_of(part, examples)), bool(part.mark)) for part in task.parts
    ]
    rows, documents = np.arange(len(examples)), document_numbers(examples)
    return Model(name, task, options, learner.train(rows, documents, questions, progress.part(reading, 1)))


def require_variety(examples: Sequence[Example]) -> None:
    if not examples:
        raise LearningError("There is no gold label to train on. Settle some items, or import gold.")
    if len({(example.label, example.marks) for example in examples}) < 2:
        raise LearningError("All the gold has the same answer, so there is nothing to learn. Settle more items.")


def save(model: Model, folder: Path) -> None:
    """As JSON, plain arrays and safetensors, none of which runs code when it is read."""
    folder.mkdir(parents=True, exist_ok=True)
    model.classifier.write(folder)
    options = asdict(model.options) | {"cache": None}
    manifest = {"format": FORMAT, "model": model.name, "task": asdict(model.task), "options": options}
    (folder / MANIFEST).write_text(json.dumps(manifest, default=str), encoding="utf-8")


def load(folder: Path) -> Model:
    from learning.labels.base import Model

    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        if manifest["format"] != FORMAT:
            raise ValueError("another format")
        name, task, options = manifest["model"], _task(manifest["task"]), options_from_json(manifest["options"])
        sizes = [len(part.classes) for part in task.parts]
        return Model(name, task, options, learner_class(name).read(name, options, sizes, folder))
    except (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise LearningError(f"{folder} holds no label model that this version can read. Train it again.") from error


def options_from_json(stored: dict[str, Any]) -> Options:
    """The reverse of `asdict` with paths as text. What is left out keeps its default."""
    read = dict(stored)
    read |= {name: Path(stored[name]) for name in ("vectors", "vector_text", "cache") if stored.get(name)}
    read["steps"] = Steps(**stored.get("steps", {}))
    read["frozen"] = tuple(Frozen(*each) for each in stored.get("frozen", Options.frozen))
    return Options(**read)


def _task(stored: dict[str, Any]) -> Task:
    return Task(
        tuple(stored["labels"]),
        tuple(Mark(name, tuple(on)) for name, on in stored["marks"]),
        tuple(
            View(name, tuple(classes), tuple(of_label), mark) for name, classes, of_label, mark, *_ in stored["views"]
        ),
    )
