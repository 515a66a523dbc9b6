"""Standardises features by the mean and spread that they had in training."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinsts_core.models.storage import Arrays

# One odd feature, such as a pasted page's length, must not outweigh all the others.
MOST_DEVIATIONS = 6.0


@dataclass(frozen=True)
class Scaler:
    mean: NDArray[np.float64]
    # Zero for a feature that never varied, so that it counts for nothing later either.
    factor: NDArray[np.float64]

    @classmethod
    def fit(cls, features: NDArray[Any]) -> Scaler:
        spread = features.std(axis=0, dtype=np.float64)
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
        return cls(features.mean(axis=0, dtype=np.float64), factor)

    def apply(self, features: NDArray[Any]) -> NDArray[np.float64]:
        scaled: NDArray[np.float64] = features - self.mean
        scaled *= self.factor
        return scaled.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS, out=scaled)

    def to_arrays(self) -> Arrays:
        return dict(vars(self))
