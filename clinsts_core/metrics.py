"""How well predictions match reference scores on 0-5, with bootstrap intervals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clinsts_core.estimate import Estimate
from clinsts_core.pairs import TOP_SCORE, TextPair, group_pairs

Doubles = NDArray[np.float64]

STRICT_METRICS = ("pearson", "spearman", "mse", "class_pearson", "accuracy")
METRICS = (*STRICT_METRICS, "relaxed_class_pearson", "relaxed_accuracy")
METRIC_TITLES = {
    "pearson": "Pearson r",
    "spearman": "Spearman r",
    "mse": "Mean squared error",
    "class_pearson": "r on classes",
    "accuracy": "Accuracy",
    "relaxed_class_pearson": "Relaxed r on classes",
    "relaxed_accuracy": "Relaxed accuracy",
}
# Mutinda et al. (2021) merge the six scores into 0, {1, 2}, {3, 4} and 5.
RELAXED_CLASS = np.array([0, 1, 1, 2, 2, 3])

DRAWS = 2000
FEWEST_GROUPS = 5
_TAIL = 0.025
_WEIGHTS_PER_BATCH = 1_000_000
# A mean of ratings, or a score mapped from another scale, can fall a hair short of x.5.
_ROUNDING_SLACK = 1e-6
_LEAST_VARIANCE = 1e-12


def true_classes(scores: ArrayLike) -> NDArray[np.int64]:
    """Rounds half up, where numpy would round 2.5 down to the even number."""
    rounded = np.floor(np.asarray(scores, dtype=np.float64) + 0.5 + _ROUNDING_SLACK)
    return np.clip(rounded, 0, TOP_SCORE).astype(np.int64)


def metric_style(metric: str) -> str:
    """The number format in which a metric is shown."""
    return ".1%" if metric.endswith("accuracy") else ".3f"


def weighted_pearson(first: Doubles, second: Doubles, weights: Doubles) -> Doubles:
    """One r for each row of weights; NaN where either side is constant."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    first = first - (shares * first).sum(axis=1, keepdims=True)
    second = second - (shares * second).sum(axis=1, keepdims=True)
    weighted_first = shares * first
    variances = np.stack([(weighted_first * first).sum(1), (shares * second**2).sum(1)])
    variances[variances < _LEAST_VARIANCE] = np.nan
    r: Doubles = (weighted_first * second).sum(axis=1) / np.sqrt(variances.prod(axis=0))
    return np.clip(r, -1.0, 1.0)


class _Ranks:
    """Ranks values afresh under each resample, ties sharing their mean rank, sorting once."""

    def __init__(self, values: Doubles) -> None:
        self._order = np.argsort(values, kind="stable")
        _, self._tie_of_item, sizes = np.unique(values, return_inverse=True, return_counts=True)
        self._tie_starts = np.cumsum(sizes) - sizes

    def under(self, weights: Doubles) -> Doubles:
        tie_weights = np.add.reduceat(weights[:, self._order], self._tie_starts, axis=1)
        ranks: Doubles = np.cumsum(tie_weights, axis=1) - tie_weights / 2
        return ranks[:, self._tie_of_item]


class Scored:
    """Reference scores beside one model's continuous scores and classes, all on 0-5."""

    def __init__(self, truth: ArrayLike, scores: ArrayLike, classes: ArrayLike) -> None:
        self.truth = np.asarray(truth, dtype=np.float64)
        self.scores = np.asarray(scores, dtype=np.float64)
        self.classes = np.asarray(classes, dtype=np.int64)
        if not self.truth.shape == self.scores.shape == self.classes.shape:
            raise ValueError("There must be one score and one class for each reference score.")

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def _ranks(self) -> tuple[_Ranks, _Ranks]:
        return _Ranks(self.truth), _Ranks(self.scores)

    def under(self, weights: Doubles) -> dict[str, Doubles]:
        """Every metric, once for each row of weights (how often each pair is counted)."""
        shares = weights / weights.sum(axis=1, keepdims=True)
        truth_ranks, score_ranks = (ranks.under(weights) for ranks in self._ranks)
        figures = {
            "pearson": weighted_pearson(self.truth, self.scores, weights),
            "spearman": weighted_pearson(truth_ranks, score_ranks, weights),
            "mse": shares @ (self.scores - self.truth) ** 2,
        }
        strict = true_classes(self.truth), self.classes
        relaxed = RELAXED_CLASS[strict[0]], RELAXED_CLASS[strict[1]]
        for prefix, (true, predicted) in (("", strict), ("relaxed_", relaxed)):
            figures[f"{prefix}class_pearson"] = weighted_pearson(
                true.astype(np.float64), predicted.astype(np.float64), weights
            )
            figures[f"{prefix}accuracy"] = weights @ (true == predicted) / weights.sum(axis=1)
        return figures

    def values(self) -> dict[str, float]:
        """Every metric without an interval; NaN where it is undefined."""
        if not len(self):
            return dict.fromkeys(METRICS, float("nan"))
        return {name: float(row[0]) for name, row in self.under(np.ones((1, len(self)))).items()}


