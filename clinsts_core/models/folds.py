"""Cross-validation folds that keep repeated sentences together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinsts_core.errors import InputError
from clinsts_core.pairs import TextPair, group_pairs
from clinsts_core.progress import SILENT, Progress

_ROWS_AT_ONCE = 1024


def assign_folds(pairs: Sequence[TextPair], folds: int, seed: int) -> NDArray[np.int64]:
    """A fold number for each pair. It depends on no label, so members of a run can share it."""
    groups = np.asarray(group_pairs(pairs).groups, dtype=np.int64)
    sizes = np.bincount(groups)
    if len(sizes) < folds:
        raise InputError(
            f"{folds} folds need {folds} groups of pairs with no sentence in common, "
            f"and the training pairs form {len(sizes)}.",
            "Ask for fewer folds, or label more pairs.",
        )
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    fold_of_group = np.empty(len(sizes), dtype=np.int64)
    filled = np.zeros(folds, dtype=np.int64)
    # Large groups go first, so that the small ones can level the folds.
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold = fold_of_group[group] = filled.argmin()
        filled[fold] += sizes[group]
    return fold_of_group[groups]


def cross_predict(
    fit: Callable[[NDArray[np.int64]], Callable[[NDArray[Any]], NDArray[Any]]],
    features: NDArray[Any],
    folds: NDArray[np.int64],
    progress: Progress = SILENT,
) -> NDArray[Any]:
    """Out-of-fold outputs. `fit` takes the rows to learn from and returns a predicting function."""
    numbers = np.unique(folds)
    outputs = []
    for done, fold in enumerate(numbers):
        progress.report(done / len(numbers), f"Fitting fold {done + 1} of {len(numbers)}")
        predict, held = fit(np.flatnonzero(folds != fold)), features[folds == fold]
        outputs += [
            predict(held[start : start + _ROWS_AT_ONCE])
            for start in range(0, len(held), _ROWS_AT_ONCE)
        ]
    return np.concatenate(outputs)[np.argsort(np.argsort(folds, kind="stable"))]


def choose_tenth(pairs: Sequence[TextPair], seed: int) -> NDArray[np.bool_]:
    """About a tenth of the pairs, which share no sentence with the rest."""
    parts = min(max(len(set(group_pairs(pairs).groups)), 2), 10)
    chosen: NDArray[np.bool_] = assign_folds(pairs, parts, seed) == parts - 1
    return chosen


def refine_folds(
    pairs: Sequence[TextPair], folds: NDArray[np.int64], wanted: int
) -> NDArray[np.int64]:
    """Cuts each fold into parts, to give up to `wanted` folds that still keep groups together."""
    parts = max(wanted // (int(folds.max()) + 1), 1)
    return folds * parts + np.asarray(group_pairs(pairs).groups, dtype=np.int64) % parts
