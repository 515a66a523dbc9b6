"""The pairs on a map, and named sets of them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from clinsts_core.analysis.summaries import ErrorSummary, Integers, Mask, summarize
from clinsts_core.metrics import Doubles

_SUMMARIES_KEPT = 256


@dataclass(frozen=True, eq=False)
class Points:
    """One entry a pair, by rising id, without text. Scores are on 0-5, and NaN where unknown."""

    pair_ids: Integers
    x: Doubles
    y: Doubles
    clusters: Integers
    traits: Integers
    # Pairs that share a sentence share a group.
    groups: Integers
    splits: NDArray[np.str_]
    truth: Doubles
    # Only ever from a model that did not see the pair's label.
    predictions: Doubles

    def __len__(self) -> int:
        return len(self.pair_ids)

    @cached_property
    def errors(self) -> Doubles:
        return self.predictions - self.truth

    def among(self, pair_ids: Collection[int]) -> Mask:
        return np.isin(self.pair_ids, np.fromiter(pair_ids, dtype=np.int64))

    def inside(self, corners_x: Sequence[float], corners_y: Sequence[float]) -> Mask:
        """The points within a polygon: a ray from them crosses an odd number of its sides."""
        inside = np.zeros(len(self), dtype=bool)
        corners = list(zip(corners_x, corners_y, strict=True))
        for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
            level = np.flatnonzero((y0 > self.y) != (y1 > self.y))
            inside[level] ^= self.x[level] < x0 + (self.y[level] - y0) * (x1 - x0) / (y1 - y0)
        return inside

    def at_points(self, by_pair_id: Mapping[int, float]) -> Doubles:
        """Each point's value, or NaN."""
        return np.array([by_pair_id.get(key, np.nan) for key in self.pair_ids.tolist()])

    def summary(self, members: Mask) -> ErrorSummary:
        return self._summaries(np.packbits(members).tobytes())

    @cached_property
    def _summaries(self) -> Callable[[bytes], ErrorSummary]:
        # A page asks about the same clusters and slices at every click.
        errors, groups = self.errors, self.groups

        @lru_cache(maxsize=_SUMMARIES_KEPT)
        def of(packed: bytes) -> ErrorSummary:
            members = np.unpackbits(np.frombuffer(packed, np.uint8), count=len(errors)).view(bool)
            return summarize(errors[members], groups[members])

        return of

    def worst_first(self, members: Mask) -> Integers:
        """The members' rows by falling absolute error, then those that have none."""
        rows = np.flatnonzero(members)
        return rows[np.argsort(-np.abs(self.errors[rows]), kind="stable")]


@dataclass(frozen=True, eq=False)
class Subset:
    name: str
    members: Mask
    summary: ErrorSummary


@dataclass(frozen=True, eq=False)
class Cluster(Subset):
    id: int
    terms: list[str]
    typical_pair_ids: list[int]

    @property
    def title(self) -> str:
        return self.name if self.id < 0 else f"{self.id}: {self.name}"


@dataclass(frozen=True, eq=False)
class Slice(Subset):
    rule: str
    saved: bool
