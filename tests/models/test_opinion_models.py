"""Every opinion model learns made-up data, gives valid answers, and comes back from disk unchanged."""

import itertools
import subprocess
import sys
from dataclasses import replace

import pytest

from annotation.formats.records import ItemRecord
from annotation.opinion_learning import gold_sentences, predicted_value, sentence_of, task_of
from annotation.schemes import clean_value, parse_scheme
from learning import errors
from learning.errors import LearningError, MissingExtraError, has_extra
from learning.opinions.data import Options, Sentence, Task
from learning.opinions.evaluation import evaluate
from learning.opinions.models import fit, load, save
from learning.progress import Progress
from tests.conftest import missing
from tests.support import opinion_corpus
from tests.support.opinion_files import ENTITIES, NOREC

TASK = task_of(NOREC.opinions)
REVIEWS = gold_sentences(NOREC.opinions, opinion_corpus.records())
BARE = parse_scheme('name = "bare"\n[opinions]\nanchor = { name = "name" }')


@pytest.fixture(scope="module")
def torch():
    if not has_extra("torch"):
        missing("the torch extra is not installed")
    import torch

    torch.set_num_threads(1)
    return torch


@pytest.fixture(scope="module")
def tiny(torch, tmp_path_factory):
    return opinion_corpus.save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(params=["crf", "bilstm-crf", "encoder"])
def name_and_options(request):
    if request.param == "crf":
        return "crf", Options()
    epochs = 12 if request.param == "bilstm-crf" else 7
    return request.param, Options(encoder=request.getfixturevalue("tiny"), epochs=epochs)


def test_a_model_learns_whole_opinions_and_is_stored_without_code(name_and_options, tmp_path):
    name, options = name_and_options
    shares = []
    found = evaluate(name, TASK, REVIEWS, options=options, progress=Progress(lambda share, _: shares.append(share)))
    assert found.scores.graph.value > 0.85 > 0.1 > found.baseline.graph.value
    assert found.scores.fields[1].value > 0.9 > found.baseline.fields[1].value  # intensity
    assert shares == sorted(shares) and shares[0] >= 0 and 0.9 < shares[-1] <= 1

    long = "We came on Monday . " * 50 + "the view was bad ."
    texts = ["😀  the soup\r\nwas awful .", "", " ", "\u200b", "zzz " * 300, "q" * 5_000, long]
    items = [ItemRecord(str(number), text, "new") for number, text in enumerate(texts)]
    sentences = [sentence_of(NOREC.opinions, item) for item in items]
    predictions = found.model.predict(sentences)
    values = [predicted_value(NOREC.opinions, *pair) for pair in zip(items, predictions, strict=True)]
    assert values == [clean_value(NOREC, value, text) for value, text in zip(values, texts, strict=True)]
    assert all(0 <= prediction.uncertainty <= 1 for prediction in predictions)
    [opinion] = values[0]["opinions"]
    assert (opinion["spans"]["expression"], opinion["spans"]["target"]) == ([[17, 22]], [[7, 11]])
    assert opinion["attributes"]["polarity"] == "negative"
    assert values[1] == values[2] == {"opinions": []}
    assert values[-1]["opinions"][-1]["spans"]["expression"] == [[len(long) - 5, len(long) - 2]]
    assert found.model.predict([]) == []

    save(found.model, tmp_path)
    assert {file.suffix for file in tmp_path.iterdir()} <= {".json", ".crfsuite", ".safetensors"}
    assert load(tmp_path).predict(sentences) == predictions
    largest = max(tmp_path.iterdir(), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:100])
    with pytest.raises(LearningError, match="Train it again"):
        load(tmp_path)


def test_a_model_learns_named_entities(name_and_options):
    name, options = name_and_options
    sentences = gold_sentences(ENTITIES.opinions, opinion_corpus.records(opinion_corpus.journey, 90))
    scores = evaluate(name, task_of(ENTITIES.opinions), sentences, options=options).scores
    assert min(scores.graph.value, scores.roles[0][2].value) > 0.9


def test_a_scheme_may_have_no_attributes_or_a_role_that_gold_never_uses(name_and_options):
    name, options = name_and_options
    sentences = gold_sentences(BARE.opinions, opinion_corpus.records(opinion_corpus.journey, 12))
    unused = [
        each._replace(opinions=tuple(opinion._replace(spans=(*opinion.spans, 0)) for opinion in each.opinions))
        for each in sentences
    ]
    model = fit(name, Task(("name", "unused")), unused, options=replace(options, epochs=5))
    opinions = [opinion for prediction in model.predict(unused) for opinion in prediction.opinions]
    assert opinions and all(opinion.values == () and not opinion.spans[1] for opinion in opinions)


def test_training_stops_when_progress_raises(name_and_options):
    name, options = name_and_options
    calls = itertools.count()

    def cancel(share, doing):
        if next(calls) == 10:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit(name, TASK, REVIEWS, options=options, progress=Progress(cancel))
    assert next(calls) == 11


