"""Pairs of annotators: a heat map, shown a block at a time for a large team, and a list with the weakest first."""

import math
from typing import Any

from django.core.paginator import Paginator
from django.http import QueryDict

from annotation.analysis.report.types import Figure
from frontend.dashboard import wording
from frontend.dashboard.stored import Measures, Readings, measures_in

BLOCK = 16
PAIRS_A_PAGE = 20
SHADES = 5


def present(readings: Readings, query: QueryDict) -> dict[str, Any]:
    view = readings.view(query.get("view"))
    pairs = readings.pairs[view["name"]]
    measures = measures_in(pairs)
    if not measures:
        return {"view": view}
    measure = next((name for name in measures if name == query.get("measure")), measures[0])
    group_order = {group["name"]: place for place, group in enumerate(readings.report["groups"])}
    people = sorted(readings.report["annotators"], key=lambda who: group_order.get(who["group"] or "", math.inf))
    # Most pairs of a large team share nothing, so people who would have an empty row or column are left out.
    paired = {name for names in pairs for name in names}
    row_blocks = Paginator([who for who in people if who["name"] in paired], BLOCK)
    rows = row_blocks.get_page(query.get("rows"))
    in_rows = {who["name"] for who in rows}
    partners = {other for names in pairs for one, other in (names, names[::-1]) if one in in_rows}
    column_blocks = Paginator([who for who in people if who["name"] in partners], BLOCK)
    columns = column_blocks.get_page(query.get("columns"))

    def cell(first: str, second: str) -> dict[str, Any]:
        figure = (pairs.get((first, second)) or pairs.get((second, first)) or {}).get(measure)
        return {"same": first == second, "figure": figure, "shade": _shade(figure)}

    def weakness(figures: Measures) -> float:
        value = figures[measure]["value"] if measure in figures else None
        return math.inf if value is None else value

    chosen = query.get("annotator")
    listed = sorted((names for names in pairs if not chosen or chosen in names), key=lambda key: weakness(pairs[key]))
    page = Paginator(listed, PAIRS_A_PAGE).get_page(query.get("page"))
    return {
        "view": view,
        "measure": wording.describe(measure, view["kind"]),
        "measures": [wording.describe(name, view["kind"]) for name in measures],
        "row_blocks": list(row_blocks),
        "column_blocks": list(column_blocks),
        "row_block": rows,
        "column_block": columns,
        "heat": [{"who": row, "cells": [cell(row["name"], column["name"]) for column in columns]} for row in rows],
        "annotator": chosen,
        "page": page,
        "rows": [
            {"name": wording.scope_name(names), "figures": [pairs[names].get(name) for name in measures]}
            for names in page
        ],
    }


def _shade(figure: Figure | None) -> str:
    """Alpha is coloured by its rating. The other measures have no thresholds, and get darker as they rise."""
    if not figure or figure["value"] is None:
        return "none"
    return figure.get("rating") or str(max(0, math.ceil(figure["value"] * SHADES)))
