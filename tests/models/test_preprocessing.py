"""Each of the paper's steps, alone."""

from dataclasses import replace

import pytest

from learning.errors import LearningError
from learning.labels.data import WHOLE_CLAUSE, Steps
from learning.labels.preprocessing import Preprocessor

NONE = Steps(latin=False, lower=False, repeats=False, emoticons=False, forms="word", negation=0)


@pytest.mark.parametrize(
    ("language", "step", "text", "words"),
    [
        ("sr", {}, "Љубав nije Looooša!!! :)", "Љубав nije Looooša !!! : )"),
        ("sr-Cyrl", {"latin": True}, "Љубав и џем", "Ljubav i džem"),
        ("ru", {"latin": True}, "хорошо", "хорошо"),
        ("sr", {"lower": True}, "Dobar C\u030cAJ", "dobar čaj"),
        ("en", {"repeats": True}, "sooo good 1000 !!", "so <repeated> good 1000 ! <repeated>"),
        (
            "en",
            {"emoticons": True},
            ":-)) :D ❤️ :( 😢 :/ :P",
            "<positive> " * 3 + "<negative> " * 2 + "<ambiguous> " * 2,
        ),
        ("en", {"emoticons": True}, "http://a.b cast:Dan <30", "http : // a . b cast : Dan < 30"),
        ("sr", {"forms": "stem"}, "odličnog odlična", "odličn odličn"),
        ("EN_gb", {"forms": "stem"}, "running", "run"),
        ("hr", {"forms": "lemma"}, "filmovi", "film"),
        ("sr", {"negation": 1}, "Nije baš dobar", "Nije <not>baš dobar"),
        ("nb", {"negation": 2}, "ikke så god mat", "ikke <not>så <not>god mat"),
        ("en", {"negation": WHOLE_CLAUSE}, "isn’t very good, but fun", "isn't <not>very <not>good , but fun"),
        ("zh", {}, "很好 ok", "很 好 ok"),
    ],
)
def test_a_step_does_its_work_and_no_other(language, step, text, words):
    assert Preprocessor(replace(NONE, **step), language).words(text) == words.split()


def test_the_steps_work_together():
    words = Preprocessor(Steps(), "sr").words("НИЈЕЕЕ одлична :D")
    assert words == ["nije", "<repeated>", "<not>odličn", "<positive>"]


def test_steps_that_a_language_lacks_are_named():
    assert Preprocessor(Steps(), "sr").notes() == Preprocessor(NONE, "").notes() == []
    assert Preprocessor(Steps(), "fi").notes() == ['There is no negation marking for the language "fi".']
    assert "no lemmatising or negation" in Preprocessor(Steps(forms="lemma"), "ж").notes()[0]
    assert "no stemming or negation" in Preprocessor(Steps(), "ж").notes()[0]


@pytest.mark.parametrize("step", [{"ngrams": 0}, {"ngrams": 6}, {"negation": -1}, {"forms": "root"}])
def test_impossible_steps_are_refused(step):
    with pytest.raises(LearningError):
        Steps(**step)
