"""Opens the medication graph of a run or of a dataset, and explains what it gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from clinsts_core.errors import InputError
from clinsts_core.estimate import Estimate
from clinsts_core.medication.lexicon import Lexicon
from clinsts_core.medication.rules import Rules
from clinsts_core.pairs import TextPair, group_pairs, pair_hash
from clinsts_core.store import medication, runs
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.lagging import LaggingResults
from clinsts_core.workflows.medication.lexicon import workspace_lexicon
from clinsts_core.workflows.runs import weights
from clinsts_core.workflows.runs.data import Source, TrainingData, texts_of

if TYPE_CHECKING:
    from clinsts_core.medication.explanation import Explanation
    from clinsts_core.medication.prescriptions import PrescriptionGraph
    from clinsts_core.models.graph import FittedGraph

_GRAPHS_KEPT = 4
_dataset_graphs: LaggingResults[OpenGraph] = LaggingResults(_GRAPHS_KEPT)


@dataclass(frozen=True, eq=False)
class OpenGraph:
    """A graph, with what is needed to read new prescriptions and find the pairs behind it."""

    name: str
    own: PrescriptionGraph
    lexicon: Lexicon
    dataset_ids: tuple[int, ...]
    # Only a run has these: `name` is then the run's.
    fitted: FittedGraph | None = None
    run_id: int | None = None
    _others: dict[Rules, PrescriptionGraph] = field(default_factory=dict)

    def under(self, rules: Rules) -> PrescriptionGraph:
        """The same pairs and λ, under either rule set."""
        if rules == self.own.rules:
            return self.own
        return self._others.setdefault(rules, replace(self.own, rules=rules))


class EdgePair(NamedTuple):
    """`texts` is None for a pair that has been deleted since the run was trained."""

    texts: TextPair | None
    score: float
    shift: float
    weight: float


class CoveredPair(NamedTuple):
    key: str
    texts: TextPair
    split: str
    label: float
    base: float
    graph: float
    final: float


@requires(Role.RESEARCHER)
def open_run_graph(context: Context, name: str) -> OpenGraph:
    """The graph as the run learnt it, whatever has happened to its datasets since."""
    with context.workspace.read() as session:
        run = runs.get_run(session, name)
        ids = tuple(dataset.id for _, dataset in runs.datasets_of_run(session, run.id) if dataset)
    if not run.card["settings"].get("graph"):
        raise InputError(
            f"The run '{name}' has no medication graph.",
            "Train one with --graph (on this one, with --base), or leave out the run.",
        )
    folder = weights.folder_of(context.workspace, run) / weights.MODEL_FOLDER
    return _run_graph(folder, name, run.id, ids)


@requires(Role.RESEARCHER)
def open_dataset_graph(context: Context, name: str, run: str | None = None) -> OpenGraph:
    """The graph of the dataset's training pairs as they are now. λ is the run's, or 0."""
    learnt = None if run is None else open_run_graph(context, run)
    lexicon = workspace_lexicon(context.workspace) if learnt is None else learnt.lexicon
    with context.workspace.read() as session:
        dataset = get_dataset(session, name)
        graph = _dataset_graphs.get(
            context,
            session,
            [dataset],
            (name, lexicon),
            lambda: _dataset_graph(session, dataset, lexicon),
        )
    if learnt is None:
        return graph
    return OpenGraph(
        graph.name, replace(learnt.own, rated=graph.own.rated), lexicon, graph.dataset_ids
    )


@requires(Role.RESEARCHER)
def explain_prescriptions(
    context: Context, graph: OpenGraph, texts: TextPair, rules: Rules
) -> Explanation:
    """With a run, also the base score, and the final score if these are the run's rules."""
    from clinsts_core.medication.explanation import explain_texts

    explanation = explain_texts(graph.under(rules), graph.lexicon, texts)
    if graph.fitted is None or not all(text.strip() for text in texts):
        return explanation
    model = weights.model_of(context.workspace, graph.name)
    assert model.base is not None
    base = float(model.base.predict([texts]).scores[0])
    final = float(model.predict([texts]).scores[0]) if rules == graph.own.rules else None
    trained_on = pair_hash(texts) in {rated.key for rated in graph.own.rated}
    return replace(explanation, base_score=base, final_score=final, trained_on=trained_on)


