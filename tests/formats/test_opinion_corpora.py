"""Known answers for NoReC_fine (Øvrelid, Mæhlum, Barnes and Velldal, LREC 2020) and SentiComments.SR."""

import json

import pytest

from annotation.analysis.corpus.output import figures
from annotation.analysis.report.types import FigureIndex
from annotation.figures import corpus_statistics, reports
from annotation.formats.reading import ReadOptions, read_paths
from annotation.transfer import importing
from tests.support import factories

# The 2019 release against the curated one, from a separate, plain implementation of the definitions.
SPAN_MEASURES = ("binary_f1", "proportional_f1", "exact_f1", "kappa")
PAIRS = {
    "holder": dict(zip(SPAN_MEASURES, (0.724138, 0.741935, 0.724138, 0.741060), strict=True)),
    "target": dict(zip(SPAN_MEASURES, (0.804655, 0.765502, 0.722656, 0.750779), strict=True)),
    "expression": dict(zip(SPAN_MEASURES, (0.930808, 0.802522, 0.577674, 0.750208), strict=True)),
    "polarity": {"percent": 0.970588, "kappa": 0.933145},
    "intensity": {"percent": 0.772861, "kappa": 0.423291},
    "opinion": {"graph_f1": 0.673825},
}


def load(project, path, **options):
    records = read_paths([path], project.scheme, ReadOptions(**options)).records
    importing.import_records(project=project, records=records, name=path.name)


def test_two_versions_agree_as_known_from_files_and_from_the_database(corpora, samsvar, db):
    folders = [corpora / "norec-fine-pairs" / name for name in ("first", "curated")]
    from_files = json.loads(samsvar("agree", *folders, "--scheme", "norec-fine", "--format", "json").stdout)
    project = factories.make_project(scheme="norec-fine")
    for folder in folders:
        load(project, folder, annotator=folder.name)
    from_rows = reports.compute_report(project)
    assert from_rows["figures"] == from_files["figures"]
    index = FigureIndex(from_files)
    for view, measures in PAIRS.items():
        for measure, value in measures.items():
            row = index.get(measure, view)
            assert row["value"] == pytest.approx(value, abs=0.00001)
            assert row["low"] < value < row["high"]
    assert [index.get("kappa", view)["n"] for view in ("target", "polarity", "intensity")] == [1567, 340, 339]


def test_ovrelid_2020_table_3(corpora, db):
    project = factories.make_project(scheme="norec-fine")
    load(project, corpora / "norec-fine-paper")
    found = {}
    for row in figures(corpus_statistics.compute(project)):
        found.setdefault((row["table"], row["name"]), []).append(row["value"])
    assert found["size", "documents"] == [230, 33, 35, 298]
    assert found["size", "items"] == [5915, 1151, 895, 7961]
    assert found["role:holder", "spans"] == [584, 76, 75, 735]
    assert found["role:target", "spans"] == [4458, 832, 709, 5999]
    assert found["role:expression", "spans"] == [5659, 1050, 872, 7581]
    names = ["positive/strong", "negative/strong", "positive/slight", "negative/slight"]
    assert [found["attributes:polarity/intensity", name][-1] for name in names] == [1270, 292, 190, 330]
    assert found["attribute:type", "fact-implied"][-1] == 380
    assert found["flags", "general-target"][-1] == 2186


def test_the_labels_of_senticomments(corpora, project):
    load(project, corpora / "senticomments" / "SentiComments.SR.corr.txt", columns=("label", "id", "text"))
    rows = figures(corpus_statistics.compute(project))
    assert {row["name"]: row["value"] for row in rows if row["table"] == "labels"} == {
        **{"+1": 1451, "+1s": 1, "-1": 706, "-1s": 99, "+M": 287, "+Ms": 2},
        **{"-M": 313, "-Ms": 12, "+NS": 398, "-NS": 221},
    }
