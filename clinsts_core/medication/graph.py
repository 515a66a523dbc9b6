"""The medication graph of Kades et al. (2021): edges from rated pairs, scores from paths."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import networkx as nx
import numpy as np

from clinsts_core.medication.differences import DIFFERENCES, Numbers
from clinsts_core.medication.routing import Indices, Steps, least_cost_steps
from clinsts_core.medication.rules import Rules
from clinsts_core.pairs import TOP_SCORE, ordered

AgentPair = tuple[str, str]

# 1/w has no value at 0. An edge this weak is dearer than any detour, yet can still be crossed.
_LEAST_WEIGHT = 1e-4


@dataclass(frozen=True)
class Lambdas:
    """A weight for each of `DIFFERENCES`, and λ0."""

    weights: tuple[float, ...] = (0.0,) * len(DIFFERENCES)
    bias: float = 0.0

    def shift(self, deltas: Numbers) -> Numbers:
        shifts: Numbers = np.tanh((deltas * self.weights).sum(axis=-1) + self.bias)
        return shifts

    def score(self, similarities: Numbers, deltas: Numbers) -> Numbers:
        return np.clip(similarities + self.shift(deltas), 0, TOP_SCORE)


@dataclass(frozen=True)
class RatedPairs:
    """Rated prescription pairs as the graph sees them, one entry or row a pair."""

    agents: Sequence[AgentPair]
    scores: Numbers
    deltas: Numbers

    def __len__(self) -> int:
        return len(self.agents)

    def take(self, indices: Indices) -> RatedPairs:
        agents = [self.agents[index] for index in indices]
        return RatedPairs(agents, self.scores[indices], self.deltas[indices])


@dataclass(frozen=True)
class Route:
    """`weights` are those of the path's edges, or the one loop of an agent against itself."""

    path: tuple[str, ...]
    weights: tuple[float, ...]
    priors: tuple[bool, ...]
    similarity: float


class Topology:
    """Which agents are joined. It does not depend on λ, so it is built once for many λ.

    Edges are numbered: rated ones (loops among them), then priors, then the mean of all loops.
    """

    def __init__(self, rated: RatedPairs, rules: Rules, classes: Mapping[str, str] | None) -> None:
        self.rated, self.rules = rated, rules
        self.classes = classes or {}
        keys = [ordered(agents) for agents in rated.agents]
        self.edges = sorted(set(keys))
        self.rated_count = len(self.edges)
        self.edges += sorted(_class_edges(self.classes) - set(keys))
        self.edge_numbers = {edge: number for number, edge in enumerate(self.edges)}
        self.edge_of_pair = np.array([self.edge_numbers[key] for key in keys], dtype=np.int64)
        self.agents = sorted({agent for edge in self.edges for agent in edge} | set(self.classes))
        self._numbers = {agent: number for number, agent in enumerate(self.agents)}
        self._ends = self._numbered(self.edges)
        self._is_loop = self._ends[:, 0] == self._ends[:, 1]
        self._pair_counts = np.bincount(self.edge_of_pair)

    def pair_weights(self, lambdas: Lambdas) -> Numbers:
        """What each rated pair says its edge should weigh."""
        sign = 1 if self.rules == "paper" else -1
        return np.clip(self.rated.scores + sign * lambdas.shift(self.rated.deltas), 0, TOP_SCORE)

    def weights(self, lambdas: Lambdas) -> Numbers:
        rated = np.bincount(self.edge_of_pair, self.pair_weights(lambdas)) / self._pair_counts
        loops = rated[self._is_loop[: self.rated_count]]
        priors = len(self.edges) - self.rated_count
        return np.concatenate(
            [
                rated,
                np.full(priors, self._prior_weight(rated) if priors else 0.0),
                [loops.mean() if len(loops) else np.nan],
            ]
        )

    def steps(self, weights: Numbers, queries: Sequence[AgentPair]) -> Steps:
        """Each query's route, from whichever of its agents comes first in the alphabet."""
        single: dict[int, int] = {}
        routed: dict[int, AgentPair] = {}
        has_loops = self._is_loop.any()
        for query, agents in enumerate(queries):
            first, second = key = ordered(agents)
            if first not in self._numbers or second not in self._numbers:
                continue
            edge = self.edge_numbers.get(key, len(self.edges))
            if first == second:
                if has_loops:
                    single[query] = edge
            elif self.rules == "consistent" and edge < self.rated_count:
                single[query] = edge
            else:
                routed[query] = key
        parts = [Steps(np.fromiter(single, np.int64), np.fromiter(single.values(), np.int64))]
        costs = weights if self.rules == "paper" else 1 / np.maximum(weights, _LEAST_WEIGHT)
        asked, ends = np.fromiter(routed, np.int64), self._numbered(list(routed.values()))
        # Priors are weak: they are crossed only where the ratings alone give no route.
        for usable in sorted({self.rated_count, len(self.edges)}):
            edges = np.flatnonzero(~self._is_loop[:usable])
            found = least_cost_steps(len(self.agents), self._ends[edges], costs[edges], ends)
            parts.append(Steps(asked[found.queries], edges[found.edges]))
            asked, ends = np.delete(asked, found.queries), np.delete(ends, found.queries, axis=0)
        return Steps.join(parts)

    def similarities(self, weights: Numbers, steps: Steps, query_count: int) -> Numbers:
        """w* of each query, from 1/w* = Σ 1/w. NaN where there is no route."""
        crossed = weights[steps.edges]
        empty = crossed == 0
        inverses = np.divide(1, crossed, out=np.zeros(len(crossed)), where=~empty)
        sums = np.bincount(steps.queries, inverses, query_count)
        similarities = np.divide(1, sums, out=np.zeros(query_count), where=sums > 0)
        if self.rules == "consistent":
            similarities[steps.queries[empty]] = 0
        similarities[np.bincount(steps.queries, minlength=query_count) == 0] = np.nan
        return similarities

    def _numbered(self, pairs: Sequence[AgentPair]) -> Indices:
        numbers = [self._numbers[agent] for pair in pairs for agent in pair]
        return np.array(numbers, dtype=np.int64).reshape(-1, 2)

    def _prior_weight(self, rated: Numbers) -> float:
        """How alike raters found two drugs of one class; failing that, any two drugs."""
        between = ~self._is_loop[: self.rated_count]
        of_one_class = np.array(
            [
                first in self.classes and self.classes[first] == self.classes.get(second)
                for first, second in self.edges[: self.rated_count]
            ],
            dtype=bool,
        )
        for chosen in (between & of_one_class, between):
            if chosen.any():
                return float(rated[chosen].mean())
        return TOP_SCORE / 2