class Bootstrap:
    """Resamples whole groups of pairs.

    Every call makes the same draws, so subtracting two models' `resample` gives paired differences.
    """

    def __init__(self, groups: ArrayLike, draws: int = DRAWS, seed: int = 0) -> None:
        names, self._group_of_pair = np.unique(np.asarray(groups), return_inverse=True)
        self.group_count = len(names)
        self.draws = draws
        self._seed = seed

    def weights(self) -> Iterator[Doubles]:
        """Batches of rows, one row a draw: how many times the draw holds each pair."""
        generator = np.random.default_rng(self._seed)
        count = self.group_count
        batch = max(1, _WEIGHTS_PER_BATCH // len(self._group_of_pair))
        for done in range(0, self.draws, batch):
            rows = min(batch, self.draws - done)
            picks = generator.integers(count, size=(rows, count)) + count * np.arange(rows)[:, None]
            times = np.bincount(picks.ravel(), minlength=rows * count).reshape(rows, count)
            yield times.astype(np.float64)[:, self._group_of_pair]

    def resample(self, scored: Scored) -> dict[str, Doubles]:
        """Each metric's value in every draw; NaN where it is undefined."""
        batches = [scored.under(weights) for weights in self.weights()]
        return {name: np.concatenate([batch[name] for batch in batches]) for name in METRICS}

    def figures(
        self, scored: Scored, draws: dict[str, Doubles], note: str | None = None
    ) -> Figures:
        """Every metric with its interval, from what `resample` gave."""
        estimates = {}
        for name, value in scored.values().items():
            interval = self.estimate_share if name.endswith("accuracy") else self.estimate
            estimates[name] = interval(value, draws[name])
        return Figures(len(scored), estimates, note)

    def estimate(self, value: float, draws: Doubles) -> Estimate:
        """A statistic with the 95% interval of its draws.

        Plain percentiles are too narrow for few groups, so the tails are set by Student's t
        (Hesterberg 2015, "What teachers should know about the bootstrap").
        """
        from scipy.special import ndtr

        if np.isnan(value):
            return Estimate.undefined("the reference scores or the predictions do not vary")
        draws = draws[~np.isnan(draws)]
        if self.group_count < FEWEST_GROUPS or not len(draws):
            return Estimate(value, reason="too few independent pairs for an interval")
        widening = np.sqrt(self.group_count / (self.group_count - 1))
        tail = float(ndtr(-widening * self._critical_value()))
        low, high = np.quantile(draws, [tail, 1 - tail])
        return Estimate(value, min(float(low), value), max(float(high), value))

    def estimate_share(self, share: float, draws: Doubles) -> Estimate:
        """Wilson's interval at the sample size that the draws' spread implies.

        Percentiles would claim certainty whenever every prediction is right.
        """
        if self.group_count < FEWEST_GROUPS:
            return self.estimate(share, draws)
        variance = float(draws.var())
        size = share * (1 - share) / variance if variance > _LEAST_VARIANCE else self.group_count
        size = min(size, len(self._group_of_pair))
        return Estimate.of_share(share, size, self._critical_value())

    def _critical_value(self) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.group_count - 1, 1 - _TAIL))


@dataclass(frozen=True)
class Figures:
    """Every metric of one model on `n` pairs."""

    n: int
    estimates: dict[str, Estimate]
    note: str | None = None

    def __getitem__(self, metric: str) -> Estimate:
        return self.estimates[metric]

    def describe(self, metric: str) -> str:
        return self[metric].describe(metric_style(metric))

    def to_json(self) -> dict[str, Any]:
        document = {
            "n": self.n,
            **{name: self[name].to_json() for name in STRICT_METRICS},
            "relaxed": {
                name: self[f"relaxed_{name}"].to_json() for name in ("class_pearson", "accuracy")
            },
        }
        return document if self.note is None else {**document, "note": self.note}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Figures:
        relaxed = {f"relaxed_{name}": figure for name, figure in document["relaxed"].items()}
        figures = {**document, **relaxed}
        estimates = {name: Estimate(**figures[name]) for name in METRICS}
        return cls(document["n"], estimates, document.get("note"))


def measure(pairs: Sequence[TextPair], scored: Scored, seed: int = 0) -> Figures:
    """Every metric with its interval. Pairs that share a sentence are resampled together."""
    if len(pairs) != len(scored):
        raise ValueError("There must be one prediction for each pair.")
    if not len(pairs):
        return Figures(0, dict.fromkeys(METRICS, Estimate.undefined("there are no scored pairs")))
    grouping = group_pairs(pairs)
    bootstrap = Bootstrap(grouping.groups, seed=seed)
    return bootstrap.figures(scored, bootstrap.resample(scored), grouping.note)
