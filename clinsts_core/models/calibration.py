"""Turns a score into a class, with a rule learnt from out-of-fold predictions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinsts_core.models.forest import Matrix
from clinsts_core.models.storage import Arrays
from clinsts_core.pairs import TOP_SCORE

CLASSES = np.arange(TOP_SCORE + 1)
# What a squared step away from the score costs, in probability. At 0 the likeliest class wins,
# which suits accuracy; a large value rounds the score, which suits correlation.
DISTANCE_COST = 0.1
_PENALTY = 1.0


def soft_classes(scores: NDArray[Any]) -> Matrix:
    """A row for each score; 3.25 gives 0.75 to class 3 and 0.25 to class 4."""
    shares: Matrix = np.maximum(1 - np.abs(scores.astype(np.float64)[:, None] - CLASSES), 0)
    return shares


def choose_classes(probabilities: Matrix) -> NDArray[np.int64]:
    cost = DISTANCE_COST * ((probabilities @ CLASSES)[:, None] - CLASSES) ** 2
    chosen: NDArray[np.int64] = (probabilities - cost).argmax(axis=1)
    return chosen


@dataclass(frozen=True)
class ClassRule:
    """A bell curve around the score, reshaped by logistic regression on further evidence.

    With few pairs the penalty leaves the bell curve alone, and the rule just rounds.
    """

    variance: NDArray[np.float64]
    weights: Matrix

    @classmethod
    def fit(cls, scores: NDArray[Any], evidence: Matrix, truth: NDArray[Any]) -> ClassRule:
        from scipy.optimize import minimize

        variance = np.array([max(float(np.mean((scores - truth) ** 2)), 0.05)])
        inputs, prior = _inputs(scores, evidence), _bell(scores, variance)
        wanted = soft_classes(np.floor(truth + 0.5))

        def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            logs = _log_softmax(prior + inputs @ flat.reshape(-1, len(CLASSES)))
            slope = (inputs.T @ (np.exp(logs) - wanted)).ravel() + _PENALTY * flat
            return float(_PENALTY / 2 * flat @ flat - (wanted * logs).sum()), slope

        start = np.zeros(inputs.shape[1] * len(CLASSES))
        found = minimize(loss, start, jac=True, method="L-BFGS-B").x
        return cls(variance, found.reshape(-1, len(CLASSES)))

    def probabilities(self, scores: NDArray[Any], evidence: Matrix) -> Matrix:
        logits = _bell(scores, self.variance) + _inputs(scores, evidence) @ self.weights
        return np.exp(_log_softmax(logits))

    def classes(self, scores: NDArray[Any], evidence: Matrix) -> NDArray[np.int64]:
        return choose_classes(self.probabilities(scores, evidence))

    def to_arrays(self) -> Arrays:
        return dict(vars(self))


def _inputs(scores: NDArray[Any], evidence: Matrix) -> Matrix:
    return np.column_stack([np.ones(len(scores)), soft_classes(scores), evidence])


def _bell(scores: NDArray[Any], variance: NDArray[np.float64]) -> Matrix:
    """Logits with heavy tails, since a rater now and then sees a pair quite differently."""
    logits: Matrix = -3 * np.log1p((scores[:, None] - CLASSES) ** 2 / (4 * variance))
    return logits


def _log_softmax(logits: Matrix) -> Matrix:
    shifted = logits - logits.max(axis=1, keepdims=True)
    logs: Matrix = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return logs
