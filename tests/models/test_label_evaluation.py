"""Cross-validation of label models: its folds, its figures, and that nothing leaks into training."""

import json
import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import cohen_kappa_score, confusion_matrix, f1_score

from annotation.analysis.labels.evaluation import evaluation_report
from annotation.label_learning import gold_examples, task_of
from learning.errors import LearningError
from learning.labels.base import Question
from learning.labels.data import Example, Options
from learning.labels.evaluation import evaluate
from learning.labels.features import Ngrams
from learning.labels.folds import deal
from learning.labels.linear import LinearLearner
from learning.progress import SILENT, Progress
from tests.support import label_corpus
from tests.support.label_corpus import COMMENTS, RATING, TOPICS

TASK = task_of(COMMENTS)
EXAMPLES = gold_examples(COMMENTS, label_corpus.records())


def noisy(examples, labels):
    chance = random.Random(2)
    return [each._replace(label=chance.choice(labels)) if chance.random() < 0.4 else each for each in examples]


def figures(report, who):
    return {(row["view"], row["measure"]): row for row in report["figures"] if row["annotators"] == ["gold", who]}


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_stratified_and_keep_documents_whole(seed):
    chance = np.random.default_rng(seed)
    answers = chance.choice(3, 500, p=[0.8, 0.15, 0.05])
    alone = confusion_matrix(answers, deal(answers, np.arange(500), 10, seed))[:3]
    assert np.ptp(alone, axis=1).max() <= 1

    documents = chance.integers(120, size=500)
    fold_of = deal(answers, documents, 10, seed)
    assert len(set(zip(documents, fold_of, strict=True))) == len(set(documents))
    assert confusion_matrix(answers, fold_of)[:3].min() > 0


def test_figures_equal_scikit_learn_and_stand_beside_a_baseline():
    examples = noisy(EXAMPLES, ["+1", "-1", "+M"])
    found = evaluate("linear", TASK, examples, views=["six-class", "sarcasm"], folds=3, curve=True)
    report = json.loads(json.dumps(evaluation_report(COMMENTS, "linear", found)))
    ours, baseline, (six, sarcasm) = figures(report, "linear"), figures(report, "baseline"), found.results
    row = ours["six-class", "weighted_f1"]
    assert row["value"] == pytest.approx(f1_score(six.gold, six.predicted, average="weighted"))
    assert row["low"] < row["value"] < row["high"] < 1 and row["n"] == 120
    assert ours["six-class", "percent"]["value"] == pytest.approx(np.mean(six.gold == six.predicted))
    assert ours["sarcasm", "f1"]["value"] == pytest.approx(f1_score(sarcasm.gold, sarcasm.predicted))
    commonest = np.full(120, np.bincount(six.gold).argmax())
    assert baseline["six-class", "weighted_f1"]["value"] == pytest.approx(
        f1_score(six.gold, commonest, average="weighted")
    )
    assert baseline["sarcasm", "f1"]["value"] == pytest.approx(f1_score(sarcasm.gold, np.ones(120)))
    cells = confusion_matrix(six.gold, six.predicted)
    assert report["confusions"][0]["cells"] == [[*cell, cells[*cell]] for cell in np.argwhere(cells).tolist()]
    assert [point["items"] for point in report["curve"]] == [10, 20, 40, 80] * 2
    assert report["curve"][3]["figures"][0] == row
    assert "No language is set" in report["notes"][0]


def test_a_rating_is_also_scored_as_an_ordered_scale():
    examples = noisy(gold_examples(RATING, label_corpus.records(label_corpus.rating)), "12345")
    found = evaluate("mnb", task_of(RATING), examples, folds=3)
    kappa = cohen_kappa_score(found.results[0].gold, found.results[0].predicted, weights="linear")
    assert figures(evaluation_report(RATING, "mnb", found), "mnb")["rating", "kappa"]["value"] == pytest.approx(kappa)


def test_several_labels_are_scored_one_by_one_and_together():
    examples = gold_examples(TOPICS, label_corpus.records(label_corpus.news))
    examples[:20] = [each._replace(text="soup") for each in examples[:20]]
    found = evaluate("mnb", task_of(TOPICS), examples, folds=3)
    ours = figures(evaluation_report(TOPICS, "mnb", found), "mnb")
    gold, predicted = (
        np.column_stack([getattr(each, side) for each in found.results]) for side in ("gold", "predicted")
    )
    assert 0.7 < ours["all-labels", "micro_f1"]["value"] == pytest.approx(f1_score(gold, predicted, average="micro"))
    assert ours["science", "f1"]["value"] is None and "nothing to learn" in ours["science", "f1"]["reason"]
    assert f"only the {len(found.results)} of the 8 labels" in " ".join(
        evaluation_report(TOPICS, "mnb", found)["notes"]
    )


