"""The linear classifiers. Each ends as weights, (columns and a bias) × classes, whose softmax gives the chances."""

import warnings
from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.svm import LinearSVC

from agreement.tables import Floats, Ints, Matrix
from learning.labels.base import Question
from learning.labels.folds import deal, documents_by_class
from learning.labels.scoring import merit
from learning.progress import Progress

STRENGTHS = (0.01, 0.1, 1.0, 10.0, 100.0)  # C
BLENDS = (0.25, 0.5)  # beta: the SVM's share of NBSVM
INNER_FOLDS = 5
NEVER = -1e9  # the bias of a class that training did not see
SHARPNESS = 2.0  # from an SVM's margins to logits
# LIBLINEAR's own tolerance for its dual solvers is 0.1; scikit-learn's is a thousand times as tight, to no gain.
SOLVING: dict[str, Any] = {"dual": True, "tol": 0.01, "max_iter": 200, "random_state": 0}


class Solver(NamedTuple):
    # From a table, classes that count from 0 without gaps, and C, to weights: one for each variant that C serves.
    solve: Callable[[Matrix, Ints, float], list[Floats]]
    tuned: bool = False
    variants: int = 1
    thresholds: bool = False  # for a mark, the threshold is tuned


def train(solver: Solver, table: Matrix, question: Question, documents: Ints, seed: int, progress: Progress) -> Floats:
    strength, variant = _tune(solver, table, question, documents, seed, progress) if solver.tuned else (1.0, 0)
    weights = _weights(solver, table, question, strength)[variant]
    if solver.thresholds and question.marked:
        weights[-1, 1] -= _threshold(solver, table, question, documents, seed, progress)
    return weights


def logits(weights: Floats, table: Matrix) -> Floats:
    return table @ weights[:-1] + weights[-1]


def _tune(
    solver: Solver, table: Matrix, question: Question, documents: Ints, seed: int, progress: Progress
) -> tuple[float, int]:
    """By the main measure over inner folds. Of equal settings, the most regularised wins."""
    folds, answers = min(INNER_FOLDS, len(np.unique(documents))), question.answers
    if folds < 2:
        return 1.0, 0
    fold_of = deal(answers, documents, folds, seed)
    predicted: dict[tuple[float, int], Ints] = {}
    for fold, strength in progress.over(list(product(range(folds), STRENGTHS)), "Tuning"):
        test = fold_of == fold
        variants = _weights(solver, table[~test], Question(question.size, answers[~test]), strength)
        for variant, weights in enumerate(variants):
            found = predicted.setdefault((strength, variant), np.zeros_like(answers))
            found[test] = logits(weights, table[test]).argmax(axis=1)
    return max(predicted, key=lambda setting: merit(question, predicted[setting]))


def _threshold(
    solver: Solver, table: Matrix, question: Question, documents: Ints, seed: int, progress: Progress
) -> float:
    """The one with the best F1 over inner folds. At 0, a rare mark would hardly ever be given."""
    answers = question.answers
    if documents_by_class(answers, documents, 2).min() < INNER_FOLDS:
        return 0.0
    fold_of, margins = deal(answers, documents, INNER_FOLDS, seed), np.zeros(len(answers))
    for fold in progress.over(range(INNER_FOLDS), "Tuning"):
        test = fold_of == fold
        [weights] = _weights(solver, table[~test], Question(2, answers[~test]), 1.0)
        margins[test] = logits(weights, table[test]) @ [-1, 1]
    precision, recall, cuts = precision_recall_curve(answers, margins)
    best = (precision * recall / np.maximum(precision + recall, 1e-9))[:-1].argmax()
    return float(cuts[max(best - 1, 0) : best + 1].mean())


def _weights(solver: Solver, table: Matrix, question: Question, strength: float) -> list[Floats]:
    seen, answers = np.unique(question.answers, return_inverse=True)
    full = np.zeros((solver.variants, table.shape[1] + 1, question.size))
    full[:, -1] = NEVER
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn takes many classes among few texts for a sign of regression.
        warnings.filterwarnings("ignore", "The number of unique classes")
        full[:, :, seen] = solver.solve(table, answers, strength) if len(seen) > 1 else 0
    return list(full)


def _both_sides(planes: Floats) -> Floats:
    """Of two classes, only the second has a plane."""
    return np.hstack([-planes, planes]) / 2 if planes.shape[1] == 1 else planes


def _planes(fitted: Any) -> Floats:
    return np.vstack([fitted.coef_.T, fitted.intercept_])


def _each_against_rest(answers: Ints) -> list[Any]:
    return [answers == each for each in (range(answers.max() + 1) if answers.max() > 1 else [1])]


def _mnb(table: Matrix, answers: Ints, _: float) -> list[Floats]:
    fitted = MultinomialNB().fit(table, answers)
    return [np.vstack([fitted.feature_log_prob_.T, fitted.class_log_prior_])]


def _cnb(table: Matrix, answers: Ints, _: float) -> list[Floats]:
    fitted = ComplementNB().fit(table, answers)
    return [np.vstack([fitted.feature_log_prob_.T, np.zeros(len(fitted.classes_))])]


def _lr(table: Matrix, answers: Ints, strength: float) -> list[Floats]:
    regression = LogisticRegression(alpha=1 / strength, solver="newton-cg", tol=1e-3)
    return [_both_sides(np.hstack([_planes(regression.fit(table, side)) for side in _each_against_rest(answers)]))]


def _svm(table: Matrix, answers: Ints, strength: float, class_weight: str | None = None) -> list[Floats]:
    fitted = LinearSVC(C=strength, class_weight=class_weight, **SOLVING).fit(table, answers)
    return [SHARPNESS * _both_sides(_planes(fitted))]


def _balanced_svm(table: Matrix, answers: Ints, _: float) -> list[Floats]:
    """C is not tuned: it is one over the mean squared length of a row, as in SVMlight."""
    return _svm(table, answers, table.shape[0] / (table.data @ table.data), "balanced")


def _nbsvm(table: Matrix, answers: Ints, strength: float) -> list[Floats]:
    """After Wang and Manning (2012). It takes a table of ones, unless TF-IDF was asked for."""
    planes: list[list[Floats]] = [[] for _ in BLENDS]
    for side in _each_against_rest(answers):
        inside, outside = 1 + table.T @ side.astype(float), 1 + table.T @ (~side).astype(float)
        ratio = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
        weighted = table.copy()
        weighted.data *= ratio[weighted.indices]
        fitted = LinearSVC(C=strength, **SOLVING).fit(weighted, side)
        svm = np.append(fitted.coef_[0] * ratio, fitted.intercept_)
        bayes = np.abs(fitted.coef_).mean() * np.append(ratio, np.log(side.sum() / (~side).sum()))
        for found, blend in zip(planes, BLENDS, strict=True):
            found.append((1 - blend) * bayes + blend * svm)
    return [SHARPNESS * _both_sides(np.column_stack(found)) for found in planes]


MNB, CNB, BALANCED_SVM = Solver(_mnb), Solver(_cnb), Solver(_balanced_svm, thresholds=True)
LR, SVM, NBSVM = Solver(_lr, tuned=True), Solver(_svm, tuned=True), Solver(_nbsvm, tuned=True, variants=len(BLENDS))
