"""Confusion matrices: which classes people mix up."""

import math
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _

from annotation.analysis.report.types import Confusion, noun_of
from frontend.dashboard import wording
from frontend.dashboard.pairs import SHADES
from frontend.dashboard.stored import Readings
from frontend.evidence import cell_query

# A scheme of hundreds of labels would fill the page with zeros.
MAX_CLASSES = 20
COMMONEST = 3


def present(readings: Readings, query: QueryDict) -> dict[str, Any]:
    view = readings.view(query.get("view") or _finest_labels(readings))
    pair = query.getlist("pair")
    matrices = [
        _matrix(confusion, view["classes"])
        for confusion in readings.report["confusions"]
        if confusion["view"] == view["name"]
        and sorted(confusion["annotators"]) == sorted(pair)
        and len(confusion["groups"]) < 2
        and confusion["cells"]
    ]
    units = {"span": _("words"), "aligned": noun_of(readings.report).many}.get(view["kind"], _("items"))
    return {"view": view, "pair": wording.scope_name(pair) if pair else "", "matrices": matrices, "units": units}


def _finest_labels(readings: Readings) -> str | None:
    """A coarser view hides which labels get mixed up. Where there are spans, they come first."""
    views = readings.report["views"]
    if all(view["kind"] == "labels" for view in views):
        return max(views, key=lambda view: len(view["classes"]))["name"]
    return None


def _matrix(confusion: Confusion, classes: list[str]) -> dict[str, Any]:
    counts = {(row, column): count for row, column, count in confusion["cells"]}
    mixed = sorted(((count, cell) for cell, count in counts.items() if cell[0] != cell[1]), key=lambda pair: -pair[0])
    most_agreed = max((count for (row, column), count in counts.items() if row == column), default=0)
    by_trouble = dict.fromkeys([*(place for _count, cell in mixed for place in cell), *range(len(classes))])
    shown = sorted(list(by_trouble)[:MAX_CLASSES])

    def cell(row: int, column: int) -> dict[str, Any] | None:
        if confusion["symmetric"] and row > column:
            return None
        count = counts.get((row, column), 0)
        most = most_agreed if row == column else mixed[0][0] if mixed else 0
        shade = math.ceil(SHADES * count / most) if count else 0
        query = cell_query(confusion, classes[row], classes[column])
        return {"count": count, "agrees": row == column, "shade": shade, "query": query}

    return {
        "name": wording.scope_name(confusion["annotators"] or confusion["groups"]),
        "annotators": [] if confusion["symmetric"] else confusion["annotators"],
        "classes": [classes[place] for place in shown],
        "hidden_classes": len(classes) - len(shown),
        "rows": [
            {
                "name": classes[row],
                "cells": [cell(row, column) for column in shown],
                "answers": confusion["class_counts"][row],
            }
            for row in shown
        ],
        "total": sum(counts.values()),
        "disagreements": sum(count for count, _cell in mixed),
        "commonest": [(classes[row], classes[column], count) for count, (row, column) in mixed[:COMMONEST]],
    }
