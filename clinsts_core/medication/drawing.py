"""The graph as vis-network draws it: a place and a colour for each node, built with pyvis."""

from __future__ import annotations

from collections import Counter
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from clinsts_core.config import asset_path
from clinsts_core.medication.differences import Numbers
from clinsts_core.medication.lexicon import Lexicon
from clinsts_core.medication.mention import NODE_JOINER
from clinsts_core.medication.prescriptions import PrescriptionGraph
from clinsts_core.pairs import TOP_SCORE, text_hash
from clinsts_core.palette import CATEGORICAL

# The first level of the ATC classification, in short.
ATC_GROUPS = {
    "A": "Digestion, metabolism",
    "B": "Blood",
    "C": "Cardiovascular",
    "D": "Skin",
    "G": "Genitourinary",
    "H": "Hormones",
    "J": "Anti-infectives",
    "L": "Cancer, immunity",
    "M": "Musculoskeletal",
    "N": "Nervous system",
    "P": "Antiparasitics",
    "R": "Respiratory",
    "S": "Eye, ear",
    "V": "Various",
}
OTHER_GROUP = "Other"
# Kamada and Kawai's layout is the clearer, and too slow beyond this many nodes.
_MOST_NODES_BY_DISTANCE = 150
# The room that a node and its label need, and how much of the canvas they fill.
_ROOM = np.array([112.0, 92.0])
_FILL = 0.85
_ASPECT = 1.08
_NUDGES = 60
_GRAPHS_KEPT = 8


def atc_code(node: str, lexicon: Lexicon) -> str:
    """A combination that has no code of its own takes its first coded ingredient's group."""
    groups = (lexicon.atc[agent][0] for agent in node.split(NODE_JOINER) if agent in lexicon.atc)
    return lexicon.atc.get(node) or next(groups, "")


@lru_cache(maxsize=_GRAPHS_KEPT)
def drawing(graph: PrescriptionGraph, lexicon: Lexicon) -> dict[str, Any]:
    """Nodes, edges and legend. The layout rests on the ratings alone, not on λ or the rules."""
    from pyvis.network import Network

    network = graph.graph.network
    means = tuple(
        (*sorted((first, second)), float(np.mean([graph.rated[at].score for at in pairs])))
        for first, second, pairs in network.edges(data="pairs")
    )
    places = _layout(means)
    groups = {node: ATC_GROUPS.get(atc_code(node, lexicon)[:1], OTHER_GROUP) for node in network}
    common = [name for name, _ in Counter(groups.values()).most_common() if name != OTHER_GROUP]
    colours = dict(zip(common, CATEGORICAL[:-1], strict=False))
    # Directed only so that pyvis does not search all edges for a twin of each new one.
    canvas = Network(directed=True)
    for node, (x, y) in places.items():
        canvas.add_node(
            node,
            color=colours.get(groups[node], CATEGORICAL[-1]),
            x=x,
            y=y,
            drugClass=groups[node] if groups[node] in colours else OTHER_GROUP,
            atc=atc_code(node, lexicon),
        )
    for number, (first, second, edge) in enumerate(network.edges(data=True)):
        canvas.add_edge(
            first, second, id=number, w=edge["weight"], pairs=len(edge["pairs"]), arrows=""
        )
    if not set(groups.values()) <= set(colours):
        colours[OTHER_GROUP] = CATEGORICAL[-1]
    return {
        "layout": text_hash(repr(means)),
        "version": text_hash(repr(canvas.edges)),
        "nodes": canvas.nodes,
        "edges": canvas.edges,
        "legend": list(colours.items()),
    }


@lru_cache(maxsize=_GRAPHS_KEPT)
def _layout(edges: tuple[tuple[str, str, float], ...]) -> dict[str, tuple[int, int]]:
    """Drugs that were rated alike lie close together. The same ratings give the same places."""
    network: nx.Graph[str] = nx.Graph()
    network.add_nodes_from(sorted({node for edge in edges for node in edge[:2]}))
    for first, second, score in edges:
        if first != second:
            network.add_edge(first, second, length=1 + (TOP_SCORE - score) / 2, weight=0.3 + score)
    if len(network) < 2:
        return dict.fromkeys(network, (0, 0))
    if len(network) <= _MOST_NODES_BY_DISTANCE:
        lengths = nx.floyd_warshall_numpy(network, weight="length")
        lengths[np.isinf(lengths)] = lengths[np.isfinite(lengths)].max() + 1
        distances = {
            node: dict(zip(network, row, strict=True))
            for node, row in zip(network, lengths, strict=True)
        }
        found = nx.kamada_kawai_layout(network, dist=distances)
    else:
        found = nx.spring_layout(network, seed=0, iterations=40)
    points = _spread(np.array([found[node] for node in network]))
    return {node: (round(x), round(y)) for node, (x, y) in zip(network, points, strict=True)}


def _spread(points: Numbers) -> Numbers:
    """Scales the points to the canvas, and nudges apart those whose labels would collide."""
    from scipy.spatial import KDTree

    side = np.sqrt(max(len(points), 12) * _ROOM.prod() / _FILL)
    # A uniform spread over a length has this share of it as its standard deviation.
    spread = side * np.array([_ASPECT, 1 / _ASPECT]) / np.sqrt(12)
    points = (points - points.mean(axis=0)) / max(points.std(), 1e-9) * spread / _ROOM
    for _ in range(_NUDGES):
        first, second = KDTree(points).query_pairs(1, output_type="ndarray").T
        apart = points[first] - points[second] + 1e-6
        distance = np.linalg.norm(apart, axis=1, keepdims=True)
        push = apart / distance * (1.02 - distance) / 3
        np.add.at(points, first, push)
        np.add.at(points, second, -push)
    places: Numbers = points * _ROOM
    return places


def canvas_asset(name: str) -> str:
    return asset_path("components", "medication_graph", name).read_text(encoding="utf-8")


@cache
def canvas_script() -> str:
    """The vis-network that pyvis ships, then our canvas. pyvis's own page would call a CDN."""
    package = find_spec("pyvis")
    assert package is not None and package.origin is not None
    library = max(Path(package.origin).parent.glob("lib/vis-*/vis-network.min.js"))
    source = library.read_text(encoding="utf-8").rpartition("//# sourceMappingURL")
    return f"{source[0] or source[2]};\n{canvas_asset('canvas.js')}"
