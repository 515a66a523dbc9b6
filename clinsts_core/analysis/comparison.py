"""Whether one model is really better than another, on the pairs that both were tested on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from clinsts_core.analysis.summaries import Integers, Mask, degrees_of_freedom
from clinsts_core.estimate import Estimate
from clinsts_core.metrics import (
    DRAWS,
    FEWEST_GROUPS,
    METRICS,
    RELAXED_CLASS,
    Bootstrap,
    Doubles,
    Figures,
    Scored,
    true_classes,
)
from clinsts_core.progress import SILENT, Progress

SIGNIFICANCE = 0.05
# Two computations of one figure differ by less than this.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class CommonPairs:
    """`rows[i]` are the common pairs' places among run i's own, in one order for all runs."""

    rows: list[Integers]
    not_shared: int
    trained_on: int


def common_pairs(
    hashes: Sequence[Sequence[str]], truths: Sequence[Doubles], trained: Collection[str]
) -> CommonPairs:
    """Matches each run's pairs by their sentences, leaving out those in `trained`.

    Copies of a pair are matched in the order of their scores, so each is counted once.
    """
    places = [_places(own, truth) for own, truth in zip(hashes, truths, strict=True)]
    shared = [key for key in places[0] if all(key in other for other in places[1:])]
    unseen = sorted((key for key in shared if key[0] not in trained), key=places[0].__getitem__)
    everything = set().union(*places)
    trained_on = sum(pair in trained for pair, _ in everything)
    return CommonPairs(
        rows=[np.array([own[key] for key in unseen], dtype=np.int64) for own in places],
        not_shared=len(everything) - trained_on - len(unseen),
        trained_on=trained_on,
    )


def _places(hashes: Sequence[str], truth: Doubles) -> dict[tuple[str, int], int]:
    copies: Counter[str] = Counter()
    places = {}
    for row in np.argsort(truth, kind="stable").tolist():
        places[hashes[row], copies[hashes[row]]] = row
        copies[hashes[row]] += 1
    return places


@dataclass(frozen=True)
class Difference:
    """Run `first` minus run `second`. `p` allows for every pair of runs that was compared."""

    first: int
    second: int
    metric: str
    estimate: Estimate
    p: float | None
    p_uncorrected: float | None

    @property
    def better(self) -> int | None:
        """The run that is clearly better, if either is."""
        if self.p is None or self.estimate.value is None or self.p >= SIGNIFICANCE:
            return None
        return self.first if (self.estimate.value > 0) != (self.metric == "mse") else self.second

    def verdict(self, names: Sequence[str]) -> str:
        if self.p is None:
            return f"Cannot be tested: {self.estimate.reason}"
        return "No clear difference" if self.better is None else f"{names[self.better]} is better"


@dataclass(frozen=True)
class Statistics:
    """Each run's figures, and the differences between every two. It holds no text."""

    figures: list[Figures]
    differences: list[Difference]

    def to_json(self) -> dict[str, Any]:
        return {
            "figures": [figures.to_json() for figures in self.figures],
            "differences": [asdict(difference) for difference in self.differences],
        }

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Statistics:
        return cls(
            [Figures.from_json(figures) for figures in document["figures"]],
            [
                Difference(**{**fields, "estimate": Estimate(**fields["estimate"])})
                for fields in document["differences"]
            ],
        )


def compare_scores(
    runs: Sequence[Scored], groups: Sequence[int], progress: Progress = SILENT, draws: int = DRAWS
) -> Statistics:
    """Measures runs on the same pairs under the same resamples, so differences are paired."""
    bootstrap, sizes = Bootstrap(groups, draws), np.unique(groups, return_counts=True)[1]
    values = [run.values() for run in runs]
    drawn: list[dict[str, Doubles]] = []
    for run in runs:
        progress.report(len(drawn) / len(runs), "Resampling the test pairs")
        drawn.append(bootstrap.resample(run))
    differences = []
    for metric in METRICS:
        family = []
        for first, second in combinations(range(len(runs)), 2):
            unlike = _answers(runs[first], metric) != _answers(runs[second], metric)
            estimate, p = paired_test(
                values[first][metric] - values[second][metric],
                drawn[first][metric] - drawn[second][metric],
                sizes,
                len(np.unique(np.asarray(groups)[unlike])),
            )
            family.append(Difference(first, second, metric, estimate, p, p))
        corrected = holm([difference.p for difference in family])
        differences += [replace(one, p=p) for one, p in zip(family, corrected, strict=True)]
    figures = [bootstrap.figures(run, own) for run, own in zip(runs, drawn, strict=True)]
    return Statistics(figures, differences)


def _answers(run: Scored, metric: str) -> Doubles | Integers | Mask:
    """All that a metric reads of each prediction."""
    true, predicted = true_classes(run.truth), run.classes
    if metric.startswith("relaxed"):
        true, predicted = RELAXED_CLASS[true], RELAXED_CLASS[predicted]
    if metric.endswith("accuracy"):
        return np.equal(true, predicted)
    return predicted if metric.endswith("class_pearson") else run.scores


def paired_test(
    value: float, draws: Doubles, group_sizes: Integers, differing_groups: int
) -> tuple[Estimate, float | None]:
    """Student's interval and two-sided p, both from the bootstrap's standard error."""
    from scipy.special import stdtr, stdtrit

    if np.isnan(value):
        return Estimate.undefined("the reference scores or the predictions do not vary"), None
    draws, groups = draws[~np.isnan(draws)], len(group_sizes)
    if groups < FEWEST_GROUPS or len(draws) < 2:
        return Estimate(value, reason="too few independent pairs"), None
    error = float(draws.std(ddof=1) * np.sqrt(groups / (groups - 1)))
    freedom = degrees_of_freedom(group_sizes)
    margin = float(stdtrit(freedom, 1 - SIGNIFICANCE / 2)) * error
    size = abs(value) / max(error, _ROUNDING) if abs(value) > _ROUNDING else 0.0
    # Even if all k groups in which the runs differ favour one, chance does that once in 2^(k - 1).
    p = max(2 * float(stdtr(freedom, -size)), 0.5 ** max(differing_groups - 1, 0))
    return Estimate(value, value - margin, value + margin), p


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction: keeps the chance of any false "is better" at 5% over all the tests."""
    known = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    corrected: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(known):
        highest = max(highest, min(1.0, p * (len(known) - rank)))
        corrected[place] = highest
    return corrected