def test_a_label_that_only_its_own_document_gives_away_is_not_learned():
    chance = random.Random(3)
    words = ["".join(chance.choices("abcdefghijklmnop", k=8)) for _ in range(60)]
    examples = [Example(word, ("+1", "-1")[place % 2], (), word) for place, word in enumerate(words)] * 4
    apart = [each._replace(document="") for each in examples]
    scores = [
        evaluate("linear", TASK, each, views=["polarity"], folds=4).results[0].scores for each in (examples, apart)
    ]
    assert scores[0]["weighted_f1"].value < 0.7 and scores[1]["weighted_f1"].value > 0.9


@pytest.mark.parametrize("name", ["linear", "nbsvm"])
def test_held_out_texts_have_no_effect_on_training(name):
    texts, train = [each.text for each in EXAMPLES], np.arange(80)
    question = Question(2, np.array([len(each.marks) for each in EXAMPLES[:80]]), marked=True)
    one, other = (
        LinearLearner(name, Options(), each, SILENT).train(train, train, [question], SILENT)
        for each in (texts, texts[:80] + ["anna says new things"] * 40)
    )
    assert np.array_equal(one.weights[0], other.weights[0])


def test_tfidf_equals_scikit_learn_fitted_on_the_training_rows():
    texts, block = ["a b b", "b c", "a a a d", "e b a a", "e"], Ngrams(str.split, tfidf=True)
    read = block.read(texts, SILENT)
    ours = block.table(block.fit(read, np.arange(3), SILENT), read, np.arange(5))
    theirs = TfidfVectorizer(analyzer=str.split, sublinear_tf=True).fit(texts[:3]).transform(texts)
    assert ours.shape == theirs.shape and np.allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray())


def test_a_rare_class_skips_its_views_with_a_message():
    examples = [*EXAMPLES, *[Example("so so", "+M", (), "one document")] * 12]
    found = evaluate("mnb", TASK, examples)
    assert [result.view.name for result in found.results] == ["polarity", "sarcasm"]
    reason = figures(evaluation_report(COMMENTS, "mnb", found), "mnb")["six-class", "weighted_f1"]["reason"]
    assert '10 folds need each class in 10 documents or more, but "+M" is in 1. Settle more' in reason
    for name, given, options, message in [
        ("mnb", examples, {"views": ["six-class"]}, r'six-class: 10 folds .* "\+M" is in 1'),
        ("nbsvm", examples, {"views": ["six-class"]}, "views of two classes"),
        ("mnb", examples, {"views": ["tone"]}, "Use one of: polarity"),
        ("mnb", examples, {"folds": 1}, "two folds or more"),
        ("mnb", examples[:9], {}, "it is in 9"),
    ]:
        with pytest.raises(LearningError, match=message):
            evaluate(name, TASK, given, **options)


def test_wrong_gold_is_doubted_most():
    wrong = [
        Example("the soup was good .", "-1", key="label"),
        Example("anna says the room was fine .", "-1", key="mark"),
    ]
    examples = [*EXAMPLES, *wrong]
    doubts = evaluate("linear", TASK, examples, folds=4, doubts=True).doubts
    assert {each.example.key: each.prediction[:2] for each in doubts[:2]} == {
        "label": ("+1", ()),
        "mark": ("-1", ("s",)),
    }
    assert len(doubts) == len(examples)
    assert all((each.doubt > 0.5) == (each.prediction[:2] != each.example[1:3]) for each in doubts)
    assert evaluate("linear", TASK, examples, views=["sarcasm"], folds=4, doubts=True).doubts == doubts


def test_progress_rises_and_can_cancel():
    shares = []

    def report(share, doing):
        shares.append(round(share, 9))
        if doing.startswith("sarcasm, fold 2 of 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate("mnb", TASK, EXAMPLES, folds=2, progress=Progress(report))
    assert shares == sorted(shares) and 0.8 < shares[-1] < 1
