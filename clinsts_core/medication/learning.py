"""Learns λ, the SVR's settings and whether priors help, all on out-of-fold graph scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from clinsts_core.medication.blend import GRID_FOLDS, Blend, search_grid
from clinsts_core.medication.differences import Numbers
from clinsts_core.medication.graph import Lambdas, RatedPairs, Topology
from clinsts_core.medication.routing import Indices, Steps
from clinsts_core.medication.rules import Rules
from clinsts_core.progress import SILENT, Progress

FOLDS = 10
# The paper's two rounds of 50.
WALK_STEPS = 100
FEWEST_COVERED_PAIRS = 20
_FEWEST_PRIOR_PAIRS = 5


@dataclass(frozen=True)
class Learnt:
    lambdas: Lambdas
    blend: Blend
    priors: bool


class FoldGraphs:
    """Scores each rated pair with the graph of the other folds."""

    def __init__(
        self,
        rated: RatedPairs,
        folds: Indices,
        rules: Rules,
        classes: Mapping[str, str] | None = None,
    ) -> None:
        self.rated = rated
        self._held = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        self._queries = [rated.take(held).agents for held in self._held]
        self._topologies = [
            Topology(rated.take(np.delete(np.arange(len(rated)), held)), rules, classes)
            for held in self._held
        ]

    def routes(self, lambdas: Lambdas) -> list[Steps]:
        return [
            topology.steps(topology.weights(lambdas), queries)
            for topology, queries in zip(self._topologies, self._queries, strict=True)
        ]

    def scores(self, lambdas: Lambdas, routes: list[Steps] | None = None) -> Numbers:
        """NaN for a pair that its fold's graph does not cover."""
        similarities = np.empty(len(self.rated))
        routes = routes or self.routes(lambdas)
        for held, topology, steps in zip(self._held, self._topologies, routes, strict=True):
            similarities[held] = topology.similarities(topology.weights(lambdas), steps, len(held))
        return lambdas.score(similarities, self.rated.deltas)

    def error(self, lambdas: Lambdas, routes: list[Steps]) -> float:
        return float(np.nanmean((self.scores(lambdas, routes) - self.rated.scores) ** 2))


def random_walk(graphs: FoldGraphs, seed: int, progress: Progress = SILENT) -> Lambdas:
    """Changes one weight at a time by N(0, 1), and keeps the change if the error falls."""
    random = np.random.default_rng(seed)
    best = Lambdas()
    routes = graphs.routes(best)
    least_error = graphs.error(best, routes)
    for step in range(WALK_STEPS):
        progress.report(step / WALK_STEPS, "Learning the medication graph")
        values = [*best.weights, best.bias]
        values[random.integers(len(values))] += random.normal()
        tried = Lambdas(tuple(values[:-1]), values[-1])
        # Routing is nearly all of the cost, so a change must first help on the present routes.
        if graphs.error(tried, routes) >= least_error:
            continue
        new_routes = graphs.routes(tried)
        error = graphs.error(tried, new_routes)
        if error < least_error:
            best, routes, least_error = tried, new_routes, error
    return best


def learn(
    rated: RatedPairs,
    base_scores: Numbers,
    folds: Indices,
    rules: Rules,
    classes: Mapping[str, str] | None,
    seed: int,
    progress: Progress = SILENT,
) -> Learnt | None:
    """None if too few pairs are covered. `base_scores` are held-out ones, NaN where missing."""
    graphs = FoldGraphs(rated, folds, rules)
    covered = ~np.isnan(graphs.scores(Lambdas()) + base_scores)
    if covered.sum() < FEWEST_COVERED_PAIRS or len(np.unique(folds[covered])) < GRID_FOLDS:
        return None
    # The walk looks at the graph's own error alone. Base scores carry the labels of other folds,
    # and must have no say in λ.
    lambdas = random_walk(graphs, seed, progress.part(0, 0.8))
    features = np.column_stack([graphs.scores(lambdas), base_scores])[covered]
    c, epsilon = search_grid(features, rated.scores[covered], folds[covered])
    blend = Blend.fit(features, rated.scores[covered], c, epsilon)
    if classes is None:
        return Learnt(lambdas, blend, priors=False)
    with_priors = FoldGraphs(rated, folds, rules, classes).scores(lambdas)
    gained = ~np.isnan(with_priors + base_scores) & ~covered
    blended = blend.predict(np.column_stack([with_priors, base_scores])[gained])
    return Learnt(lambdas, blend, _helps(blended, base_scores[gained], rated.scores[gained]))


def _helps(new: Numbers, old: Numbers, truth: Numbers) -> bool:
    """Whether the squared error falls by more than its standard error."""
    if len(truth) < _FEWEST_PRIOR_PAIRS:
        return False
    gains = (old - truth) ** 2 - (new - truth) ** 2
    return bool(gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)))
