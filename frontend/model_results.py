"""An evaluation, laid out for its page."""

import math
from typing import Any

from annotation.training import output

SHADES = 5
LEFT, RIGHT, TOP, BOTTOM = 70, 370, 24, 190  # the plot within the curve's 400 by 240
MOST_VIEWS = 30


def main_lines(lines: list[output.Line]) -> list[output.Line]:
    """Of a view of labels: its main measure, and alpha where the annotators have one to compare with."""
    firsts = _first_lines(lines)
    return [
        line
        for line in lines
        if line.view["kind"] != "labels"
        or line is firsts[line.view["name"]]
        or (line.agreement and line.model["measure"] == "alpha")
    ]


def headlines(result: dict[str, Any]) -> list[output.Line]:
    """Each view's main measure."""
    return list(_first_lines(output.lines_of(result)).values())


def against_baseline(result: dict[str, Any]) -> dict[str, Any]:
    """How many views have a main score and a baseline, and in which the model does no better."""
    scores = [
        (line.view["title"], line.model["value"], line.baseline["value"]) for line in headlines(result) if line.baseline
    ]
    beats = [(title, model > base) for title, model, base in scores if model is not None and base is not None]
    behind = [title for title, does in beats if not does]
    return {"views": len(beats), "ahead": len(beats) - len(behind), "behind": behind}


def closer_looks(result: dict[str, Any]) -> list[dict[str, Any]]:
    """For each view, its confusion matrix and the learning curve of its first measure."""
    confusions, curves = {one["view"]: one for one in result["confusions"]}, output.curves_of(result)
    first = _first_lines(output.lines_of(result))
    looks = []
    for view in result["views"]:
        if line := first.get(view["name"]):
            points = curves.get((view["name"], line.model["measure"]), [])
            look = {
                "view": view,
                "measure": line.model["measure"],
                "matrix": _matrix(confusions[view["name"]], view) if view["name"] in confusions else None,
                "curve": _curve(points, line.baseline["value"] if line.baseline else None) if points[1:] else None,
            }
            looks += [look] if look["matrix"] or look["curve"] else []
    return looks[:MOST_VIEWS]


def _first_lines(lines: list[output.Line]) -> dict[str, output.Line]:
    firsts: dict[str, output.Line] = {}
    for line in lines:
        firsts.setdefault(line.view["name"], line)
    return firsts


def _matrix(confusion: dict[str, Any], view: dict[str, Any]) -> dict[str, Any]:
    """Shaded by each row's share, so that a rare class shows as clearly as a common one."""
    names, counts = output.counts_of(confusion, view["classes"])
    rows = [
        (name, [(count, math.ceil(SHADES * count / max(sum(row), 1)), at == place) for at, count in enumerate(row)])
        for place, (name, row) in enumerate(zip(names, counts, strict=True))
    ]
    return {"classes": names, "rows": rows, "hidden": sum(map(bool, confusion["class_counts"])) - len(names)}


def _curve(points: list[tuple[int, float]], baseline: float | None) -> dict[str, Any]:
    """Each step to the right multiplies the training items by the same factor."""
    values = [value for _, value in points] + ([] if baseline is None else [baseline])
    low = min(math.floor(min(values) * 10), 9)
    high = max(math.ceil(max(values) * 10), low + 1)
    sizes = [math.log(max(items, 1)) for items, _ in points]

    def y(value: float) -> int:
        return round(BOTTOM - (value * 10 - low) / (high - low) * (BOTTOM - TOP))

    def x(size: float) -> int:
        return round(LEFT + (size - min(sizes)) / (max(sizes) - min(sizes) or 1) * (RIGHT - LEFT))

    return {
        "points": [(x(size), y(value), items, value) for size, (items, value) in zip(sizes, points, strict=True)],
        "ticks": [(y(tenth / 10), tenth / 10) for tenth in range(low, high + 1, 1 + (high - low > 5))],
        "baseline": None if baseline is None else y(baseline),
    }
