"""A report as JSON and as CSV. No NumPy."""

import csv
import io
import json

from annotation.analysis.report.types import Report
from annotation.formats.cells import safe_cell

CSV_COLUMNS = (
    *("measure", "view", "groups", "annotators", "value", "low", "high", "n", "reason"),
    *("note", "rating", "source", "verdict", "pays_off_share"),
)


def as_json(report: Report) -> str:
    return json.dumps(report, ensure_ascii=False, allow_nan=False, indent=1) + "\n"


def as_csv(report: Report, columns: tuple[str, ...] = CSV_COLUMNS) -> str:
    """A row for each figure. Numbers are in full, and no name can run as a formula."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in report["figures"])
    return output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, list):
        # Names are parted by spaces; one that holds a space is quoted, as in a table of its own.
        names = io.StringIO()
        csv.writer(names, delimiter=" ", lineterminator="").writerow(value)
        value = names.getvalue()
    return safe_cell(value) if isinstance(value, str) else value