@requires(Role.RESEARCHER)
def pairs_behind_edge(
    context: Context, graph: OpenGraph, first: str, second: str, rules: Rules
) -> list[EdgePair]:
    prescriptions = graph.under(rules)
    network = prescriptions.graph.network
    positions = network[first][second]["pairs"] if network.has_edge(first, second) else []
    keys = [prescriptions.rated[position].key for position in positions]
    with context.workspace.read() as session:
        stored = medication.pairs_by_hash(session, graph.dataset_ids, keys)
    rated, lambdas = prescriptions.rated_pairs, prescriptions.lambdas
    shifts, weighs = lambdas.shift(rated.deltas), prescriptions.graph.topology.pair_weights(lambdas)
    return [
        EdgePair(
            stored[key].texts if key in stored else None,
            *(float(column[position]) for column in (rated.scores, shifts, weighs)),
        )
        for key, position in zip(keys, positions, strict=True)
    ]


@requires(Role.RESEARCHER)
def covered_pairs(context: Context, graph: OpenGraph) -> list[CoveredPair]:
    """The run's held-out pairs that its graph rescored, as they stood at its training."""
    if graph.fitted is None or graph.run_id is None:
        return []
    covered = graph.fitted.covered
    with context.workspace.read() as session:
        found = medication.predicted_pairs(session, graph.run_id, covered)
    return [
        CoveredPair(pair.key, pair.texts, split, label, *covered[pair.hash])
        for pair, split, label in found
        if label is not None
    ]


def covered_errors(pairs: Sequence[CoveredPair]) -> tuple[Estimate, Estimate, Estimate]:
    """The mean squared error before the graph and after it, and the change."""
    from clinsts_core.metrics import Bootstrap, Scored, true_classes

    labels = [pair.label for pair in pairs]
    bootstrap = Bootstrap(group_pairs([pair.texts for pair in pairs]).groups)
    values, draws = [], []
    for scores in ([pair.base for pair in pairs], [pair.final for pair in pairs]):
        scored = Scored(labels, scores, true_classes(scores))
        values.append(scored.values()["mse"])
        draws.append(bootstrap.resample(scored)["mse"])
    return (
        bootstrap.estimate(values[0], draws[0]),
        bootstrap.estimate(values[1], draws[1]),
        bootstrap.estimate(values[1] - values[0], draws[1] - draws[0]),
    )


@requires(Role.RESEARCHER)
def opening_pair(context: Context, graph: OpenGraph) -> TextPair | None:
    """Two prescriptions that show the graph well: the paper's two drugs, else a long path."""
    from clinsts_core.medication.explanation import most_telling

    pairs = covered_pairs(context, graph)
    candidates = [pair.texts for pair in sorted(pairs, key=lambda pair: pair.split != "test")]
    return most_telling(graph.own, graph.lexicon, candidates)


@requires(Role.RESEARCHER)
def export_graph(context: Context, graph: OpenGraph, rules: Rules, path: Path) -> None:
    """Writes GraphML or one offline HTML file, by the extension. Neither holds any sentence."""
    from clinsts_core.datasets.tables import replacing
    from clinsts_core.medication import exports

    suffix = path.suffix.lower()
    if suffix == ".graphml":
        content = exports.graphml(graph.under(rules), graph.lexicon)
    elif suffix in (".html", ".htm"):
        content = exports.offline_page(graph.name, graph.under(rules), graph.lexicon)
    else:
        raise InputError(
            f"The graph cannot be written as '{path.name}'.", "End the name in .graphml or .html."
        )
    with replacing(path) as stream:
        stream.write(content.encode("utf-8"))
    with context.workspace.write() as session:
        context.audit(session, "export graph", graph.name, format=suffix[1:])


@lru_cache(maxsize=_GRAPHS_KEPT)
def _run_graph(folder: Path, name: str, run_id: int, dataset_ids: tuple[int, ...]) -> OpenGraph:
    from clinsts_core.models import storage
    from clinsts_core.models.graph import FittedGraph

    with storage.reading(folder):
        storage.read_manifest(folder)
        fitted = FittedGraph.load(folder)
    return OpenGraph(name, fitted.prescriptions, fitted.lexicon, dataset_ids, fitted, run_id)


def _dataset_graph(session: Session, dataset: Dataset, lexicon: Lexicon) -> OpenGraph:
    from clinsts_core.medication.differences import prescription_pairs
    from clinsts_core.medication.prescriptions import PrescriptionGraph, RatedPrescriptions

    examples = TrainingData.gather([Source.read(session, dataset)]).training
    rated = [
        RatedPrescriptions(examples[row].pair.hash, pair, examples[row].label)
        for row, pair in prescription_pairs(texts_of(examples), lexicon).items()
    ]
    return OpenGraph(dataset.name, PrescriptionGraph(rated, "consistent"), lexicon, (dataset.id,))
