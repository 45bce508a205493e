import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.schemes import clean_value, parse_scheme, preset_names, scheme_source
from annotation.schemes.values import code_of, value_of
from tests.support.same_answers import answer_identity

NOREC = parse_scheme(scheme_source("norec-fine"))
COMMENTS = parse_scheme(scheme_source("senticomments"))
TEXT = "x" * 20
LABELS = 'name = "mine"\nlabels = [{ name = "a", key = "1" }, { name = "b" }]\n'
FULL = {"polarity": "positive", "intensity": "strong", "type": "evaluative"}


def answer(**fields):
    return {"opinions": [{"spans": {"expression": [[0, 2]]}, "attributes": FULL} | fields]}


@pytest.mark.parametrize("name", preset_names())
def test_each_preset_loads_and_its_codes_read_back(name):
    scheme = parse_scheme(scheme_source(name))
    assert scheme.name == name
    assert [code_of(scheme, value_of(scheme, code)) for code in scheme.codes] == list(scheme.codes)


def test_six_keys_give_every_polarity_and_intensity():
    assert len({(key.sets["polarity"], key.sets["intensity"]) for key in NOREC.opinions.shortcuts}) == 6


def test_a_scheme_file_may_come_from_windows(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(LABELS, encoding="utf-8-sig", newline="\r\n")
    assert list(parse_scheme(scheme_source(str(path))).codes) == ["a", "b"]


def test_an_unknown_scheme_lists_the_presets():
    with pytest.raises(InputError, match="norec-fine"):
        scheme_source("no-such-scheme")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("name = ", "not valid TOML"),
        ('name = "empty"', "needs labels, opinions or both"),
        (LABELS + "colour = 1", "colour"),
        (LABELS + 'marks = [{ name = "a" }]', '"a" is used 2 times'),
        (LABELS + 'marks = [{ name = "m", key = "1" }]', 'key "1" is used 2 times'),
        (LABELS + 'marks = [{ name = "m", on = ["c"] }]', 'names "c"'),
        (LABELS + 'views = [{ name = "v", classes = { one = ["a"] } }]', "exactly one class"),
        (scheme_source("norec-fine").replace('default = "evaluative"', 'default = "odd"'), 'names "odd"'),
    ],
    ids=lambda text: text[-20:],
)
def test_a_faulty_scheme_is_refused_with_the_cause(source, message):
    with pytest.raises(InputError, match=message):
        parse_scheme(source)


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ([], "may hold only"),
        ({"label": "glad"}, "not a label"),
        ({"marks": ["not-on-topic"]}, "needs a label"),
        (answer(spans={"target": [[0, 2]]}), "needs its polar expression"),
        (answer(spans={"expression": [[0, 21]]}), "within the text"),
        (answer(spans={"expression": [[2, 2]]}), "within the text"),
        (answer(spans={"expression": [[False, True]]}), "within the text"),
        (answer(attributes={"polarity": "positive"}), "needs its intensity"),
        (answer(attributes=FULL | {"polarity": "neutral"}), "not a polarity"),
        (answer(flags=["loud"]), "not a flag"),
        (answer(note="\0"), "A note"),
        (answer(ids={"": "E1\nT2"}), "An id"),
        (answer(ids={"reason": "T1"}), "may hold only"),
    ],
)
def test_a_faulty_answer_is_refused_with_the_cause(raw, message):
    with pytest.raises(InputError, match=message):
        clean_value(NOREC, raw, TEXT)


def test_no_opinion_is_an_answer_but_no_label_is_not():
    assert clean_value(NOREC, {}, TEXT) == {"opinions": []}
    with pytest.raises(InputError, match="needs a label"):
        clean_value(COMMENTS, {}, TEXT)


@given(st.lists(st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted), min_size=1))
def test_a_clean_span_is_sorted_disjoint_and_covers_the_same_characters(fragments):
    value = clean_value(NOREC, {"opinions": [{"spans": {"expression": fragments}}]}, TEXT, complete=False)
    covered = [at for fragment in value["opinions"][0]["spans"]["expression"] for at in range(*fragment)]
    assert covered == sorted({at for fragment in fragments for at in range(*fragment)})
    assert clean_value(NOREC, value, TEXT, complete=False) == value


def test_identity_is_the_whole_opinion_without_order_notes_or_ids():
    [plain], [linked] = answer()["opinions"], answer(spans={"expression": [[0, 2]], "target": [[3, 4]]})["opinions"]
    named = plain | {"ids": {"": "E7"}, "note": "Irony?"}
    assert answer_identity({"opinions": [plain, linked]}) == answer_identity({"opinions": [linked, named]})
    different = [
        [],
        [plain],
        [linked],
        [plain, plain],
        [plain | {"flags": ["not-on-topic"]}],
        [{"spans": plain["spans"]}],
    ]
    assert len({answer_identity({"opinions": opinions}) for opinions in different}) == len(different)
