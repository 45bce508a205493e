"""Logistic regressions over named features, kept as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse, special

from learning.opinions.decoding import Chances

# An example is a few groups of feature names. Each group is scaled to unit length.
Example = list[list[str]]
UNKNOWN = -1
NEVER = -30.0  # the logit of a class that training did not see


@dataclass
class Classifiers:
    """Several questions about the same examples."""

    columns: dict[str, int]
    rarity: Chances  # inverse document frequency, by column
    weights: list[Chances]  # by question: (columns and a bias) × classes

    @classmethod
    def train(cls, examples: Sequence[Example], questions: Sequence[tuple[int, list[int]]], strength: float) -> Self:
        """A question is its number of classes, and each example's class or UNKNOWN."""
        names = sorted({f"{group}{name}" for each in examples for group, names in enumerate(each) for name in names})
        trained = cls({name: column for column, name in enumerate(names)}, np.ones(len(names)), [])
        frequency = np.bincount(trained._table(examples).indices, minlength=len(names))
        trained.rarity = 1 + np.log((1 + len(examples)) / (1 + frequency))
        table = trained._table(examples)
        trained.weights = [_regress(table, size, np.array(answers), strength) for size, answers in questions]
        return trained

    def chances(self, examples: Sequence[Example]) -> list[Chances]:
        """By question: examples × classes."""
        table = self._table(examples)
        return [special.softmax(table @ weights[:-1] + weights[-1], axis=1) for weights in self.weights]

    def _table(self, examples: Sequence[Example]) -> Any:
        columns: list[int] = []
        sizes, starts = [], [0]
        for example in examples:
            for group, names in enumerate(example):
                known = {self.columns.get(f"{group}{name}", UNKNOWN) for name in names} - {UNKNOWN}
                columns += known
                sizes.append(len(known))
            starts.append(len(columns))
        places, group_of = np.array(columns, dtype=np.int64), np.repeat(np.arange(len(sizes)), sizes)
        values = self.rarity[places]
        values = values / np.sqrt(np.bincount(group_of, values**2))[group_of]
        return sparse.csr_matrix((values, places, starts), shape=(len(examples), len(self.columns)))

    def to_json(self) -> dict[str, Any]:
        return {
            "columns": list(self.columns),
            "rarity": self.rarity.tolist(),
            "weights": [weights.tolist() for weights in self.weights],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        columns = {name: column for column, name in enumerate(stored["columns"])}
        return cls(columns, np.array(stored["rarity"]), [np.array(weights) for weights in stored["weights"]])


def _regress(table: Any, size: int, answers: Chances, strength: float) -> Chances:
    from sklearn.linear_model import LogisticRegression

    weights, known = np.zeros((table.shape[1] + 1, size)), answers != UNKNOWN
    seen = np.unique(answers[known]).astype(np.int64)
    weights[-1] = np.where(np.isin(np.arange(size), seen), 0, NEVER)
    if len(seen) > 1:
        fitted = LogisticRegression(alpha=1 / strength, max_iter=1_000).fit(table[known], answers[known])
        # Of two classes, only the second has weights.
        weights[:, seen[-len(fitted.coef_) :]] = np.vstack([fitted.coef_.T, fitted.intercept_])
    return weights.round(5)
