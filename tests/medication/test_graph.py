import json
from itertools import combinations, pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from clinsts_core.medication.differences import Scaler, prescription, raw_differences
from clinsts_core.medication.graph import Lambdas, MedicationGraph, RatedPairs
from clinsts_core.medication.lexicon import bundled_lexicon
from clinsts_core.medication.rules import RULE_SETS

WORKED = json.loads(Path(__file__).with_name("worked_graph.json").read_text())


def graph_of(rows, rules, lambdas=None, classes=None):
    rated = RatedPairs(
        [(row[0], row[1]) for row in rows],
        np.array([row[2] for row in rows], dtype=float),
        np.array([row[3] if len(row) > 3 else [0] * 5 for row in rows], dtype=float).reshape(-1, 5),
    )
    return MedicationGraph(rated, lambdas or Lambdas(), rules, classes)


def worked_graph(rules):
    return graph_of(WORKED["training"], rules, Lambdas(tuple(WORKED["lambda"])))


@pytest.mark.parametrize("rules", RULE_SETS)
def test_worked_edges(rules):
    edges = worked_graph(rules).network.edges(data="weight")
    found = {" | ".join(sorted(ends)): weight for *ends, weight in edges}
    assert found == pytest.approx(WORKED["edges"][rules], abs=1e-6)


@pytest.mark.parametrize("rules", RULE_SETS)
@pytest.mark.parametrize("query", WORKED["queries"], ids=lambda query: "-".join(query["agents"]))
def test_worked_queries(rules, query):
    graph, expected = worked_graph(rules), query[rules]
    route = graph.route(*query["agents"])
    (score,) = graph.scores([tuple(query["agents"])], np.array([query["delta"]]))
    if expected is None:
        assert route is None
        assert np.isnan(score)
        return
    assert list(route.path) == expected["path"]
    assert route.similarity == pytest.approx(expected["agent_similarity"], abs=1e-6)
    assert score == pytest.approx(expected["score"], abs=1e-6)
    assert graph.route(*reversed(query["agents"])).path == route.path[::-1]


@pytest.mark.parametrize("rules", RULE_SETS)
@pytest.mark.parametrize("seed", range(3))
def test_routes_cost_what_networkx_finds(rules, seed):
    random = np.random.default_rng(seed)
    edges = nx.gnm_random_graph(25, 35, seed=seed).edges
    graph = graph_of([(f"d{a}", f"d{b}", random.integers(1, 6)) for a, b in edges], rules)
    network = graph.network

    def cost(_first, _second, edge):
        return edge["weight"] if rules == "paper" else 1 / edge["weight"]

    queries = list(combinations(network, 2))
    together = graph.scores(queries, np.zeros((len(queries), 5)))
    for (first, second), score in zip(queries, together, strict=True):
        route = graph.route(first, second)
        if not nx.has_path(network, first, second):
            assert route is None
            continue
        assert score == pytest.approx(route.similarity)
        if rules == "consistent" and network.has_edge(first, second):
            assert route.path == (first, second)
        else:
            found = sum(cost(a, b, network[a][b]) for a, b in pairwise(route.path))
            assert found == pytest.approx(nx.dijkstra_path_length(network, first, second, cost))


@pytest.mark.parametrize("rules", RULE_SETS)
def test_equal_paths_are_broken_by_name_in_any_order(rules):
    rows = [(end, middle, 3) for middle in "mkq" for end in "az"]
    for seed in range(5):
        shuffled = [rows[index] for index in np.random.default_rng(seed).permutation(len(rows))]
        assert graph_of(shuffled, rules).route("z", "a").path == ("z", "k", "a")


def test_the_shorter_of_equal_paths_wins():
    rows = [("a", "b", 3), ("b", "c", 3), ("c", "z", 3), ("a", "y", 2), ("y", "z", 2)]
    assert graph_of(rows, "consistent").route("a", "z").path == ("a", "y", "z")


def test_a_weak_detour_beats_an_edge_of_weight_zero():
    rows = [("a", "b", 0), ("b", "z", 5), ("a", "c", 0.1), ("c", "z", 0.1)]
    assert graph_of(rows, "consistent").route("a", "z").similarity == pytest.approx(0.05)


@pytest.mark.parametrize("rules", RULE_SETS)
def test_graphs_with_nothing_to_say(rules):
    assert graph_of([], rules).route("a", "b") is None
    assert graph_of([("a", "b", 2)], rules).route("a", "a") is None
    assert graph_of([("a", "b", 0)], rules).route("a", "b").similarity == 0


def test_priors_reach_an_unseen_drug_and_never_replace_a_rated_path():
    rows = [("a1", "a2", 4), ("a2", "b1", 1), ("b1", "a3", 1)]
    classes = dict.fromkeys(["a1", "a2", "a3", "new"], "A")
    graph = graph_of(rows, "consistent", classes=classes)
    unseen = graph.route("new", "b1")
    assert (unseen.weights, unseen.priors) == ((4, 1), (True, False))
    assert graph.route("a2", "a3").path == ("a2", "b1", "a3")
    assert graph_of(rows, "consistent").route("new", "b1") is None


def differences(rules, *pairs):
    lexicon = bundled_lexicon()
    return raw_differences([[prescription(text, lexicon) for text in p] for p in pairs], rules)


def test_units_are_converted_under_the_consistent_rules_only():
    pair = ("metformin 1 g tablet, 1 tablet daily", "metformin 1000 mg tablet, 1-3 tablets q6h")
    assert differences("consistent", pair).tolist() == [[0, 0, 1, 0, 9]]
    assert differences("paper", pair).tolist() == [[999**2, 1, 1, 0, 9]]
    liquids = ("amoxicillin 250 mg/5 mL", "amoxicillin 50 mg/mL")
    assert differences("consistent", liquids)[0, :2].tolist() == [0, 0]


def test_scaling_and_missing_parts():
    training = [("aspirin 10 mg", f"aspirin {amount} mg") for amount in (11, 13)]
    scaler = Scaler.fit(differences("consistent", *training))
    new = [("aspirin 10 mg", text) for text in ("aspirin 12 mg", "aspirin 99 mg", "aspirin daily")]
    assert scaler.scale(differences("consistent", *new)).tolist() == [
        [(4 - 1) / (9 - 1), 0, 0, 0, 0],
        [1, 0, 0, 0, 0],
        [1, 1, 0, 0, 1],
    ]
