"""A last stage that joins one or two members into a score, a class and an interval."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clinsts_core.models import storage
from clinsts_core.models.base import Floats, Predictions
from clinsts_core.models.calibration import CLASSES, ClassRule, choose_classes
from clinsts_core.models.forest import Matrix
from clinsts_core.models.lexical import identical
from clinsts_core.pairs import TOP_SCORE, TextPair

COVERAGE = 0.9
_LEAST_DEVIATION = 0.1


@dataclass(frozen=True)
class Stack:
    """Its input is indexed by pair, member, and then the score followed by each class's share."""

    member_weights: NDArray[np.float64]
    rule: ClassRule
    # The interval's half-width, in standard deviations of the predicted class.
    reach: NDArray[np.float64]

    @classmethod
    def fit(cls, members: Matrix, truth: Floats) -> Stack:
        """`members` holds out-of-fold outputs."""
        first, second = members[:, 0, 0], members[:, -1, 0]
        gap = second - first
        share = float(np.clip(gap @ (truth - first) / max(float(gap @ gap), 1e-9), 0, 1))
        weights = np.array([1 - share, share])[: members.shape[1]]
        rule = ClassRule.fit(*_evidence(members, weights), truth)
        scores, _, deviations = cls(weights, rule, np.zeros(1))._estimate(members)
        # Conformal prediction: the error that 90% of new pairs, like these, will stay within.
        errors = np.sort(np.abs(truth - scores) / deviations)
        rank = min(math.ceil(COVERAGE * (len(errors) + 1)), len(errors))
        return cls(weights, rule, errors[rank - 1 : rank])

    def apply(self, members: Matrix) -> Matrix:
        """A row for each pair: score, class, low, high, and the members' disagreement."""
        scores, probabilities, deviations = self._estimate(members)
        bounds = [scores - self.reach * deviations, scores + self.reach * deviations]
        # One member has none to disagree with, so its own doubt stands in.
        spread = members[:, :, 0].std(axis=1) if members.shape[1] > 1 else deviations
        rows = np.column_stack([scores, choose_classes(probabilities), *bounds, spread])
        return np.clip(rows, 0, TOP_SCORE)

    def _estimate(self, members: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        blend, shares = _evidence(members, self.member_weights)
        probabilities = self.rule.probabilities(blend, shares)
        # The expected class bends the blend to the raters' habits, but knows no fractions.
        scores = (blend + probabilities @ CLASSES) / 2
        variances = (probabilities * (CLASSES - scores[:, None]) ** 2).sum(axis=1)
        return scores, probabilities, np.maximum(np.sqrt(variances), _LEAST_DEVIATION)

    def to_arrays(self) -> storage.Arrays:
        arrays = dict(vars(self))
        return {**storage.prefixed("rule", arrays.pop("rule").to_arrays()), **arrays}

    @classmethod
    def from_arrays(cls, arrays: storage.Arrays) -> Stack:
        rule = ClassRule(**storage.under("rule", arrays))
        return cls(arrays["member_weights"], rule, arrays["reach"])


def predictions_from(pairs: Sequence[TextPair], rows: Matrix) -> Predictions:
    """`rows` are a stack's."""
    rows[identical(pairs)] = [TOP_SCORE] * 4 + [0]
    scores, classes, low, high, spread = np.ascontiguousarray(rows.T, dtype=np.float32)
    return Predictions(scores, classes.astype(np.int64), low, high, spread)


def _evidence(members: Matrix, weights: NDArray[np.float64]) -> tuple[Matrix, Matrix]:
    blend = np.clip(members[:, :, 0] @ weights, 0, TOP_SCORE)
    return blend, members[:, :, 1:].reshape(len(members), -1)
