import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats import merging
from annotation.formats.cells import restore_cell, safe_cell
from annotation.formats.reading import ReadOptions, read_paths
from annotation.schemes import parse_scheme, scheme_source
from annotation.schemes.values import code_of

SCHEME = parse_scheme(scheme_source("senticomments"))
EXPECTED = [
    ("007", "NA", {"ana": "+1", "bo": "+Ms"}),
    ("1-2", '"Fine" film, I think', {"ana": "-NS"}),
    ("3", "null", {"ana": "-1", "bo": "-1"}),
]
CLEAN = 'id,text,ana,bo\n007,NA,+1,+Ms\n1-2,"""Fine"" film, I think",-NS,\n3,null,-1,-1\n'
LITERAL = 'id\ttext\tana\tbo\n007\tNA\t+1\t+Ms\n1-2\t"Fine" film, I think\t-NS\n3\tnull\t-1\t-1\n'
SAVED = {
    "clean": CLEAN,
    "literal quotes": LITERAL,
    "quoted tabs": LITERAL.replace('"Fine" film, I think', '"""Fine"" film, I think"'),
    "semicolons": CLEAN.replace(",", ";").replace("; I", ", I"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "Labels, March\n\n" + CLEAN,
    "padded title": "Labels,,,\n" + CLEAN,
    "spaces after commas": CLEAN.replace(",", ", ").replace(",  I", ", I"),
    "header's case": CLEAN.replace("id,text", " ID , Text"),
    "mangled labels": CLEAN.replace("+1", "1").replace("-NS", " –ns ").replace("+Ms", "+mS").replace("-1", "−1"),
    "long": 'id;annotator;label;text\n007;ana;+1;NA\n1-2;ana;-NS;"""Fine"" film, I think"\n3;ana;-1;null\n'
    "3;bo;-1;\n007;bo;+Ms;NA\n3;bo;-1;null\n",
}


def read(folder, *contents, suffix=".csv", **options):
    paths = [folder / f"{name}{suffix}" for name in ["ana", "bo"][: len(contents)]]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_paths(paths, SCHEME, ReadOptions(root=str(folder), **options)).records)


def plain(records):
    return [(r.key, r.text, {a.annotator: code_of(SCHEME, a.value) for a in r.answers}) for r in records]


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    assert plain(read(tmp_path, SAVED[form])) == EXPECTED


def test_files_are_matched_by_id_also_when_sorted_on_disk(tmp_path, monkeypatch):
    ana = 'id,text,label\n007,NA,+1\n1-2,"""Fine"" film, I think",-NS\n3,null,-1\n'
    for budget in (merging.MEMORY_BUDGET, 0):
        monkeypatch.setattr(merging, "MEMORY_BUDGET", budget)
        assert plain(read(tmp_path, ana, "id,label\n3,-1\n007,+Ms\n", annotator_per_path=True)) == EXPECTED
        scattered = read(tmp_path, "id,document,text\n1,z,One\n2,a,Two\n3,z,Three\n")
        assert [record.key for record in scattered] == ["1", "3", "2"]


def test_literal_quotes_swallow_no_rows(tmp_path):
    texts = ['"Opens here', "goes on", 'closes here"', '"Whole"']
    table = "".join(f"+1\t{number}\t{text}\r\n" for number, text in enumerate(texts))
    assert [record.text for record in read(tmp_path, table, suffix=".txt")] == texts


def test_other_columns_are_metadata_and_times_take_decimal_commas(tmp_path):
    [record] = read(tmp_path, "id;annotator;label;seconds;genre\n1;ana;+1;12,5;drama\n")
    assert (record.answers[0].seconds, record.metadata) == (12.5, {"genre": "drama"})


def test_a_name_sets_the_split(tmp_path):
    (tmp_path / "dev.csv").write_text('text\n"Good, I think"\n')
    [record] = read_paths([tmp_path], SCHEME).records
    assert (record.split, record.text) == ("dev", "Good, I think")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,annotator,label\n1,ana,+1\n2,ana,+1\n1,ana,-1\n", "line 4: ana has another answer .* line 2"),
        ("id,text\n1,Good\n1,Bad\n", "line 3: .* another text in ana.csv, line 2"),
        ("text,ana\nA,+1\nB,#NAME?\n", "line 3: .* spreadsheet"),
        ("text,ana\nA,+1\nB,+1\nC,M\n", 'line 4: in the column "ana", "M" is not a label'),
        ("text,ana\nA,+1\nB,+NSs\n", "line 3"),
        ("text\nOdličan\n".encode("cp1250"), "--encoding"),
        ('id,text\n1,"Open\n2,Next, please\n', "line 2: a cell opens with a quote"),
        ("id,text\n1,One\n2,Two\n3,Good, I think\n", "line 4: it has 3 cells"),
        ("id,label,seconds\n1,+1,-3\n", "not a number of seconds"),
        ('id,label,seconds\n1,+1,"1,234"\n', "decimals or thousands"),
        ("1,Good film\n2,Bad film\n3,Odd film\n", "--columns"),
        ("id,text\n1," + "x" * 100_001, "the limit is 100,000"),
        ("id,annotator,label\n1,ana,+1\n2,Ana,+1\n", '"Ana" is "ana" above'),
        ("", "is empty"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "bytes",
)
def test_a_fault_is_named_with_its_place(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_two_peoples_files_read_as_gold_are_refused_with_the_way_to_tell_them_apart(tmp_path):
    for name, label in [("ana", "+1"), ("bo", "-1")]:
        (tmp_path / f"{name}.csv").write_text(f"id,text,label\n1,Fine,{label}\n")
    with pytest.raises(InputError, match="--annotator-per-path"):
        list(read_paths([tmp_path], SCHEME).records)


def test_an_upload_of_unreadable_files_names_them(tmp_path):
    (tmp_path / "notes.docx").write_bytes(b"")
    with pytest.raises(InputError, match=r"reads: notes\.docx\. Save it"):
        list(read_paths([tmp_path], SCHEME, ReadOptions(root=tmp_path)).records)


@given(
    st.lists(st.text('ab ,;\t"\n\r😀', min_size=1).filter(str.strip), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, texts, separator, quoting):
    table = io.StringIO()
    rows = [["id", "text", "label"], *([number, text, "+1"] for number, text in enumerate(texts))]
    csv.writer(table, delimiter=separator, quoting=quoting).writerows(rows)
    assert [record.text for record in read(tmp_path_factory.getbasetemp(), table.getvalue())] == texts


@given(st.integers(0, 80), st.binary(max_size=6) | st.sampled_from([b'"', b"\0", b"\r", b",,", b"[", b"null"]))
def test_damaged_files_are_read_or_refused(tmp_path_factory, at, damage):
    line = '{"id": 1, "text": "Good", "answers": [{"annotator": "a", "label": "+1", "seconds": 2}]}'
    for suffix, content in [(".csv", CLEAN.encode()), (".tsv", LITERAL.encode()), (".jsonl", line.encode())]:
        with suppress(InputError):
            records = read(tmp_path_factory.getbasetemp(), content[:at] + damage + content[at + 2 :], suffix=suffix)
            assert all(record.key for record in records)


@given(st.text("'=+-@\t\r a1"))
def test_a_safe_cell_is_no_formula_and_can_be_restored(text):
    assert not safe_cell(text).lstrip(" ").startswith(("=", "+", "-", "@"))
    assert restore_cell(safe_cell(text)) == text
