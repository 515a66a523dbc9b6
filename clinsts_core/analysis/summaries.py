"""How large, and how one-sided, the errors of a set of pairs are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clinsts_core.estimate import Estimate
from clinsts_core.metrics import FEWEST_GROUPS, Doubles

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Below this, one or two pairs can decide a mean error.
SMALL_SET = 30


@dataclass(frozen=True)
class ErrorSummary:
    """`n` of the `size` pairs have both a reference score and a held-out prediction."""

    size: int
    n: int
    mean_abs_error: Estimate
    bias: Estimate

    @property
    def small(self) -> bool:
        return self.n < SMALL_SET

    @property
    def rank(self) -> tuple[float, int]:
        """Sorts the largest error first, and sets without errors last, by size."""
        error = self.mean_abs_error.value
        return (np.inf if error is None else -error, -self.size)


def summarize(errors: Doubles, groups: Integers) -> ErrorSummary:
    """`errors` are predicted minus true, NaN where either is missing."""
    known = ~np.isnan(errors)
    return ErrorSummary(
        size=len(errors),
        n=int(known.sum()),
        mean_abs_error=grouped_mean(np.abs(errors[known]), groups[known], least=0.0),
        bias=grouped_mean(errors[known], groups[known]),
    )


def grouped_mean(values: Doubles, groups: Integers, least: float = -np.inf) -> Estimate:
    """The mean with a cluster-robust interval; with one pair a group, that is Student's.

    It needs no resampling, so a selection gets it at once. Bell and McCaffrey's corrections keep
    it from being too narrow where one stock sentence links most of the pairs.
    """
    from scipy.special import stdtrit

    if not len(values):
        return Estimate.undefined("no pair has both a score and a held-out prediction")
    mean = float(values.mean())
    _, group_of_value, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < FEWEST_GROUPS:
        return Estimate(mean, reason="too few independent pairs for an interval")
    deviations = np.bincount(group_of_value, weights=values - mean)
    standard_error = np.sqrt((deviations**2 / (1 - sizes / len(values))).sum()) / len(values)
    margin = float(stdtrit(degrees_of_freedom(sizes), 0.975) * standard_error)
    return Estimate(mean, max(mean - margin, least), mean + margin)


def degrees_of_freedom(group_sizes: Integers) -> float:
    """One less than the number of groups if they are equal, and fewer if some are large."""
    shares = group_sizes / group_sizes.sum()
    leverage = shares**2 / (1 - shares)
    return float(1 / ((shares**2).sum() + leverage.sum() ** 2 - (leverage**2).sum()))
