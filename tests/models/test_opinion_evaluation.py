"""Splits, windows, decoding and the figures of an evaluation."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agreement.alignment import TokenOpinion
from annotation.analysis.opinions.evaluation import evaluation_report
from annotation.formats.records import AnswerRecord
from annotation.opinion_learning import gold_sentences, predicted_value, task_of
from learning.opinions.base import WINDOW, windows_of
from learning.opinions.data import Prediction, Sentence, Task
from learning.opinions.decoding import Candidate, Option, compose, spans_above
from learning.opinions.evaluation import evaluate
from learning.opinions.scoring import score
from learning.opinions.splits import split_sentences
from tests.support import opinion_corpus
from tests.support.opinion_files import NOREC, read

DEFINITION = NOREC.opinions
TASK = task_of(DEFINITION)


def test_gold_comes_back_as_it_was_and_items_without_gold_are_left_out():
    items = opinion_corpus.records(count=40)
    for item, sentence in zip(items, gold_sentences(DEFINITION, items), strict=True):
        assert predicted_value(DEFINITION, item, Prediction(sentence.opinions, 0)) == item.answers[0].value
    assert gold_sentences(DEFINITION, [replace(items[0], answers=[AnswerRecord("ann", {"opinions": []})])]) == []


@given(st.lists(st.integers(1, 30), min_size=3, max_size=25))
def test_without_splits_each_document_is_in_one_set_whatever_the_order(sizes):
    sentences = [Sentence(("a",), (), str(number)) for number, size in enumerate(sizes) for _ in range(size)]
    train, dev, test, notes = split_sentences(sentences)
    documents = [{each.document for each in part} for part in (train, dev, test)]
    assert all(documents) and sum(map(len, documents)) == len(sizes) and len(notes) == 2
    assert sorted(split_sentences(sentences[::-1]).test) == sorted(test)


def test_given_splits_are_kept():
    names = ["train", "Train", "", "validation", "test", "pilot"]
    train, dev, test, notes = split_sentences([Sentence(("a",), (), name, name) for name in names])
    assert [[each.split for each in part] for part in (train, dev, test)] == [names[:3], ["validation"], ["test"]]
    assert [note[-3:] for note in notes] == [" 1.", " 1."]


def test_a_long_item_is_cut_after_a_sentence():
    words = ("word",) * 99 + (".",) + ("word",) * 200
    windows = windows_of([Sentence(words, (TokenOpinion((1 << 101, 1 << 102, 1 << 5)),))])
    assert [len(window.words) for window in windows] == [100, WINDOW, 200 - WINDOW]
    assert [window.opinions for window in windows] == [(), (TokenOpinion((2, 4, 0)),), ()]


def test_an_anchor_takes_each_likely_target_and_doubt_raises_the_uncertainty():
    inside, task = np.array([0.0, 0.9, 0.5, 0.8, 0.1]), Task(("anchor", "target"))
    assert spans_above(inside, 0.4, np.array([0, 0, 0, 1, 0])) == [Option(0b110, 0.9), Option(0b1000, 0.8)]
    targets = [Option(0, 0.1), Option(1, 0.9), Option(0b10000, 0.7), Option(0b100000, 0.3)]
    candidates = [Candidate(Option(0b1110, 0.9), [targets], [])]
    assert [opinion.spans for opinion in compose(task, candidates, inside).opinions] == [(14, 1), (14, 16)]
    assert [opinion.spans for opinion in compose(task, candidates, inside, keep=0.7).opinions] == [(14, 1)]
    assert compose(task, [], inside / 10).uncertainty < compose(task, [], inside / 3).uncertainty


def test_scores_are_those_of_the_agreement_report(corpora):
    """The 2019 release stands in for a model, so the known answers for the two versions apply."""
    first, curated = (
        gold_sentences(DEFINITION, read(corpora / "norec-fine-pairs" / name)[0]) for name in ("first", "curated")
    )
    complete = [
        Prediction(
            tuple(
                each._replace(
                    values=tuple(
                        value or field.classes[0] for value, field in zip(each.values, TASK.fields, strict=True)
                    )
                )
                for each in sentence.opinions
            ),
            0,
        )
        for sentence in first
    ]
    scores = score(TASK, curated, complete)
    assert [each.value for each in scores.roles[1]] == pytest.approx([0.804655, 0.765502, 0.722656], abs=1e-6)
    # One of its opinions has no polarity, which a model always gives.
    assert scores.graph.value == pytest.approx(0.673825, abs=0.001)
    assert scores.graph.low < scores.graph.value < scores.graph.high


def test_the_report_has_figures_for_model_and_baseline_confusions_and_a_curve():
    items = opinion_corpus.records(count=120, split=lambda number: "test" if number >= 90 else "train")
    sentences = gold_sentences(DEFINITION, items)
    found = evaluate("crf", TASK, sentences, curve=True)
    report = json.loads(json.dumps(evaluation_report(DEFINITION, "crf", found), allow_nan=False))
    figures = {(row["annotators"][1], row["view"], row["measure"]): row for row in report["figures"]}
    assert report["items"] == {"train": 72, "dev": 18, "test": 30}
    assert figures["crf", "opinion", "graph_f1"]["n"] == 30
    assert figures["baseline", "opinion", "graph_f1"]["value"] == 0
    overlap = figures["baseline", "expression", "binary_f1"]
    assert 0.7 < overlap["low"] < overlap["value"] < overlap["high"]
    confusions = {each["view"]: each["cells"] for each in report["confusions"]}
    assert sum(count for *_, count in confusions["target"]) == sum(len(each.words) for each in sentences[90:])
    assert (
        sum(count for *_, count in confusions["polarity-aligned"]) == figures["crf", "polarity-aligned", "percent"]["n"]
    )
    assert [point["items"] for point in report["curve"]] == [12, 18, 36, 72]
    assert found.curve[0][1].graph.value < found.scores.graph.value

    blind = [each._replace(opinions=()) if each.split == "test" else each for each in sentences]
    assert evaluate("crf", TASK, blind).model.predict(sentences) == found.model.predict(sentences)
