"""One face for the models of labels and of opinions: records in, answers and figures out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings

from annotation import label_learning, opinion_learning
from annotation.errors import InputError
from annotation.formats.records import ItemRecord
from annotation.models import Project
from annotation.schemes import Value
from annotation.training.recipes import Recipe
from learning.errors import LearningError
from learning.labels import data as labels
from learning.labels import models as label_models
from learning.opinions import data as opinions
from learning.opinions import models as opinion_models
from learning.progress import Progress

MOST_DOUBTS = 200
STEPS = ("latin", "lower", "repeats", "emoticons", "forms", "negation", "tfidf", "ngrams")


class Guess(NamedTuple):
    value: Value
    uncertainty: float


@contextmanager
def faults_as_input() -> Iterator[None]:
    try:
        yield
    except LearningError as error:
        raise InputError(str(error)) from None


def folder_of(project: Project) -> Path:
    """Stored models, predictions, and uploads that wait for their job."""
    return Path(settings.SAMSVAR_HOME) / "models" / str(project.pk)


class LabelLearner:
    save, load = staticmethod(label_models.save), staticmethod(label_models.load)

    def __init__(self, project: Project, recipe: Recipe) -> None:
        self.scheme, self.recipe, self.task = project.scheme, recipe, label_learning.task_of(project.scheme)
        self.corrected = recipe.settings.get("text") == "corrected"
        given = {"language": project.language}
        given |= recipe.picked("language", "seed", "vectors", "vector_text", "epochs", "rate", "batch", "encoder")
        options: dict[str, Any] = {**given, "steps": labels.Steps(**recipe.picked(*STEPS))}
        if recipe.model == "encoder" and "encoder" in given:
            options["frozen"] = (labels.Frozen(given["encoder"]),)
        self.options = labels.Options(**options)

    def evaluate(self, records: Sequence[ItemRecord], progress: Progress) -> dict[str, Any]:
        from annotation.analysis.labels.evaluation import evaluation_report
        from learning.labels.evaluation import evaluate

        name, scoring = self.recipe.model, self.recipe.picked("curve", "doubts", "folds", "first_folds")
        views = list(filter(None, map(str.strip, self.recipe.settings.get("views", "").split(","))))
        examples = self._examples(records)
        found = evaluate(name, self.task, examples, options=self.options, views=views, progress=progress, **scoring)
        report = evaluation_report(self.scheme, name, found)
        if self.corrected:
            count = sum(label_learning.text_of(record, corrected=True) != record.text for record in records)
            report["notes"].append(f"Texts with a corrected spelling: {count:,}. The others are read as they are.")
        doubts = [
            {
                "item": int(example.key),
                "gold": label_learning.predicted_value(self.scheme, example),
                "predicted": label_learning.predicted_value(self.scheme, prediction),
                "doubt": doubt,
            }
            for example, prediction, doubt in found.doubts[:MOST_DOUBTS]
            if doubt > 0.5
        ]
        return {**report, "doubts": doubts}

    def fit(self, records: Sequence[ItemRecord], progress: Progress) -> Any:
        examples = self._examples(records)
        return label_models.fit(self.recipe.model, self.task, examples, options=self.options, progress=progress)

    def predict(self, model: Any, records: Sequence[ItemRecord], progress: Progress) -> list[Guess]:
        texts = [label_learning.text_of(record, corrected=self.corrected) for record in records]
        return [
            Guess(label_learning.predicted_value(self.scheme, found), found.uncertainty)
            for found in model.predict(texts, progress)
        ]

    def _examples(self, records: Sequence[ItemRecord]) -> list[labels.Example]:
        return label_learning.gold_examples(self.scheme, records, corrected=self.corrected)


class OpinionLearner:
    save, load = staticmethod(opinion_models.save), staticmethod(opinion_models.load)

    def __init__(self, project: Project, recipe: Recipe) -> None:
        assert project.scheme.opinions
        self.definition, self.recipe = project.scheme.opinions, recipe
        self.task = opinion_learning.task_of(self.definition)
        given = recipe.picked("seed", "epochs", "vectors", "encoder", "tuned_layers", "tuning_epochs")
        self.options = opinions.Options(**given)

    def evaluate(self, records: Sequence[ItemRecord], progress: Progress) -> dict[str, Any]:
        from annotation.analysis.opinions.evaluation import evaluation_report
        from learning.opinions.evaluation import evaluate

        name, sentences = self.recipe.model, opinion_learning.gold_sentences(self.definition, records)
        found = evaluate(
            name, self.task, sentences, options=self.options, progress=progress, **self.recipe.picked("curve")
        )
        return {**evaluation_report(self.definition, name, found), "doubts": []}

    def fit(self, records: Sequence[ItemRecord], progress: Progress) -> Any:
        sentences = opinion_learning.gold_sentences(self.definition, records)
        return opinion_models.fit(self.recipe.model, self.task, sentences, options=self.options, progress=progress)

    def predict(self, model: Any, records: Sequence[ItemRecord], progress: Progress) -> list[Guess]:
        sentences = [opinion_learning.sentence_of(self.definition, record) for record in records]
        return [
            Guess(opinion_learning.predicted_value(self.definition, record, found), float(found.uncertainty))
            for record, found in zip(records, model.predict(sentences, progress), strict=True)
        ]


def learner_for(project: Project, recipe: Recipe) -> LabelLearner | OpinionLearner:
    return OpinionLearner(project, recipe) if recipe.of_opinions else LabelLearner(project, recipe)
