"""An opinion model's evaluation as plain JSON, with the figures and views of the report."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from annotation.analysis.opinions.views import OVERLAP_MEASURES, OpinionViews
from annotation.analysis.report.types import Confusion, Figure, ViewInfo, figure
from annotation.schemes.definition import Opinions
from learning.opinions.evaluation import Evaluation
from learning.opinions.scoring import Scores

GOLD = "gold"
BASELINE = "baseline"


class CurvePoint(TypedDict):
    items: int  # trained on
    figures: list[Figure]


class OpinionEvaluation(TypedDict):
    """Gold and a model are compared as a pair of annotators would be: `annotators` is [GOLD, model or BASELINE]."""

    model: str
    items: dict[str, int]  # in train, dev and test
    settings: dict[str, float]  # chosen on dev
    views: list[ViewInfo]
    figures: list[Figure]
    confusions: list[Confusion]  # gold by row
    curve: list[CurvePoint]
    notes: list[str]


def evaluation_report(definition: Opinions, name: str, evaluation: Evaluation) -> OpinionEvaluation:
    views, splits, scores = OpinionViews(definition, labels_used=False), evaluation.splits, evaluation.scores
    tables = zip([*views.spans, *views.aligned], [*scores.role_confusions, *scores.field_confusions], strict=True)
    return {
        "model": name,
        "items": {"train": len(splits.train), "dev": len(splits.dev), "test": len(splits.test)},
        "settings": evaluation.model.settings,
        "views": [*views.spans, views.opinion, *views.aligned],
        "figures": [*_figures(views, name, scores), *_figures(views, BASELINE, evaluation.baseline)],
        "confusions": [
            {
                "view": view["name"],
                "groups": [],
                "annotators": [GOLD, name],
                "symmetric": False,
                "cells": [[row, column, int(table[row, column])] for row, column in np.argwhere(table).tolist()],
                "class_counts": (table.sum(axis=0) + table.sum(axis=1)).tolist(),
            }
            for view, table in tables
            if table.any()
        ],
        "curve": [{"items": items, "figures": list(_figures(views, name, point))} for items, point in evaluation.curve],
        "notes": [*splits.notes, "The baseline marks each whole item, links nothing, and gives the commonest values."],
    }


def _figures(views: OpinionViews, name: str, scores: Scores) -> Iterator[Figure]:
    pair = (GOLD, name)
    for view, estimates in zip(views.spans, scores.roles, strict=True):
        for measure, estimate in zip(OVERLAP_MEASURES, estimates, strict=True):
            yield figure(measure, view["name"], estimate, annotators=pair)
    yield figure("graph_f1", views.opinion["name"], scores.graph, annotators=pair)
    for view, estimate in zip(views.aligned, scores.fields, strict=True):
        yield figure("percent", view["name"], estimate, annotators=pair)
