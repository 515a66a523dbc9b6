"""Ranks labelled pairs by how likely their label is to be wrong."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from clinsts_core.analysis.summaries import Mask
from clinsts_core.metrics import Doubles

# Raters one point apart is ordinary, and so is a model one point off.
ORDINARY_GAP = 1.0
# Two labels that disagree show that one is wrong, but not which: each takes half the blame.
_SHARED_BLAME = 0.5
# Without this, a hard pair whose label has been confirmed would head the list for ever.
_AFTER_A_SECOND_LOOK = 0.25


@dataclass(frozen=True)
class Suspect:
    """`suspicion` is in points of the 0-5 scale: about how far off the label seems."""

    row: int
    suspicion: float
    reason: str


def rank_suspects(
    identities: Sequence[Hashable],
    truth: Doubles,
    predictions: Doubles,
    spread: Doubles,
    rating_range: Doubles,
    adjudicated: Mask,
    top: int,
) -> list[Suspect]:
    """The likeliest wrong label first. All values are on 0-5, and NaN where unknown.

    Copies of a pair share an identity. `predictions` are out-of-fold, `spread` is how far the
    model's members disagree, and `rating_range` is a pair's highest rating minus its lowest.
    """
    miss = np.nan_to_num(np.abs(predictions - truth))
    rival = _furthest_label_of_a_copy(identities, truth)
    conflict = np.abs(rival - truth)
    split = np.nan_to_num(rating_range)
    split = np.where((split > ORDINARY_GAP) & ~adjudicated, split, 0.0)
    suspicion = miss * _confidence(spread) + _SHARED_BLAME * np.maximum(conflict, split)
    suspicion[adjudicated] *= _AFTER_A_SECOND_LOOK

    def reason(row: int) -> str:
        parts = []
        if conflict[row]:
            parts.append(f"the same pair is also scored {rival[row]:.3g}")
        if split[row]:
            parts.append(f"its raters are {split[row]:.3g} points apart")
        if miss[row] > ORDINARY_GAP or not parts:
            side = "higher" if predictions[row] > truth[row] else "lower"
            parts.append(f"the out-of-fold prediction is {miss[row]:.1f} {side}")
        if adjudicated[row]:
            parts.append("it has been adjudicated")
        return "; ".join(parts).capitalize()

    ranked = np.argsort(-suspicion, kind="stable")[:top].tolist()
    return [Suspect(row, float(suspicion[row]), reason(row)) for row in ranked if suspicion[row]]


def _confidence(spread: Doubles) -> Doubles:
    """1 for a typical prediction; less where the model's members disagree more than usual."""
    known = spread[spread > 0]
    if not len(known):
        return np.ones(len(spread))
    relative = np.nan_to_num(spread / np.median(known), nan=1.0)
    confidence: Doubles = np.sqrt(2 / (1 + relative))
    return confidence


def _furthest_label_of_a_copy(identities: Sequence[Hashable], truth: Doubles) -> Doubles:
    numbers: dict[Hashable, int] = {}
    group = np.array([numbers.setdefault(key, len(numbers)) for key in identities], dtype=np.int64)
    lowest, highest = np.full(len(numbers), np.inf), np.full(len(numbers), -np.inf)
    np.minimum.at(lowest, group, truth)
    np.maximum.at(highest, group, truth)
    return np.where(truth - lowest[group] > highest[group] - truth, lowest[group], highest[group])
