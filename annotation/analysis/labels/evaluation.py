"""A label model's evaluation as plain JSON, with the figures and views of the report."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from agreement.estimates import Estimate
from agreement.labels import measure_agreement
from agreement.ratings import Ratings, Scale
from annotation.analysis.labels.figures import class_values
from annotation.analysis.labels.views import SET_VIEW
from annotation.analysis.opinions.evaluation import BASELINE, GOLD, CurvePoint
from annotation.analysis.report.types import Confusion, Figure, ViewInfo, figure
from annotation.schemes.definition import Scheme
from annotation.schemes.label_sets import ALL_LABELS
from learning.labels.evaluation import Evaluation, Scores, ViewResult
from learning.labels.scoring import main_measure, micro_f1

AGREEMENT_MEASURES = ("percent", "kappa", "alpha")


class LabelEvaluation(TypedDict):
    """Shaped as an opinion model's: `annotators` is [GOLD, model or BASELINE]. A view's main measure comes first."""

    model: str
    items: dict[str, int]  # gold
    settings: dict[str, float]  # folds, and folds_run
    views: list[ViewInfo]
    figures: list[Figure]
    confusions: list[Confusion]  # gold by row
    curve: list[CurvePoint]  # each point is of one view, as views have folds of their own
    notes: list[str]


def evaluation_report(scheme: Scheme, name: str, evaluation: Evaluation) -> LabelEvaluation:
    results = evaluation.results
    levels = {view.name: view.level for view in scheme.label_views}
    scores = {result.view.name: result.scores | _agreement(result, levels[result.view.name]) for result in results}
    baselines = {result.view.name: result.baseline for result in results}
    scores |= {view.name: {main_measure(view): Estimate.undefined(reason)} for view, reason in evaluation.skipped}
    views: list[ViewInfo] = [
        {
            "name": view.name,
            "title": view.heading,
            "description": view.description,
            "kind": "labels",
            "level": view.level,
            "classes": scheme.classes(view),
        }
        for view in scheme.label_views
        if view.name in scores
    ]
    notes = [*evaluation.notes, *_notes(evaluation)]
    if scheme.multiple and len(results) > 1:
        if len(results) < len(scheme.labels):
            pooled = f"{len(results)} of the {len(scheme.labels)} labels"
            notes.append(f"Micro F1 pools only the {pooled} that were scored. Misses of the others do not lower it.")
        views.insert(0, {**SET_VIEW, "description": "The choices of all the labels that could be scored, pooled."})
        scores[ALL_LABELS] = {"micro_f1": micro_f1([(each.gold, each.predicted, each.documents) for each in results])}
        always = [(each.gold, np.ones_like(each.gold), each.documents) for each in results]
        baselines[ALL_LABELS] = {"micro_f1": micro_f1(always)}
    return {
        "model": name,
        "items": {"gold": evaluation.items},
        "settings": {"folds": evaluation.folds, "folds_run": evaluation.folds_run},
        "views": views,
        "figures": [
            *(row for view in views for row in _figures(view["name"], name, scores[view["name"]])),
            *(row for view in views for row in _figures(view["name"], BASELINE, baselines.get(view["name"], {}))),
        ],
        "confusions": [
            {
                "view": result.view.name,
                "groups": [],
                "annotators": [GOLD, name],
                "symmetric": False,
                "cells": [[*cell, int(result.confusion[*cell])] for cell in np.argwhere(result.confusion).tolist()],
                "class_counts": (result.confusion.sum(axis=0) + result.confusion.sum(axis=1)).tolist(),
            }
            for result in results
        ],
        "curve": [
            {"items": items, "figures": list(_figures(result.view.name, name, point))}
            for result in results
            for items, point in result.curve
        ],
        "notes": notes,
    }


def _agreement(result: ViewResult, level: str) -> Scores:
    """Gold and the model as two annotators, which is how the model compares with the team's own agreement."""
    count, classes = len(result.gold), list(result.view.classes)
    codes = np.column_stack([result.gold, result.predicted]).ravel()
    ratings = Ratings(np.arange(count).repeat(2), result.documents.repeat(2), np.tile([0, 1], count), codes)
    [found] = measure_agreement(ratings, [Scale(np.arange(len(classes)), class_values(classes), level)])
    return {measure: found.estimates[measure] for measure in AGREEMENT_MEASURES}


def _figures(view: str, name: str, scores: Scores) -> Iterator[Figure]:
    return (figure(measure, view, estimate, annotators=(GOLD, name)) for measure, estimate in scores.items())


def _notes(evaluation: Evaluation) -> Iterator[str]:
    if evaluation.folds_run < evaluation.folds:
        yield f"Only {evaluation.folds_run} of the {evaluation.folds} folds ran, so the figures rest on fewer items."
    if any(not result.view.mark for result in evaluation.results):
        yield "The baseline gives every text the commonest class of the training folds."
    if any(result.view.mark for result in evaluation.results):
        yield "In a view of yes or no, the baseline says yes to every text, which is the best guess by F1."
