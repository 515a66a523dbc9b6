"""Every number between two drugs or prescriptions and their score, or why there is none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from clinsts_core.medication.differences import DIFFERENCES, compared_values, prescription_pairs
from clinsts_core.medication.graph import AgentPair, Route
from clinsts_core.medication.lexicon import Lexicon, name_key
from clinsts_core.medication.mention import NODE_JOINER, Mention, node_name
from clinsts_core.medication.names import agents_named
from clinsts_core.medication.parser import parse
from clinsts_core.medication.prescriptions import PrescriptionGraph
from clinsts_core.medication.rules import RULE_SETS
from clinsts_core.pairs import TOP_SCORE, TextPair

# The two drugs of Figure 4 in Kades et al. (2021).
PAPER_EXAMPLE = ("calcium", "prednisone")
_MOST_CANDIDATES = 300
_MOST_ROUTED = 30


@dataclass(frozen=True)
class Term:
    """One of the five differences: what each side says, Δ after scaling, and its λ."""

    name: str
    first: float | str | None
    second: float | str | None
    delta: float
    weight: float


@dataclass(frozen=True)
class Explanation:
    agents: AgentPair | None = None
    route: Route | None = None
    # Why there is no route, in words.
    reason: str | None = None
    # The rest is known only for two prescriptions.
    mentions: tuple[list[Mention], list[Mention]] | None = None
    terms: tuple[Term, ...] = ()
    shift: float | None = None
    graph_score: float | None = None
    base_score: float | None = None
    final_score: float | None = None
    trained_on: bool = False


def explain_drugs(graph: PrescriptionGraph, lexicon: Lexicon, names: AgentPair) -> Explanation:
    """Each name may be an ingredient, a brand or a Japanese name."""
    first, second = (_node(graph, lexicon, name) for name in names)
    return _explain_nodes(graph, lexicon, first, second)


def explain_texts(graph: PrescriptionGraph, lexicon: Lexicon, texts: TextPair) -> Explanation:
    mentions = parse(texts[0], lexicon), parse(texts[1], lexicon)
    for side, found in zip(("first", "second"), mentions, strict=True):
        if not any(mention.agents for mention in found):
            return Explanation(reason=f"The {side} sentence prescribes no drug.", mentions=mentions)
        if len(found) > 1:
            reason = (
                f"The {side} sentence holds {len(found)} prescriptions or steps, "
                "and the graph compares sentences that hold one."
            )
            return Explanation(reason=reason, mentions=mentions)
    (first,), (second,) = mentions
    explanation = replace(
        _explain_nodes(graph, lexicon, first.node, second.node), mentions=mentions
    )
    if explanation.route is None:
        return explanation
    deltas = graph.deltas([(first, second)])
    columns = (
        DIFFERENCES,
        compared_values(first, graph.rules),
        compared_values(second, graph.rules),
        deltas[0].tolist(),
        graph.lambdas.weights,
    )
    shift = float(graph.lambdas.shift(deltas)[0])
    return replace(
        explanation,
        terms=tuple(map(Term, *columns)),
        shift=shift,
        graph_score=min(max(explanation.route.similarity + shift, 0.0), TOP_SCORE),
    )


def most_telling(
    graph: PrescriptionGraph, lexicon: Lexicon, candidates: Sequence[TextPair]
) -> TextPair | None:
    """The paper's two drugs if they are here, else a pair that the rule sets route differently."""
    found = prescription_pairs(candidates[:_MOST_CANDIDATES], lexicon)
    ends = {row: (first.node, second.node) for row, (first, second) in found.items()}
    for row, agents in ends.items():
        if agents in (PAPER_EXAMPLE, PAPER_EXAMPLE[::-1]):
            return candidates[row] if agents == PAPER_EXAMPLE else candidates[row][::-1]
    graphs = [replace(graph, rules=rules).graph for rules in RULE_SETS]

    def interest(row: int) -> tuple[int, int]:
        paths = {route.path for each in graphs if (route := each.route(*ends[row]))}
        return len(paths), min([3, *map(len, paths)])

    best = max(list(ends)[:_MOST_ROUTED], key=interest, default=None)
    return None if best is None else candidates[best]


def linked_drugs(graph: PrescriptionGraph) -> AgentPair | None:
    """The best-linked drug and one that is two edges from it, else one. Most may have no path."""
    network = graph.graph.network
    others = {node: set(network[node]) - {node} for node in sorted(network)}
    first = max(others, key=lambda node: len(others[node]), default=None)
    if first is None or not others[first]:
        return None
    beyond = {far for near in others[first] for far in others[near]} - others[first] - {first}
    return first, min(beyond or others[first])


def unknown_drugs(graph: PrescriptionGraph, lexicon: Lexicon) -> list[str]:
    agents = {agent for node in graph.graph.network for agent in node.split(NODE_JOINER)}
    return sorted(agent for agent in agents if agent not in lexicon.names)


def _node(graph: PrescriptionGraph, lexicon: Lexicon, name: str) -> str:
    key = name_key(name)
    if key in graph.graph.network:
        return key
    agents = agents_named(name, lexicon)
    if agents is None and len(mentions := parse(name, lexicon)) == 1:
        agents = mentions[0].agents
    return node_name(agents) if agents else key


def _explain_nodes(
    graph: PrescriptionGraph, lexicon: Lexicon, first: str, second: str
) -> Explanation:
    route = graph.graph.route(first, second)
    if route is not None:
        return Explanation((first, second), route)
    missing = [node for node in dict.fromkeys((first, second)) if node not in graph.graph.network]
    if missing:
        reason = " ".join(_why_missing(node, lexicon) for node in missing)
    elif first == second:
        reason = "No rated pair compares a drug with itself, so the graph has no figure for that."
    else:
        reason = f"No chain of rated pairs links {first} to {second}."
    return Explanation((first, second), reason=reason)


def _why_missing(node: str, lexicon: Lexicon) -> str:
    if all(agent in lexicon.names for agent in node.split(NODE_JOINER)):
        return f"No rated training pair has {node}, so it is not in the graph."
    return (
        f"'{node}' is in neither the lexicon nor the graph. "
        "Check its spelling: similar names are never merged."
    )
