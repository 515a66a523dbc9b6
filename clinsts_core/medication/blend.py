"""The support vector regression that joins the graph's score and the base model's."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.svm import SVR

from clinsts_core.medication.differences import Numbers
from clinsts_core.medication.routing import Indices
from clinsts_core.pairs import TOP_SCORE

# (C, ε). The published pair, C = 2 and ε = 0.7, is among them.
GRID = tuple(product((0.5, 2.0, 8.0), (0.1, 0.3, 0.7)))
GRID_FOLDS = 3
# An SVR's cost grows with the square of its rows, and two features need no more than this.
_MOST_ROWS = 3000
_MOST_GRID_ROWS = 1200
_ROWS_A_BATCH = 1000


@dataclass(frozen=True)
class Blend:
    """A fitted RBF kernel machine as plain numbers, so that it is saved without pickling."""

    c: float
    epsilon: float
    gamma: float
    intercept: float
    vectors: list[list[float]]
    coefficients: list[float]

    @classmethod
    def fit(cls, features: Numbers, scores: Numbers, c: float, epsilon: float) -> Blend:
        """`features` has two columns: the graph's score and the base score."""
        rows = _evenly(len(scores), _MOST_ROWS)
        # scikit-learn's gamma="scale", which it does not make public once fitted.
        gamma = 1 / (features.shape[1] * (float(features.var()) or 1))
        machine = SVR(C=c, epsilon=epsilon, gamma=gamma).fit(features[rows], scores[rows])
        return cls(
            c,
            epsilon,
            gamma,
            float(machine.intercept_[0]),
            machine.support_vectors_.tolist(),
            machine.dual_coef_[0].tolist(),
        )

    def predict(self, features: Numbers) -> Numbers:
        vectors = np.array(self.vectors).reshape(-1, 2)
        scores = np.empty(len(features))
        for first in range(0, len(features), _ROWS_A_BATCH):
            rows = slice(first, first + _ROWS_A_BATCH)
            squares = sum((features[rows, [k]] - vectors[:, k]) ** 2 for k in range(2))
            scores[rows] = (np.exp(-self.gamma * squares) * self.coefficients).sum(axis=1)
        return np.clip(scores + self.intercept, 0, TOP_SCORE)


def search_grid(features: Numbers, scores: Numbers, folds: Indices) -> tuple[float, float]:
    """The C and ε with the least cross-validated mean squared error."""
    rows = _evenly(len(scores), _MOST_GRID_ROWS)
    features, scores = features[rows], scores[rows]
    parts = np.unique(folds[rows], return_inverse=True)[1] % GRID_FOLDS
    results = []
    for c, epsilon in GRID:
        predictions = np.empty(len(scores))
        for part in np.unique(parts):
            held = parts == part
            blend = Blend.fit(features[~held], scores[~held], c, epsilon)
            predictions[held] = blend.predict(features[held])
        results.append((float(np.mean((predictions - scores) ** 2)), c, epsilon))
    return min(results)[1:]


def _evenly(count: int, most: int) -> Indices:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
