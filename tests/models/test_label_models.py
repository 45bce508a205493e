"""Every label model learns made-up data, gives valid answers, and comes back from disk unchanged."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from annotation.label_learning import gold_examples, predicted_value, task_of, text_of
from annotation.schemes import clean_value
from learning import errors
from learning.errors import LearningError, MissingExtraError, has_extra
from learning.labels.base import whole_answers
from learning.labels.data import Example, Frozen, Options
from learning.labels.evaluation import evaluate
from learning.labels.models import MODELS, fit, load, save
from learning.progress import Progress
from tests.conftest import missing
from tests.support import label_corpus, opinion_corpus
from tests.support.label_corpus import COMMENTS, RATING, TOPICS

TASK = task_of(COMMENTS)
EXAMPLES = gold_examples(COMMENTS, label_corpus.records())
ODD_TEXTS = ["", " ", "\u200b", "😀\r\n", "zzz " * 300, "q" * 5_000, "((((" * 500, "中文没有空格"]


def need(extra):
    if extra and not has_extra(extra):
        missing(f"the {extra} extra is not installed")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    need("torch")
    import torch

    torch.set_num_threads(1)
    return opinion_corpus.save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.mark.parametrize("name", MODELS)
def test_a_model_learns_whole_answers_and_is_stored_without_code(name, request, tmp_path):
    need(MODELS[name].extra)
    options = Options(language="en")
    if MODELS[name].extra == "torch":
        tiny = request.getfixturevalue("tiny")
        options = replace(options, encoder=tiny, frozen=(Frozen(tiny), Frozen(tiny, 1)), rate=3e-3, epochs=16)
    shares = []
    progress = Progress(lambda share, _: shares.append(round(share, 9)))
    model = fit(name, TASK, EXAMPLES[:90], options=options, progress=progress)
    assert shares == sorted(shares) and 0 <= shares[0] <= shares[-1] <= 1

    texts = [example.text for example in EXAMPLES[90:]] + ODD_TEXTS
    predictions = model.predict(texts)
    right = [found[:2] == (each.label, each.marks) for found, each in zip(predictions, EXAMPLES[90:], strict=False)]
    assert np.mean(right) >= 0.85  # the commonest answer gets 0.4
    for text, prediction in zip(texts, predictions, strict=True):
        value = predicted_value(COMMENTS, prediction)
        assert clean_value(COMMENTS, value, text) == value
        assert prediction.label in ("+1", "-1") and 0 <= prediction.uncertainty <= 1
    assert model.predict([]) == []

    save(model, tmp_path)
    assert {file.suffix for file in tmp_path.rglob("*.*")} <= {".json", ".npz", ".safetensors", ".txt"}
    assert load(tmp_path).predict(texts) == predictions


def test_a_transformer_runs_on_the_first_folds_only(tiny):
    options = Options(encoder=tiny, rate=3e-3, epochs=8)
    found = evaluate("transformer", TASK, EXAMPLES, options=options, views=["sarcasm"], folds=4, first_folds=1)
    assert found.folds_run == 1 and found.results[0].scores["f1"].n == 30
    assert found.results[0].scores["f1"].value > 0.9


def test_frozen_vectors_are_computed_once(tiny, tmp_path):
    stages = []
    options, progress = Options(frozen=(Frozen(tiny),), cache=tmp_path), Progress(lambda _, doing: stages.append(doing))
    evaluate("encoder", TASK, EXAMPLES, options=options, views=["polarity"], folds=2, progress=progress)
    assert "Encoding the texts" in stages and not any("fold" in each and "Encoding" in each for each in stages)
    stages.clear()
    fit("encoder", TASK, EXAMPLES, options=options, progress=progress).predict(["the soup"])
    assert "Encoding the texts" not in stages and len(list(tmp_path.iterdir())) == 1
    with pytest.raises(LearningError, match="has no layer 8"):
        fit("encoder", TASK, EXAMPLES, options=Options(frozen=(Frozen(tiny, 8),)))


def test_vectors_from_a_file_carry_over_to_unseen_words(tmp_path):
    need("vectors")
    file = tmp_path / "words.vec"
    file.write_text("4 2\ngood 1 0\nsuperb 1 0.1\nbad 0 1\ndire 0.1 1\n")
    examples = [Example("so good", "+1"), Example("so bad", "-1")] * 5
    save(fit("boe", TASK, examples, options=Options(vectors=file)), tmp_path / "model")
    with pytest.raises(LearningError, match="No word of the training texts has a vector"):
        fit("boe", TASK, [Example("da", "+1"), Example("ne", "-1")], options=Options(vectors=file))
    file.unlink()
    assert [each.label for each in load(tmp_path / "model").predict(["Superb", "dire"])] == ["+1", "-1"]


def test_vectors_are_trained_on_the_text_given(tmp_path):
    need("vectors")
    file = tmp_path / "text.txt"
    options = Options(vector_text=file)
    with pytest.raises(LearningError, match="cannot be read"):
        fit("boe", TASK, EXAMPLES, options=options)
    for content, message in [(b"", "too little text"), (b"\xff\xfe", "not UTF-8")]:
        file.write_bytes(content)
        with pytest.raises(LearningError, match=message):
            fit("boe", TASK, EXAMPLES, options=options)
    file.write_text("good unheard\nbad soup\n" * 20)
    model = fit("boe", TASK, [Example("good", "+1"), Example("bad", "-1")] * 5, options=options)
    assert b"unheard" in model.classifier.states[0]["words"].tobytes()
    assert [each.label for each in model.predict(["good", "bad"])] == ["+1", "-1"]


@pytest.mark.parametrize(("scheme", "make"), [(RATING, label_corpus.rating), (TOPICS, label_corpus.news)])
def test_ratings_and_sets_of_labels_are_learned(scheme, make):
    items = label_corpus.records(make)
    model = fit("linear", task_of(scheme), gold_examples(scheme, items[:90]))
    predictions = model.predict([item.text for item in items[90:]])
    assert [predicted_value(scheme, each) for each in predictions] == [item.answers[0].value for item in items[90:]]


def test_a_mark_is_never_given_to_a_label_that_forbids_it():
    labels = np.eye(6)[[TASK.labels.index("+NS"), TASK.labels.index("-1")]]
    plain, marked = whole_answers(TASK, [labels, np.array([[0.4, 0.6]] * 2)])
    assert plain == ("+NS", (), 0) and marked == ("-1", ("s",), pytest.approx(0.8))


def test_a_text_like_no_other_is_the_most_uncertain():
    known, unknown = fit("linear", TASK, EXAMPLES).predict(["the soup was bad .", "xyz"])
    assert unknown.uncertainty > known.uncertainty + 0.2


@pytest.mark.parametrize("name", ["linear", "mnb", "cnb", "lr", "svm", "nbsvm"])
def test_two_texts_are_enough_to_fit(name):
    model = fit(name, TASK, [Example("good", "+1", document="a"), Example("bad", "-1", document="b")])
    assert [each[:2] for each in model.predict(["good", "bad"])] == [("+1", ()), ("-1", ())]


def test_tuning_copes_with_a_class_that_an_inner_fold_lacks():
    examples = [Example("good", "+1")] * 3 + [Example("good", "-1")]
    assert fit("svm", TASK, examples).predict(["good"])[0].label == "+1"


def test_a_rare_mark_gets_a_threshold_that_gives_it():
    # One in three of the texts with "oh" is marked, among many without it.
    examples = [Example("oh good", "-1", ("s",))] * 10 + [Example("oh good", "-1")] * 20 + [Example("good", "-1")] * 90
    assert [each.marks for each in fit("linear", TASK, examples).predict(["oh good", "good"])] == [("s",), ()]


def test_what_cannot_be_learned_is_explained(monkeypatch):
    for examples, message in [
        ([], "no gold label"),
        ([Example("a", "+1")] * 3, "the same answer"),
        ([Example(" ", "+1"), Example("", "-1")], "no words"),
    ]:
        with pytest.raises(LearningError, match=message):
            fit("linear", TASK, examples)
    with pytest.raises(LearningError, match="Use one of: linear"):
        fit("crf", TASK, EXAMPLES)
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    with pytest.raises(MissingExtraError, match=r"\.\[torch\]"):
        fit("encoder", TASK, EXAMPLES)


def test_a_damaged_or_pickled_model_is_refused(tmp_path):
    save(fit("mnb", TASK, EXAMPLES), tmp_path)
    weights = tmp_path / "weights.npz"
    whole = weights.read_bytes()
    np.savez(weights, **{"0.hashes": np.array([{}], dtype=object)})
    for content in (weights.read_bytes(), whole[:100], b""):
        weights.write_bytes(content)
        with pytest.raises(LearningError, match="Train it again"):
            load(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format": 0}))
    with pytest.raises(LearningError, match="Train it again"):
        load(tmp_path)


def test_corrected_text_is_used_on_request_and_only_gold_is_learned():
    first, second, third = label_corpus.records(count=3)
    first.metadata["corrected"], third.answers[0].annotator = "proofread", "anna"
    assert text_of(first) == first.text
    examples = gold_examples(COMMENTS, [first, second, third], corrected=True)
    assert [(each.key, each.text) for each in examples] == [("c0", "proofread"), ("c1", second.text)]


def test_pages_can_list_the_models_and_the_default_needs_no_extra():
    script = """
import sys, annotation.label_learning, learning.labels.models as models
assert "numpy" not in sys.modules
models.learner_class("linear")
assert not {"torch", "transformers", "gensim"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
