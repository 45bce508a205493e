"""Small studies for tests of the measures."""

import numpy as np

from agreement.labels import measure_agreement
from agreement.ratings import Ratings, Scale
from annotation.analysis.builder import build_report
from annotation.analysis.report.types import FigureIndex
from annotation.analysis.study import study_from_records
from annotation.formats.records import AnswerRecord, ItemRecord
from annotation.schemes import parse_scheme, scheme_source
from annotation.schemes.values import value_of

MISSING = -1


def ratings_of(table, documents=None):
    """From a row of codes for each rater."""
    table = np.asarray(table).T
    item, rater = np.nonzero(table != MISSING)
    return Ratings(item, item if documents is None else np.asarray(documents)[item], rater, table[item, rater])


def measured(table, classes, level="nominal", documents=None):
    return measure_agreement(ratings_of(table, documents), [Scale.plain(classes, level)])[0].estimates


def coders(text):
    """Values from 1, `.` for a missing one, and `/` between raters."""
    return [[MISSING if cell == "." else int(cell) - 1 for cell in row.split()] for row in text.split("/")]


def report_of(answers, source=None, seconds=None, **options):
    """From each annotator's labels, with `.` for a missing one."""
    scheme = parse_scheme(source or scheme_source("senticomments"))
    records = [
        ItemRecord(
            str(number),
            "text",
            str(number),
            [
                AnswerRecord(name, value_of(scheme, code), seconds[name][number] if name in (seconds or {}) else None)
                for name, code in zip(answers, codes, strict=True)
                if code != "."
            ],
        )
        for number, codes in enumerate(zip(*(labels.split() for labels in answers.values()), strict=True))
    ]
    report = build_report(study_from_records(scheme, records, **options))
    return report, FigureIndex(report)
