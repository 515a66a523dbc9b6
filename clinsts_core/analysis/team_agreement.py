"""From a dataset's ratings to its team's agreement. Ratings are matched by pair."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from statistics import fmean, median, stdev
from typing import Any, NamedTuple

import numpy as np

from clinsts_core import agreement
from clinsts_core.agreement import Numbers, Weighting
from clinsts_core.estimate import Estimate
from clinsts_core.metrics import RELAXED_CLASS
from clinsts_core.pairs import Scale

# Ways of drawing a pair that do not depend on how hard it is.
RANDOM_DRAWS = ("overlap", "random", "imported")
RELAXED_LABELS = ("0", "1-2", "3-4", "5")
TIMELINE_STEPS = 40


class GivenRating(NamedTuple):
    """An assignment's latest blind revision. `time` is when the pair was first scored."""

    pair_id: int
    rater: str
    score: float
    purpose: str
    drawn: str
    seconds: float | None
    guideline_version: int | None
    time: datetime


Double = tuple[GivenRating, GivenRating]


@dataclass(frozen=True)
class TwoWay:
    """Agreement between a first and a second rating of the same pairs."""

    table: Numbers
    exact: Estimate
    within_one: Estimate
    kappa_linear: Estimate
    kappa_quadratic: Estimate

    @property
    def n(self) -> int:
        return int(self.table.sum())

    def kappa(self, weighting: Weighting) -> Estimate:
        return self.kappa_linear if weighting == "linear" else self.kappa_quadratic

    @property
    def caution(self) -> str | None:
        value, exact = self.kappa_quadratic.value, self.exact.value
        if value is None or exact is None or exact < 0.75 or value > 0.4:
            return None
        return (
            f"Exact agreement is {exact:.0%}, yet kappa is low: nearly all ratings are the same "
            "score, so that much agreement is expected by chance. Rate pairs from across the scale."
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "n": self.n,
            "exact": self.exact.value,
            "exact_agreement": self.exact.to_json(),
            "within_one_agreement": self.within_one.to_json(),
            "kappa_linear": self.kappa_linear.to_json(),
            "kappa_quadratic": self.kappa_quadratic.to_json(),
        }


@dataclass(frozen=True)
class RaterProfile:
    name: str
    ratings: int
    shared: int
    # Their score minus the mean of the others' on the same pair.
    bias: Estimate
    median_seconds: float | None
    with_themselves: TwoWay


@dataclass(frozen=True)
class Moment:
    """The pooled kappa over the first `n` doubly rated pairs."""

    time: datetime
    n: int
    linear: Estimate
    quadratic: Estimate

    def kappa(self, weighting: Weighting) -> Estimate:
        return self.linear if weighting == "linear" else self.quadratic


@dataclass(frozen=True)
class TeamAgreement:
    points: list[float]
    labels: list[str]
    pooled: TwoWay
    # The pairs in each cell of the pooled table, by row and column.
    cell_pairs: dict[tuple[int, int], list[Double]]
    by_raters: dict[tuple[str, str], TwoWay]
    alpha_ordinal: Estimate
    alpha_interval: Estimate
    alpha_ratings: int
    picked: TwoWay
    by_guideline: dict[int, TwoWay]
    timeline: list[Moment]
    raters: list[RaterProfile]
    rated_pairs: int
    score_counts: list[int]

    @property
    def caution(self) -> str | None:
        pooled = {r.rater for cell in self.cell_pairs.values() for both in cell for r in both}
        absent = sum(rater.shared > 0 and rater.name not in pooled for rater in self.raters)
        if not absent:
            return None
        return (
            "The team kappa uses each pair's first two ratings, which leaves out "
            f"{absent} of the {absent + len(pooled)} raters who shared pairs. "
            "Krippendorff's alpha uses every rating: quote it too."
        )


def team_agreement(
    ratings: Iterable[GivenRating], scale: Scale, relaxed: bool = False
) -> TeamAgreement:
    """`ratings` come in the order that they were first given. `relaxed` needs the 0-5 scale."""
    given = list(ratings)
    if relaxed:
        given = [rating._replace(score=RELAXED_CLASS[int(rating.score)]) for rating in given]
    points = [float(point) for point in (range(len(RELAXED_LABELS)) if relaxed else scale.points)]
    counted = [rating for rating in given if rating.purpose in ("study", "imported")]
    panels = _panels(rating for rating in counted if rating.drawn in RANDOM_DRAWS)
    shared = [panel for panel in panels if len(panel) > 1]
    doubles = sorted(((panel[0], panel[1]) for panel in shared), key=lambda both: both[1].time)
    pooled = two_way(doubles, points)
    units = [rating.pair_id for panel in shared for rating in panel]
    scores = [rating.score for panel in shared for rating in panel]
    score_counts = Counter(rating.score for rating in counted)
    return TeamAgreement(
        points=points,
        labels=list(RELAXED_LABELS) if relaxed else [f"{point:g}" for point in points],
        pooled=pooled,
        cell_pairs=_cell_pairs(doubles, points),
        by_raters=_by_raters(shared, points),
        alpha_ordinal=agreement.alpha(units, scores, points, "ordinal"),
        alpha_interval=agreement.alpha(units, scores, points, "interval"),
        alpha_ratings=len(scores),
        picked=two_way(_picked_doubles(given), points),
        by_guideline=_by_guideline(doubles, points),
        timeline=_timeline(doubles, points),
        raters=_profiles(given, counted, shared, points),
        rated_pairs=len({rating.pair_id for rating in counted}),
        score_counts=[score_counts[point] for point in points],
    )