def test_fine_tuning_changes_the_top_layers_and_stores_them(tiny, torch, tmp_path):
    options = Options(encoder=tiny, epochs=3, tuned_layers=1, tuning_epochs=4)
    found = evaluate("encoder", TASK, REVIEWS, options=options)
    assert found.scores.graph.value > 0.7
    reader = found.model.reader
    before, after = reader.encoder.model.encoder.layer[1].output.dense.weight, reader.top[0].output.dense.weight
    assert not torch.allclose(before.float(), after)
    save(found.model, tmp_path)
    assert load(tmp_path).predict(REVIEWS[:20]) == found.model.predict(REVIEWS[:20])


def test_the_encoder_refuses_what_it_cannot_do(tiny):
    with pytest.raises(LearningError, match="has 2 layers"):
        fit("encoder", TASK, REVIEWS, options=Options(encoder=tiny, tuned_layers=3))
    with pytest.raises(LearningError, match="at most 1,000,000 words"):
        fit("encoder", TASK, REVIEWS, [Sentence(("word",) * 1_000_000)], options=Options(encoder=tiny))


def test_frozen_states_are_computed_once_and_every_word_keeps_a_piece(tiny, torch, tmp_path):
    from learning.encoders import Encoder
    from learning.opinions.pieces import split_words

    encoder = Encoder(tiny, tmp_path)
    short, long = split_words(encoder, [("the", "xy", "soup"), ("abcdef",) * 128])
    assert short.word == [-1, 0, 1, 1, 2, -1]
    assert len(long.ids) == encoder.max_pieces and set(long.word) == {-1, *range(128)}
    [states] = encoder.states([short.ids, long.ids], [1])
    [[alone]] = Encoder(tiny).states([short.ids], [1])
    assert torch.allclose(states[0], alone, atol=0.05)
    again = Encoder(tiny, tmp_path)
    assert all(map(torch.equal, states, again.states([short.ids, long.ids], [1])[0], strict=True))
    assert "model" not in vars(again)
    assert torch.allclose(encoder.mean_vectors(["the xy soup", "bad"], 1)[0], alone.float().mean(0), atol=0.05)
    with pytest.raises(LearningError, match="could not be loaded"):
        Encoder(str(tmp_path))


def test_the_chain_agrees_with_trying_every_sequence(torch):
    from learning.opinions.chain import Chain
    from learning.opinions.neural import mask_of

    torch.manual_seed(1)
    chain, emissions, mask = Chain(3), torch.randn(2, 4, 3), mask_of([4, 3])
    for weights in chain.parameters():
        torch.nn.init.normal_(weights)
    paths = torch.tensor(list(itertools.product(range(3), repeat=3)))
    scores = emissions[1, range(3), paths].sum(1) + chain.moves[paths[:, :-1], paths[:, 1:]].sum(1)
    chances = (scores + chain.first[paths[:, 0]] + chain.last[paths[:, -1]]).softmax(0)
    assert chain.best(emissions, mask)[1, :3].tolist() == paths[chances.argmax()].tolist()
    assert torch.isclose(chain.marginals(emissions, mask)[1, 2, 0], chances[paths[:, 2] == 0].sum())
    assert torch.isclose(chain.loss(emissions[1:], mask[1:], torch.tensor([[0, 1, 2, 0]])), -chances[5].log())


def test_the_tagger_has_nine_tags_and_starts_from_a_file_of_vectors(torch, tmp_path):
    if not has_extra("vectors"):
        missing("the vectors extra is not installed")
    file = tmp_path / "words.vec"
    file.write_text("3 2\nsoup 5 5\nUnseen 1 2\nunseen 3 4\n")
    model = fit("bilstm-crf", TASK, REVIEWS[:30], options=Options(vectors=file, epochs=1))
    vectors = model.network.vectors.weight
    assert model.network.emit.out_features == 9
    assert vectors[model.numbers["unseen"]].tolist() == [1, 2]
    assert 0 < (vectors[model.numbers["soup"]] - 5).abs().max() < 0.1
    file.write_text("soup 5 5\n")
    for path, fault in ((file, "word2vec's format"), (tmp_path / "gone.vec", "no such file")):
        with pytest.raises(LearningError, match=fault):
            fit("bilstm-crf", TASK, REVIEWS, options=Options(vectors=path))


def test_faults_name_their_remedy(monkeypatch):
    with pytest.raises(LearningError, match="Use one of: crf, bilstm-crf, encoder"):
        evaluate("svm", TASK, REVIEWS)
    for too_few in ([], REVIEWS[:12]):
        with pytest.raises(LearningError, match="too few documents"):
            evaluate("crf", TASK, too_few)
    with pytest.raises(LearningError, match="holds no opinion"):
        evaluate("crf", TASK, [Sentence(("Nothing",), (), str(number)) for number in range(9)])
    with pytest.raises(LearningError, match="one epoch or more"):
        fit("crf", TASK, REVIEWS, options=Options(epochs=0))
    monkeypatch.setitem(errors.MODULES_OF_EXTRA, "torch", ("not_installed",))
    with pytest.raises(MissingExtraError, match=r"pip install '\.\[torch\]'"):
        evaluate("encoder", TASK, REVIEWS)


def test_pages_can_list_the_models_without_numpy_and_crf_needs_no_torch():
    script = """
import sys
import annotation.opinion_learning, learning.opinions.models
assert not {"numpy", "django"} & sys.modules.keys()
learning.opinions.models.model_class("crf")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
