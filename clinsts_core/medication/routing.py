"""Least-cost routes for many pairs of nodes at once, with ties always broken the same way.

Learning λ routes every pair hundreds of times, so this uses SciPy's compiled Dijkstra.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

Indices = NDArray[np.int64]

# Costs become whole numbers, so that equal paths are exactly equal in any order of summing.
_COST_STEPS = 1e9
# Each edge costs a little more than rounding can, so the shorter of two equal paths wins.
_STEPS_AN_EDGE = 8
# Bounds the table of distances that is held at one time.
_MOST_DISTANCES = 4_000_000


@dataclass(frozen=True)
class Steps:
    """Edge `edges[i]` lies on the route of query `queries[i]`. A route's steps are in order."""

    queries: Indices
    edges: Indices

    @classmethod
    def join(cls, parts: list[Steps]) -> Steps:
        nothing = np.empty(0, dtype=np.int64)
        return cls(
            np.concatenate([nothing, *(part.queries for part in parts)]),
            np.concatenate([nothing, *(part.edges for part in parts)]),
        )


def least_cost_steps(
    node_count: int, ends: Indices, costs: NDArray[np.float64], queries: Indices
) -> Steps:
    """Routes each query from its first node to its second. One with no route has no steps.

    Of equal routes, the one with fewest edges wins, then the one whose next node comes first.
    """
    if not len(ends) or not len(queries):
        return Steps.join([])
    tails, heads = np.concatenate([ends, ends[:, ::-1]]).T
    order = np.lexsort((heads, tails))
    edge_of_arc = order % len(ends)
    arcs = csr_array(
        (
            (np.rint(costs * _COST_STEPS) + _STEPS_AN_EDGE)[edge_of_arc],
            heads[order].astype(np.int32),
            np.searchsorted(tails[order], np.arange(node_count + 1)).astype(np.int32),
        ),
        shape=(node_count, node_count),
    )
    goals, goal_of_query = np.unique(queries[:, 1], return_inverse=True)
    batch = max(1, _MOST_DISTANCES // node_count)
    parts = []
    for first in range(0, len(goals), batch):
        distances = dijkstra(arcs, indices=goals[first : first + batch])
        asked = np.flatnonzero((goal_of_query >= first) & (goal_of_query < first + batch))
        rows, here = goal_of_query[asked] - first, queries[asked, 0]
        while True:
            left = distances[rows, here]
            moving = np.isfinite(left) & (left > 0)
            if not moving.any():
                break
            asked, rows, here = asked[moving], rows[moving], here[moving]
            taken = _first_best_arcs(arcs, distances, rows, here)
            parts.append(Steps(asked, edge_of_arc[taken]))
            here = arcs.indices[taken]
    return Steps.join(parts)


def _first_best_arcs(
    arcs: csr_array, distances: NDArray[np.float64], rows: Indices, here: Indices
) -> Indices:
    """For each traveller, the first arc out of its node that stays on a least-cost route."""
    degrees = arcs.indptr[here + 1] - arcs.indptr[here]
    starts = np.cumsum(degrees) - degrees
    traveller = np.repeat(np.arange(len(here)), degrees)
    choices = np.arange(len(traveller)) - starts[traveller] + arcs.indptr[here][traveller]
    totals = arcs.data[choices] + distances[rows[traveller], arcs.indices[choices]]
    best = np.flatnonzero(totals == np.minimum.reduceat(totals, starts)[traveller])
    taken: Indices = choices[best[np.searchsorted(best, starts)]]
    return taken
