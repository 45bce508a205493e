import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.plaintext_splitting import split_document
from tests.support.opinion_files import read, save, write


def sentences(folder, text, **options):
    items, _ = read(save(folder, {"a.txt": text}), **options)
    assert "".join(item.text + item.gap for item in items) == text.removeprefix("\ufeff")
    assert not any(item.answers for item in items)
    return [item.text for item in items]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffA title\r\n\r\n😀 Fine.  Cafe\u0301 next!\r\n", ["A title", "😀 Fine.", "Cafe\u0301 next!"]),
        ("great film\nawful ending\n", ["great film", "awful ending"]),
        ("Den er f.eks. bra. Se den 3. mai.", ["Den er f.eks. bra.", "Se den 3. mai."]),
        ("很好。不错。", ["很好。", "不错。"]),
        ("Good . Very good !\nBad , though .", ["Good . Very good !", "Bad , though ."]),
        (
            "This sentence is long enough to be wrapped at the\nmargin of the page. This is not.",
            ["This sentence is long enough to be wrapped at the\nmargin of the page.", "This is not."],
        ),
    ],
)
def test_text_is_split_into_sentences_unless_it_is_tokenised(tmp_path, text, expected):
    assert sentences(tmp_path, text) == expected


def test_the_language_decides_what_ends_a_sentence(tmp_path):
    text = "Am 3. Mai kam er. Gut."
    assert [len(sentences(tmp_path, text, language=language)) for language in ("de", "en")] == [2, 3]


def test_an_empty_file_is_counted(tmp_path):
    items, summary = read(save(tmp_path, {"a.txt": "Fine.", "b.txt": " \n"}))
    assert (len(items), summary.unheld) == (1, {"files without any text": 1})


def test_an_export_whose_text_was_edited_is_refused(tmp_path):
    files, _ = write("brat", read(save(tmp_path / "in", {"a.txt": "Fine. Good."}))[0])
    with pytest.raises(InputError, match=r"does not fit a\.txt"):
        read(save(tmp_path / "out", files | {"a.txt": "Very fine. Good."}))


SPACES = dict.fromkeys(map(ord, " \n\r\t\u2028\u00a0"))
PIECES = [*'aB3.!?。好 \n\r\t"(', ". ", "\r\n", "\n\n", "👩‍👩‍👧", "\u0301", "\u2028", "\u00a0", "Dr. "]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.booleans())
def test_sentences_hold_all_but_white_space_and_split_no_mark_from_its_letter(text, unwrap):
    found = split_document("d", text, "en", unwrap=unwrap)
    edges = [edge for sentence in found for edge in (sentence.start, sentence.end)]
    assert edges == sorted(edges)
    assert len({sentence.key for sentence in found}) == len(found)
    assert "".join(text[s.start : s.end] for s in found).translate(SPACES) == text.translate(SPACES)
    assert not any(regex.fullmatch(r"\S\p{M}", text[edge - 1 : edge + 1]) for edge in edges)
