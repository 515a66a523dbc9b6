"""Kernel ridge regression of the score and of each class, on blocks of features."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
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
_ROWS_AT_ONCE = 512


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
        for rows, similar in _Kernel(anchors, layout).in_parts(anchors):
            gram[rows] = similar
        gram[np.diag_indices_from(gram)] += RIDGE
        offset = targets.mean(axis=0)
        weights = cho_solve(cho_factor(gram.T, overwrite_a=True), targets - offset)
        return cls(layout, scaler, anchors, weights, offset)

    def predict(self, features: NDArray[Any]) -> Matrix:
        """A row for each pair: its score, then a rough share for each class."""
        outputs = np.empty((len(features), len(self.offset)))
        for rows, similar in self._kernel.in_parts(self.scaler.apply(features)):
            outputs[rows] = similar @ self.weights + self.offset
        return outputs

    @cached_property
    def _kernel(self) -> _Kernel:
        return _Kernel(self.anchors, self.blocks)

    def to_arrays(self) -> storage.Arrays:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return {**storage.prefixed("scaler", arrays.pop("scaler").to_arrays()), **arrays}

    @classmethod
    def from_arrays(cls, arrays: storage.Arrays) -> KernelRidge:
        scaler = Scaler(**storage.under("scaler", arrays))
        return cls(arrays["blocks"], scaler, arrays["anchors"], arrays["weights"], arrays["offset"])


class _Kernel:
    """How like each anchor a row is."""

    def __init__(self, anchors: NDArray[np.float16], blocks: NDArray[np.float64]) -> None:
        widths, weights, is_topic = blocks[:, 0].astype(int), blocks[:, 1], blocks[:, 2] > 0
        self._floor = 1 - float(weights @ is_topic)
        self._measured = np.repeat(~is_topic, widths)
        self._stretch = _GAMMA * np.sqrt(np.repeat(weights / widths, widths)[self._measured])
        # A root magnifies errors near zero, so only these distances need 64 bits.
        self._measures = _distances_to(anchors[:, self._measured] * self._stretch)
        self._topics = []
        for end, width, weight in zip(
            widths.cumsum()[is_topic], widths[is_topic], weights[is_topic], strict=True
        ):
            part = slice(end - width, end)
            exponents = _distances_to(anchors[:, part].astype(np.float32))
            exponents *= -_GAMMA / width
            exponents[:, -1] += np.log(weight)
            self._topics.append((part, exponents))

    def in_parts(self, rows: NDArray[Any]) -> Iterator[tuple[slice, Matrix]]:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            yield part, self._of(rows[part])

    def _of(self, rows: NDArray[Any]) -> Matrix:
        similar: Matrix = _extended(rows[:, self._measured] * self._stretch) @ self._measures.T
        np.sqrt(np.maximum(similar, 0, out=similar), out=similar)
        np.exp(np.negative(similar, out=similar), out=similar)
        if self._topics:
            topical = np.full(similar.shape, self._floor, np.float32)
            room = np.empty_like(topical)
            for part, exponents in self._topics:
                np.matmul(_extended(rows[:, part].astype(np.float32)), exponents.T, out=room)
                topical += np.exp(room, out=room)
            similar *= topical
        return similar


def _extended(rows: NDArray[Any]) -> NDArray[Any]:
    squares = (rows**2).sum(axis=1, keepdims=True)
    return np.hstack([rows, squares, np.ones_like(squares)])


def _distances_to(anchors: NDArray[Any]) -> NDArray[Any]:
    """An extended row times one of these is its squared distance from that anchor."""
    squares = (anchors**2).sum(axis=1, keepdims=True)
    return np.hstack([-2 * anchors, np.ones_like(squares), squares])
