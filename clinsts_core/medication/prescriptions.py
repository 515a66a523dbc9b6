"""The graph over parsed prescriptions: it scales their differences, and can be saved."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from clinsts_core.medication.differences import Numbers, PrescriptionPair, Scaler, raw_differences
from clinsts_core.medication.graph import AgentPair, Lambdas, MedicationGraph, RatedPairs
from clinsts_core.medication.mention import Dose, Mention, PerDay, Strength
from clinsts_core.medication.rules import Rules


@dataclass(frozen=True)
class RatedPrescriptions:
    """One rated pair. `key` is the hash of its two sentences; their text is not kept."""

    key: str
    pair: PrescriptionPair
    score: float

    def to_json(self) -> list[Any]:
        sides = [[m.agents, m.strength, m.dose, m.per_day] for m in self.pair]
        return [self.key, self.score, *sides]

    @classmethod
    def from_json(cls, document: list[Any]) -> RatedPrescriptions:
        key, score, *sides = document
        first, second = (
            Mention(
                agents=tuple(agents),
                strength=strength and Strength(strength[0], strength[1], tuple(strength[2])),
                dose=dose and Dose(*dose),
                per_day=per_day and PerDay(*per_day),
            )
            for agents, strength, dose, per_day in sides
        )
        return cls(key, (first, second), score)


@dataclass(frozen=True, eq=False)
class PrescriptionGraph:
    """`classes` turns on the priors between agents of one class."""

    rated: Sequence[RatedPrescriptions]
    rules: Rules
    lambdas: Lambdas = field(default_factory=Lambdas)
    classes: Mapping[str, str] | None = None

    @cached_property
    def scaler(self) -> Scaler:
        return Scaler.fit(raw_differences([rated.pair for rated in self.rated], self.rules))

    @cached_property
    def rated_pairs(self) -> RatedPairs:
        pairs = [rated.pair for rated in self.rated]
        scores = np.array([rated.score for rated in self.rated], dtype=np.float64)
        return RatedPairs(_nodes(pairs), scores, self.deltas(pairs))

    @cached_property
    def graph(self) -> MedicationGraph:
        return MedicationGraph(self.rated_pairs, self.lambdas, self.rules, self.classes)

    def deltas(self, pairs: Sequence[PrescriptionPair]) -> Numbers:
        return self.scaler.scale(raw_differences(pairs, self.rules))

    def scores(self, pairs: Sequence[PrescriptionPair]) -> Numbers:
        """NaN for a pair that the graph does not cover."""
        return self.graph.scores(_nodes(pairs), self.deltas(pairs))


def _nodes(pairs: Sequence[PrescriptionPair]) -> list[AgentPair]:
    return [(first.node, second.node) for first, second in pairs]
