"""Kernel ridge regression of the score and of each class, on blocks of features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinsts_core.models import storage
from clinsts_core.models.calibration import soft_classes
from clinsts_core.models.forest import Matrix
from clinsts_core.models.scaling import Scaler

# Time grows with the cube of this, and memory with its square.
MOST_ANCHORS = 6000
RIDGE = 0.15
_GAMMA = 0.5


class Block(NamedTuple):
    """Neighbouring features, and their weight.

    Measures say how alike a pair's sentences are: their blocks join in one Laplacian kernel.
    Topics say what the pair is about: each block scales that kernel by one of its own, so that
    pairs on one topic count for more.
    """

    width: int
    weight: float = 1.0
    is_topic: bool = False


@dataclass(frozen=True)
class KernelRidge:
    blocks: NDArray[np.float64]
    scaler: Scaler
    anchors: NDArray[np.float16]
    weights: Matrix
    offset: NDArray[np.float64]

    @classmethod
    def fit(
        cls, features: NDArray[Any], scores: NDArray[Any], blocks: Sequence[Block], seed: int
    ) -> KernelRidge:
        from scipy.linalg import cho_factor, cho_solve

        chosen = np.random.default_rng(seed).permutation(len(scores))[:MOST_ANCHORS]
        scaler, layout = Scaler.fit(features), np.array(blocks, dtype=np.float64)
        anchors = scaler.apply(features[chosen]).astype(np.float16)
        targets = np.column_stack([scores[chosen], soft_classes(scores[chosen])])
        gram = np.empty((len(anchors), len(anchors)))
        wide = anchors.astype(np.float64)
        for start in range(0, len(anchors), 512):
            gram[start : start + 512] = _kernel(wide[start : start + 512], wide, layout)
        gram[np.diag_indices_from(gram)] += RIDGE
        offset = targets.mean(axis=0)
        weights = cho_solve(cho_factor(gram.T, overwrite_a=True), targets - offset)
        return cls(layout, scaler, anchors, weights, offset)

    def predict(self, features: NDArray[Any]) -> Matrix:
        """A row for each pair: its score, then a rough share for each class."""
        similar = _kernel(self.scaler.apply(features), self.anchors.astype(np.float64), self.blocks)
        return similar @ self.weights + self.offset

    def to_arrays(self) -> storage.Arrays:
        arrays = dict(vars(self))
        return {**storage.prefixed("scaler", arrays.pop("scaler").to_arrays()), **arrays}

    @classmethod
    def from_arrays(cls, arrays: storage.Arrays) -> KernelRidge:
        scaler = Scaler(**storage.under("scaler", arrays))
        return cls(arrays["blocks"], scaler, arrays["anchors"], arrays["weights"], arrays["offset"])


def _kernel(rows: Matrix, columns: Matrix, blocks: NDArray[np.float64]) -> Matrix:
    shape, start = (len(rows), len(columns)), 0
    apart, topical = np.zeros(shape), np.full(shape, 1 - blocks[:, 1] @ blocks[:, 2])
    for width, weight, is_topic in blocks:
        part = slice(start, start := start + int(width))
        ours, theirs = rows[:, part], columns[:, part]
        squares = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
        if is_topic:
            topical += weight * np.exp(-_GAMMA / width * squares)
        else:
            apart += weight / width * squares
    kernel: Matrix = np.exp(-_GAMMA * np.sqrt(np.maximum(apart, 0))) * topical
    return kernel