def two_way(doubles: Sequence[Double], points: Sequence[float]) -> TwoWay:
    table = _table(doubles, points)
    return TwoWay(
        table,
        agreement.share_within(table, points, 0),
        agreement.share_within(table, points, 1),
        agreement.kappa(table, points, "linear"),
        agreement.kappa(table, points, "quadratic"),
    )


def _table(doubles: Sequence[Double], points: Sequence[float]) -> Numbers:
    first, second = ([both[side].score for both in doubles] for side in (0, 1))
    return agreement.confusion_table(first, second, points)


def _panels(ratings: Iterable[GivenRating]) -> list[list[GivenRating]]:
    """Each pair's ratings in order. Someone who was asked twice counts once, by their later one."""
    by_pair: defaultdict[int, dict[str, GivenRating]] = defaultdict(dict)
    for rating in ratings:
        panel = by_pair[rating.pair_id]
        panel.pop(rating.rater, None)
        panel[rating.rater] = rating
    return [list(panel.values()) for panel in by_pair.values()]


def _cell_pairs(doubles: list[Double], points: list[float]) -> dict[tuple[int, int], list[Double]]:
    position = {point: index for index, point in enumerate(points)}
    cells = defaultdict(list)
    for first, second in doubles:
        cells[position[first.score], position[second.score]].append((first, second))
    return dict(cells)


def _by_raters(
    panels: list[list[GivenRating]], points: list[float]
) -> dict[tuple[str, str], TwoWay]:
    doubles = defaultdict(list)
    for panel in panels:
        for one, other in combinations(sorted(panel, key=lambda rating: rating.rater), 2):
            doubles[one.rater, other.rater].append((one, other))
    return {raters: two_way(doubles[raters], points) for raters in sorted(doubles)}


def _picked_doubles(ratings: list[GivenRating]) -> list[Double]:
    """A rating of a pair that was chosen on purpose, against another person's."""

    def is_picked(rating: GivenRating) -> bool:
        return rating.purpose == "re-rate" or rating.drawn not in RANDOM_DRAWS

    blind = [rating for rating in ratings if rating.purpose in ("study", "imported", "re-rate")]
    picked_pairs = {rating.pair_id for rating in blind if is_picked(rating)}
    doubles = []
    for panel in _panels(rating for rating in blind if rating.pair_id in picked_pairs):
        choices = (both for both in combinations(panel, 2) if any(map(is_picked, both)))
        if double := next(choices, None):
            doubles.append(double)
    return doubles


def _by_guideline(doubles: list[Double], points: list[float]) -> dict[int, TwoWay]:
    """Only pairs whose two ratings were given under the same version."""
    by_version = defaultdict(list)
    for first, second in doubles:
        version = first.guideline_version
        if version is not None and version == second.guideline_version:
            by_version[version].append((first, second))
    return {version: two_way(by_version[version], points) for version in sorted(by_version)}


def _timeline(doubles: list[Double], points: list[float]) -> list[Moment]:
    if len(doubles) < 2:
        return []
    ends = np.linspace(min(5, len(doubles)), len(doubles), TIMELINE_STEPS).round().astype(int)
    table = _table([], points)
    moments = []
    for end in np.unique(ends).tolist():
        table += _table(doubles[int(table.sum()) : end], points)
        # The last moment repeats the headline; earlier ones only shape the band.
        draws = agreement.DRAWS if end == len(doubles) else agreement.DRAWS // 8
        linear = agreement.kappa(table, points, "linear", draws)
        quadratic = agreement.kappa(table, points, "quadratic", draws)
        moments.append(Moment(doubles[end - 1][1].time, end, linear, quadratic))
    return moments


def _profiles(
    given: list[GivenRating],
    counted: list[GivenRating],
    shared: list[list[GivenRating]],
    points: list[float],
) -> list[RaterProfile]:
    own: defaultdict[str, dict[int, GivenRating]] = defaultdict(dict)
    for rating in counted:
        own[rating.rater][rating.pair_id] = rating
    gaps = defaultdict(list)
    for panel in shared:
        total = sum(rating.score for rating in panel)
        for rating in panel:
            gaps[rating.rater].append(rating.score - (total - rating.score) / (len(panel) - 1))
    repeats = defaultdict(list)
    for rating in given:
        if rating.purpose == "repeat" and rating.pair_id in own.get(rating.rater, ()):
            repeats[rating.rater].append((own[rating.rater][rating.pair_id], rating))
    profiles = []
    for name in sorted(own):
        seconds = [rating.seconds for rating in own[name].values() if rating.seconds is not None]
        profiles.append(
            RaterProfile(
                name=name,
                ratings=len(own[name]),
                shared=len(gaps[name]),
                bias=_mean_with_interval(gaps[name]),
                median_seconds=median(seconds) if seconds else None,
                with_themselves=two_way(repeats[name], points),
            )
        )
    return profiles


def _mean_with_interval(values: list[float]) -> Estimate:
    from scipy.special import stdtrit

    if len(values) < 2:
        return Estimate.undefined("Fewer than two pairs are shared with another rater.")
    mean = fmean(values)
    half = float(stdtrit(len(values) - 1, 0.975)) * stdev(values, mean) / len(values) ** 0.5
    return Estimate(mean, mean - half, mean + half)
