"""Weighted kappa and Krippendorff's alpha, with 95% intervals.

`points` are the scores of the whole scale. Distances come from them, not from the scores that
happen to occur.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clinsts_core.estimate import Estimate

Weighting = Literal["linear", "quadratic"]
Level = Literal["ordinal", "interval"]
Numbers = NDArray[np.float64]

DRAWS = 4000
SEED = 0
Z_95 = NormalDist().inv_cdf(0.975)
# Draws are made in blocks of at most this many numbers, so that a fine scale fits in memory.
BLOCK = 2_000_000


def confusion_table(first: ArrayLike, second: ArrayLike, points: Sequence[float]) -> Numbers:
    """Counts of each first score (rows) against each second score (columns)."""
    size = len(points)
    cells = _positions(first, points) * size + _positions(second, points)
    return np.bincount(cells, minlength=size * size).reshape(size, size).astype(np.float64)


def kappa(
    table: Numbers, points: Sequence[float], weighting: Weighting, draws: int = DRAWS
) -> Estimate:
    """Cohen's weighted kappa.

    The interval comes from Dirichlet draws over the table, with 1/K² added to each cell. A
    bootstrap never draws a slip of the finger that it has not seen, and so runs too narrow.
    """
    if table.sum() < 2:
        return Estimate.undefined("Fewer than two pairs have been rated by two people.")
    distances = _distances(points, weighting)
    value = float(_kappa_of(table, distances))
    if math.isnan(value):
        return Estimate.undefined(
            "Every rating is the same score, so agreement can't be told from chance."
        )
    generator = np.random.default_rng(SEED)
    prior = table + 1 / table.size
    drawn = [
        _kappa_of(generator.standard_gamma(prior, (count, *table.shape)), distances)
        for count in _blocks(draws, table.size)
    ]
    return _with_interval(value, np.concatenate(drawn))


def share_within(table: Numbers, points: Sequence[float], distance: float) -> Estimate:
    """The share of pairs whose two scores differ by `distance` or less, with Wilson's interval."""
    total = float(table.sum())
    if total == 0:
        return Estimate.undefined("No pair has been rated by two people.")
    share = float(table[_distances(points, "linear") <= distance + 1e-9].sum()) / total
    return Estimate.of_share(share, total, Z_95)


def alpha(units: ArrayLike, scores: ArrayLike, points: Sequence[float], level: Level) -> Estimate:
    """Krippendorff's alpha, from one entry a rating: the pair that was rated, and the score.

    The interval is a percentile bootstrap over pairs.
    """
    _, rows = np.unique(np.asarray(units), return_inverse=True)
    counts = np.zeros((rows.max(initial=0) + 1, len(points)))
    np.add.at(counts, (rows, _positions(scores, points)), 1)
    counts = counts[counts.sum(axis=1) >= 2]
    if len(counts) < 2:
        return Estimate.undefined("Fewer than two pairs have been rated by two people.")
    # Pairs with the same scores are alike to the bootstrap, so it draws among the patterns.
    patterns, repeats = np.unique(counts, axis=0, return_counts=True)
    value = float(_alpha_of(repeats[None, :].astype(np.float64), patterns, points, level)[0])
    if math.isnan(value):
        return Estimate.undefined(
            "Every rating is the same score, so agreement can't be told from chance."
        )
    generator = np.random.default_rng(SEED)
    drawn = [
        _alpha_of(
            generator.multinomial(len(counts), repeats / len(counts), count).astype(np.float64),
            patterns,
            points,
            level,
        )
        for count in _blocks(DRAWS, len(patterns) + len(points))
    ]
    return _with_interval(value, np.concatenate(drawn))


def more_pairs_needed(estimate: Estimate, pairs: int, width: float) -> int | None:
    """About how many more doubly rated pairs would narrow the interval to `width`.

    An interval's width falls with the square root of the number of pairs.
    """
    if estimate.low is None or estimate.high is None:
        return None
    return max(0, math.ceil(pairs * ((estimate.high - estimate.low) / width) ** 2 - pairs - 1e-9))


def _positions(scores: ArrayLike, points: Sequence[float]) -> NDArray[np.intp]:
    values = np.asarray(scores, dtype=np.float64)
    if not np.isin(values, points).all():
        raise ValueError("Every score must be one of the scale's points.")
    return np.searchsorted(points, values)


def _distances(points: Sequence[float], weighting: Weighting) -> Numbers:
    values = np.asarray(points, dtype=np.float64)
    gaps: Numbers = np.abs(values[:, None] - values[None, :])
    return gaps if weighting == "linear" else gaps**2


def _kappa_of(tables: Numbers, distances: Numbers) -> Numbers:
    observed = (tables * distances).sum(axis=(-2, -1))
    by_chance = ((tables.sum(axis=-1) @ distances) * tables.sum(axis=-2)).sum(axis=-1)
    return _one_minus_ratio(observed * tables.sum(axis=(-2, -1)), by_chance)


def _alpha_of(
    weights: Numbers, patterns: Numbers, points: Sequence[float], level: Level
) -> Numbers:
    """One alpha for each row of `weights`, which says how often each pattern of scores occurs."""
    totals = weights @ patterns
    if level == "ordinal":
        # The ordinal distance is the squared difference of mid-ranks.
        values = np.cumsum(totals, axis=1) - totals / 2
    else:
        values = np.broadcast_to(np.asarray(points, dtype=np.float64), totals.shape)
    ratings = totals.sum(axis=1)
    centred = values - (totals * values).sum(axis=1, keepdims=True) / ratings[:, None]
    sizes = patterns.sum(axis=1)
    within = centred**2 @ patterns.T - (centred @ patterns.T) ** 2 / sizes
    observed = (weights * within * sizes / (sizes - 1)).sum(axis=1)
    by_chance = (totals * centred**2).sum(axis=1) * ratings / (ratings - 1)
    return _one_minus_ratio(observed, np.where((totals > 0).sum(axis=1) > 1, by_chance, 0))


def _one_minus_ratio(observed: Numbers, by_chance: Numbers) -> Numbers:
    ratio = observed / np.where(by_chance > 0, by_chance, np.nan)
    # Rounding drops the floating-point dust that would put perfect agreement beside 1.
    return np.round(1 - ratio, 12)


def _blocks(draws: int, numbers_a_draw: int) -> list[int]:
    size = max(1, BLOCK // numbers_a_draw)
    return [min(size, draws - start) for start in range(0, draws, size)]


def _with_interval(value: float, drawn: Numbers) -> Estimate:
    low, high = np.nanpercentile(drawn, [2.5, 97.5])
    return Estimate(value, min(float(low), value), max(float(high), value))
