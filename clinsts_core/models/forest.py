"""Fitted regression trees as plain arrays, which outlive any version of scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinsts_core.models.storage import Arrays

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Forest:
    """All trees' nodes in one list. A leaf has feature -1, and its value in `threshold`."""

    roots: NDArray[np.int32]
    feature: NDArray[np.int16]
    threshold: NDArray[np.float64]
    children: NDArray[np.int32]

    @classmethod
    def of(cls, regressors: Sequence[Any]) -> Forest:
        trees = [regressor.tree_ for regressor in regressors]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        leaf = np.concatenate([tree.children_left < 0 for tree in trees])
        children = [
            np.column_stack([tree.children_left, tree.children_right]) + root
            for tree, root in zip(trees, roots, strict=True)
        ]
        values = np.concatenate([tree.value[:, 0, 0] for tree in trees])
        return cls(
            roots.astype(np.int32),
            np.where(leaf, -1, np.concatenate([tree.feature for tree in trees])).astype(np.int16),
            np.where(leaf, values, np.concatenate([tree.threshold for tree in trees])),
            np.concatenate(children).astype(np.int32),
        )

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.feature >= 0)
        if np.any(self.children[inner] <= inner[:, None]):
            raise ValueError("A tree has a cycle.")

    def votes(self, features: NDArray[Any]) -> Matrix:
        """Each tree's prediction: a row for each row of `features`, a column for each tree."""
        # scikit-learn chose its thresholds on 32-bit features.
        features = features.astype(np.float32)
        nodes = np.tile(self.roots, len(features))
        moving = np.arange(len(nodes))
        while len(moving := moving[self.feature[nodes[moving]] >= 0]):
            here = nodes[moving]
            right = features[moving // len(self.roots), self.feature[here]] > self.threshold[here]
            nodes[moving] = self.children[here, right.astype(np.intp)]
        return self.threshold[nodes].reshape(len(features), len(self.roots))

    def to_arrays(self) -> Arrays:
        return dict(vars(self))
