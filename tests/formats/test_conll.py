from annotation.formats.records import AnswerRecord, ItemRecord
from tests.support.opinion_files import write

TEXT = "I think the soup was not at all good"


def opinion(polarity, **spans):
    return {"spans": spans, "attributes": {"polarity": polarity} if polarity else {}}


def export(*opinions):
    answered = ItemRecord("s1", TEXT, "d", [AnswerRecord(None, {"opinions": list(opinions)})], "train")
    files, unheld = write("conll", [answered, ItemRecord("s2", "Unread", "d", split="train")])
    comment, *rows, empty = files["train.conll"].splitlines()
    assert (comment, [row.split("\t")[0] for row in rows], empty) == ("# sent_id = s1", TEXT.split(), "")
    return " ".join(row.split("\t")[1] for row in rows), {what.split(",")[0]: n for what, n in unheld.items()}


def test_roles_and_polarity_become_tags():
    tags, unheld = export(opinion("negative", holder=[[0, 1]], target=[[8, 16]], expression=[[21, 24], [32, 35]]))
    assert tags == "B-holder O B-targ I-targ O B-exp-Negative O O B-exp-Negative"
    assert unheld == {
        "links between an opinion's spans": 2,
        "ties between a discontinuous span's fragments": 1,
        "span edges inside a token": 1,
        "sentences without an answer": 1,
    }


def test_a_shared_span_is_no_loss_but_an_overlapping_one_is():
    opinions = [
        opinion("negative", target=[[8, 16]], expression=[[21, 36]]),
        opinion("positive", target=[[8, 16]], expression=[[32, 36]]),
        opinion(None, expression=[[2, 7]]),
    ]
    tags, unheld = export(*opinions)
    assert tags == export(*opinions[::-1])[0] == "O O B-targ I-targ O O O O B-exp-Positive"
    assert {what: number for what, number in unheld.items() if " spans " in what} == {
        "expression spans that overlap another span": 1,
        "expression spans without a polarity": 1,
    }
