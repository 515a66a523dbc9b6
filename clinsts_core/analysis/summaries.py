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
    """The mean with Student's interval, in which a group of pairs counts as one observation.

    This is the cluster-robust interval. It needs no resampling, so a selection gets it at once.
    """
    from scipy.special import stdtrit

    if not len(values):
        return Estimate.undefined("no pair has both a score and a held-out prediction")
    mean = float(values.mean())
    deviations = np.bincount(np.unique(groups, return_inverse=True)[1], weights=values - mean)
    count = len(deviations)
    if count < FEWEST_GROUPS:
        return Estimate(mean, reason="too few independent pairs for an interval")
    standard_error = np.sqrt(count / (count - 1) * (deviations**2).sum()) / len(values)
    margin = float(stdtrit(count - 1, 0.975) * standard_error)
    return Estimate(mean, max(mean - margin, least), mean + margin)