class MedicationGraph:
    """With `classes` (agent to drug class), agents of one class are also joined by priors."""

    def __init__(
        self,
        rated: RatedPairs,
        lambdas: Lambdas,
        rules: Rules,
        classes: Mapping[str, str] | None = None,
    ) -> None:
        self.lambdas = lambdas
        self.topology = Topology(rated, rules, classes)
        self._weights = self.topology.weights(lambdas)

    @cached_property
    def network(self) -> nx.Graph[str]:
        """The rated edges, each with its `weight` and the positions of its `pairs`."""
        network: nx.Graph[str] = nx.Graph()
        edges = self.topology.edges
        for number in range(self.topology.rated_count):
            network.add_edge(*edges[number], weight=float(self._weights[number]), pairs=[])
        for position, number in enumerate(self.topology.edge_of_pair):
            network.edges[edges[number]]["pairs"].append(position)
        return network

    def scores(self, queries: Sequence[AgentPair], deltas: Numbers) -> Numbers:
        """The graph's score of each pair, or NaN where it does not cover the pair."""
        steps = self.topology.steps(self._weights, queries)
        similarities = self.topology.similarities(self._weights, steps, len(queries))
        return self.lambdas.score(similarities, deltas)

    def route(self, first: str, second: str) -> Route | None:
        steps = self.topology.steps(self._weights, [(first, second)])
        if not len(steps.edges):
            return None
        path = [min(first, second)]
        if first != second:
            for number in steps.edges:
                path.extend(set(self.topology.edges[number]) - {path[-1]})
        direction = 1 if first <= second else -1
        edges = steps.edges[::direction]
        return Route(
            tuple(path[::direction]),
            tuple(self._weights[edges].tolist()),
            tuple(first != second and edge >= self.topology.rated_count for edge in edges.tolist()),
            float(self.topology.similarities(self._weights, steps, 1)[0]),
        )


def _class_edges(classes: Mapping[str, str]) -> set[AgentPair]:
    members = defaultdict(list)
    for agent in sorted(classes):
        members[classes[agent]].append(agent)
    return {edge for agents in members.values() for edge in combinations(agents, 2)}
