import json

import pytest

from annotation.errors import InputError
from tests.support.opinion_files import opinions_of, quotes, read, save, write

GOOD = {"Source": [[], []], "Target": [["Anna"], ["2:6"]], "Polar_expression": [["good"], ["10:14"]]}


def sentence(key, *opinions, **fields):
    return {"sent_id": key, "text": "😀 Anna is good .", "opinions": list(opinions)} | fields


def read_sentences(folder, *sentences, **options):
    return read(save(folder, {"dev.json": "\ufeff" + json.dumps(sentences)}), **options)


def test_ids_give_documents_and_paragraphs_only_where_they_have_that_shape(tmp_path):
    keys = ["7-01-01", "7-01-02", "7-02-01", "../hotel/a_b-5", 12]
    items, _ = read_sentences(tmp_path, *map(sentence, keys))
    assert [item.document for item in items] == ["7", "7", "7", "../hotel/a_b-5", "12"]
    assert [item.gap for item in items] == ["\n", "\n\n", "\n", "\n", "\n"]
    assert {item.split for item in items} == {"dev"}


def test_other_corpora_import_and_what_is_lost_is_counted(tmp_path):
    opinions = [
        GOOD | {"Polarity": " positive", "Intensity": "Average"},
        GOOD | {"Polarity": "Neutral", "Intensity": None, "Sarcasm": True},
        GOOD | {"Polar_expression": [[], []]},
    ]
    items, summary = read_sentences(tmp_path, sentence("a", *opinions, year=2020), {"sent_id": "b", "text": "Unread"})
    attributes = [opinion.get("attributes") for opinion in opinions_of(items)]
    assert attributes == [{"polarity": "positive", "intensity": "standard"}, None]
    assert quotes(items[0], "target") == [["Anna"], ["Anna"]]
    assert (items[0].metadata, items[1].answers) == ({"year": "2020"}, [])
    assert sorted(summary.unheld.values()) == [1, 1, 1]
    assert json.loads(write("semeval", items)[0]["dev.json"])[0]["metadata"] == {"year": "2020"}


@pytest.mark.parametrize(
    "target", [[["Anna"], ["3:7"]], [["Anna"], []], [["Anna"], [[2, 6]]], [[""], ["2:2"]], [["."], ["15:99"]], "Anna"]
)
def test_each_bad_record_is_named_and_can_be_skipped(tmp_path, target):
    bad = GOOD | {"Target": target}
    sentences = [sentence("a", GOOD, bad), sentence("b", bad), sentence("c", GOOD), {"text": "No id"}]
    with pytest.raises(InputError, match=r"(?s)a, opinion 2: Target.*b, opinion 1: Target.*entry 4"):
        read_sentences(tmp_path, *sentences)
    items, summary = read_sentences(tmp_path, *sentences, skip_invalid=True)
    assert [quotes(item) for item in items] == [[["good"]], [], [["good"]]]
    assert (items[1].answers, summary.invalid_count) == ([], 3)


@pytest.mark.parametrize(("content", "message"), [('[\n{"sent_id": ', "line 2"), ("{}", 'needs an "id"')])
def test_a_file_of_another_kind_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path, {"a.json": content}))
