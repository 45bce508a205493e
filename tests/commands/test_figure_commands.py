"""`samsvar agree` and `samsvar report`."""

import csv
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from annotation.analysis.report.types import FigureIndex
from samsvar.cli import main

MOVIES = "senticomments/SentiComments.SR.verif.movies.txt"
SOURCE = [
    *("--scheme", "senticomments", "--columns", "a1,a2,a3,a4,a5,a6,text"),
    *("--group", "IG=a1,a2", "--group", "EG=a3,a4", "--group", "CG=a5,a6"),
    *("--speed", "IG=77", "--speed", "EG=52", "--speed", "CG=133"),
]
# Tables 1 and 4 of Batanović, Cvetanović and Nikolić (2020), in thousandths. Percent for each group; alpha for
# each group and each two groups; ACE for IG and EG.
PAPER = {
    "polarity": [966, 933, 948, 929, 861, 887, 895, 874, 857, 883, -378],
    "subjectivity": [989, 976, 970, 896, 795, 725, 823, 754, 748, 1926, 975],
    "four-class": [955, 873, 815, 934, 814, 697, 853, 724, 721, 2116, 1138],
    "six-class": [922, 821, 802, 892, 750, 679, 801, 687, 678, 1975, 663],
    "sarcasm": [991, 983, 974, 829, 628, 131, 658, 391, 396, 2219, 1227],
}
COLUMNS = [
    *(("percent", groups) for groups in ["IG", "EG", "CG"]),
    *(("alpha", groups) for groups in ["IG", "EG", "CG", "IG EG", "IG CG", "EG CG"]),
    *(("ace", groups) for groups in ["IG CG", "EG CG"]),
]


def test_batanovic_2020_from_the_file_and_from_a_project(samsvar, corpora):
    options = ["--baseline", "CG", "--format", "json"]
    report = json.loads(samsvar("agree", corpora / MOVIES, *SOURCE, *options).stdout)
    index = FigureIndex(report)
    for view, values in PAPER.items():
        for (measure, groups), value in zip(COLUMNS, values, strict=True):
            found = index.get(measure, view, groups.split())
            assert found["value"] == pytest.approx(value / 1000, abs=0.012 if measure == "ace" else 0.00051), found
            assert found["n"] == 464 and found["low"] <= found["value"] <= found["high"]
    assert index.get("alpha", "sarcasm")["value"] == pytest.approx(0.476, abs=0.0005)

    samsvar("import", "movies", corpora / MOVIES, *SOURCE)
    assert json.loads(samsvar("report", "movies", *options).stdout)["figures"] == report["figures"]


@pytest.fixture
def agree(tmp_path):
    table = tmp_path / "labels.tsv"
    rows = ["text\t=ana\tБо б", "one\t+1\t+1", "two\t-1\t-1s", "three\t-M\t+NS", "four\t+1\t"]
    table.write_text("\n".join(rows), encoding="utf-8")
    return lambda *options: CliRunner().invoke(main, ["agree", str(table), "--scheme", "senticomments", *options])


def test_text_opens_with_the_answer_and_the_summary_goes_to_standard_error(agree):
    result = agree()
    assert result.stdout.index("Too early") < result.stdout.index("everybody") < result.stdout.index("=ana / Бо б")
    assert "labels.tsv" in result.stderr and "labels.tsv" not in result.stdout


def test_csv_keeps_names_from_running_as_formulas_and_numbers_as_numbers(agree):
    rows = list(csv.DictReader(io.StringIO(agree("--format", "csv", "--group", "@G==ana,Бо б").stdout)))
    assert {row["groups"] for row in rows} == {"", "'@G"}
    assert {row["annotators"] for row in rows} == {"", '\'=ana "Бо б"'}
    assert min(float(row["low"]) for row in rows if row["low"]) < 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--group", "G=ana"], 'names "ana", which is not among the annotators with answers: =ana, Бо б'),
        (["--speed", "G=7"], '"G", which is not among the groups: there are none'),
        (["--group", "G==ana", "--baseline", "g"], 'The baseline "g" is not a group. Name one of: G.'),
    ],
)
def test_a_wrong_name_is_refused_with_the_right_ones(agree, options, message):
    result = agree(*options)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_what_pages_and_help_import_needs_no_numpy(samsvar):
    program = (
        "import sys, django; django.setup();"
        "import samsvar.cli, annotation.figures.reports, annotation.analysis.report.output;"
        "assert not {'numpy', 'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], env=samsvar.env, check=True)
