"""A stored map beside today's labels: its clusters, its slices and their errors."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clinsts_core.analysis.clusters import TERMS_IN_A_NAME, UNCLUSTERED
from clinsts_core.analysis.points import Cluster, Points, Slice
from clinsts_core.analysis.slices import BUILT_IN_SLICES
from clinsts_core.analysis.summaries import ErrorSummary, Integers
from clinsts_core.errors import InputError, NotFoundError
from clinsts_core.store import maps, runs, slices
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import all_datasets
from clinsts_core.store.pairs import StoredPair, pairs_by_id
from clinsts_core.store.tables.analysis import MapCluster, PairMap, SavedSlice
from clinsts_core.store.tables.runs import Run
from clinsts_core.workflows.analysis.maps import MapSummary, fingerprint, summary_of
from clinsts_core.workflows.context import Context, Role, checked_name, requires
from clinsts_core.workflows.lagging import LaggingResults
from clinsts_core.workflows.runs.card import RunCard

_loaded: LaggingResults[_Loaded] = LaggingResults(most_kept=4)


@dataclass(frozen=True)
class _Loaded:
    points: Points
    vector_rows: Integers
    pairs_changed: bool


@dataclass(frozen=True)
class MapView:
    summary: MapSummary
    points: Points
    # Each point's row among the map's stored vectors.
    vector_rows: Integers
    overall: ErrorSummary
    # The largest error first.
    clusters: list[Cluster]
    slices: list[Slice]
    notes: list[str]


@requires(Role.RESEARCHER)
def open_map(context: Context, map_id: int) -> MapView:
    with context.workspace.read() as session:
        stored = maps.get_map(session, map_id)
        linked = runs.datasets_of_run(session, stored.run_id)
        datasets = [dataset for _, dataset in linked if dataset is not None]
        loaded = _loaded.get(
            context,
            session,
            datasets,
            (map_id, stored.created_at),
            lambda: _load(session, stored, [dataset.id for dataset in datasets]),
        )
        described = maps.clusters_of(session, map_id)
        saved = slices.slices_with_pairs(session)
        card = RunCard.model_validate(session.get_one(Run, stored.run_id).card)
    points = loaded.points
    clusters = [_cluster(points, one) for one in described]
    return MapView(
        summary=summary_of(stored),
        points=points,
        vector_rows=loaded.vector_rows,
        overall=points.summary(np.ones(len(points), dtype=bool)),
        clusters=sorted(clusters, key=lambda cluster: (cluster.summary.rank, cluster.id)),
        slices=sorted(_slices(points, saved), key=lambda one: one.summary.rank),
        notes=_notes(loaded, card.counts.dropped_as_test),
    )


@requires(Role.RESEARCHER)
def map_document(context: Context, map_id: int) -> dict[str, Any]:
    """The whole map as JSON. `error` is null for a pair with no held-out prediction or no score."""
    view = open_map(context, map_id)
    points = view.points
    pairs = read_pairs(context, points.pair_ids.tolist())
    with context.workspace.read() as session:
        datasets = {dataset.id: dataset.name for dataset in all_datasets(session)}
    errors = [None if np.isnan(error) else error for error in points.errors.tolist()]
    columns = (points.x.tolist(), points.y.tolist(), points.clusters.tolist(), errors)
    return {
        "embedding": view.summary.settings.embedding,
        "projection": view.summary.projection,
        "clusters": [
            {"id": one.id, "name": one.name, **_figures(one.summary), "terms": one.terms}
            for one in view.clusters
        ],
        "slices": [{"name": one.name, **_figures(one.summary)} for one in view.slices],
        "points": [
            {
                "id": pair.key,
                "dataset": datasets[pair.dataset_id],
                "x": x,
                "y": y,
                "cluster": cluster,
                "error": error,
                "split": split,
            }
            for pair, split, x, y, cluster, error in zip(
                pairs, points.splits.tolist(), *columns, strict=True
            )
        ],
        "warnings": view.notes,
    }


@requires(Role.RESEARCHER)
def read_pairs(context: Context, pair_ids: Sequence[int]) -> list[StoredPair]:
    """In the order asked for."""
    with context.workspace.read() as session:
        found = pairs_by_id(session, pair_ids)
    if any(pair_id not in found for pair_id in pair_ids):
        raise NotFoundError("Some of these pairs have been deleted.", "Load the page again.")
    return [found[pair_id] for pair_id in pair_ids]


@requires(Role.RESEARCHER)
def search_map(context: Context, map_id: int, text: str) -> list[int]:
    with context.workspace.read() as session:
        return maps.pairs_containing(session, map_id, text.strip())


@requires(Role.RESEARCHER)
def scores_on_map(context: Context, map_id: int, run: str) -> dict[int, float]:
    """Another run's held-out scores for the map's pairs, matched by their sentences."""
    with context.workspace.read() as session:
        return maps.scores_on_map(session, map_id, runs.get_run(session, run).id)


@requires(Role.RESEARCHER)
def rename_cluster(context: Context, map_id: int, number: int, name: str) -> None:
    """An empty name lets the cluster's terms name it again."""
    given = checked_name(name, "cluster") if name.strip() else None
    with context.workspace.write() as session:
        cluster = session.get(MapCluster, (map_id, number))
        if cluster is None:
            raise NotFoundError(f"This map has no cluster {number}.", "Load the page again.")
        cluster.name = given


@requires(Role.RESEARCHER)
def save_slice(context: Context, name: str, pair_ids: Collection[int]) -> None:
    """It then appears for every run whose map has some of its pairs."""
    name = checked_name(name, "slice")
    if not pair_ids:
        raise InputError("No pairs are selected.", "Select some on the map first.")
    with context.workspace.write() as session:
        slices.delete_empty_slices(session)
        if slices.find_slice(session, name) or name in (one.title for one in BUILT_IN_SLICES):
            raise InputError(f"There is already a slice named '{name}'.", "Choose another name.")
        slices.add_slice(session, SavedSlice(name=name, author=context.actor.name), pair_ids)


@requires(Role.RESEARCHER)
def delete_slice(context: Context, name: str) -> None:
    with context.workspace.write() as session:
        if saved := slices.find_slice(session, name):
            session.delete(saved)


def _load(session: Session, stored: PairMap, dataset_ids: list[int]) -> _Loaded:
    columns = maps.point_columns(session, stored)
    points = Points(
        pair_ids=np.array(columns["pair_id"], dtype=np.int64),
        x=np.array(columns["x"], dtype=np.float64),
        y=np.array(columns["y"], dtype=np.float64),
        clusters=np.array(columns["cluster"], dtype=np.int64),
        traits=np.array(columns["traits"], dtype=np.int64),
        groups=np.array(columns["sentence_group"], dtype=np.int64),
        splits=np.array(columns["split"], dtype=np.str_),
        truth=np.array(columns["truth"], dtype=np.float64),
        predictions=np.array(columns["prediction"], dtype=np.float64),
    )
    if (np.isnan(points.predictions) & ~np.isnan(points.truth)).any():
        # A training pair that repeats a test pair was not trained on, and has that one's score.
        of_copies = maps.scores_on_map(session, stored.id, stored.run_id)
        points = replace(points, predictions=points.at_points(of_copies))
    changed = fingerprint(maps.included_pair_ids(session, dataset_ids)) != stored.pairs_fingerprint
    return _Loaded(points, np.array(columns["vector_row"], dtype=np.int64), changed)


def _cluster(points: Points, stored: MapCluster) -> Cluster:
    members = points.clusters == stored.number
    by_terms = ", ".join(stored.terms[:TERMS_IN_A_NAME]) or "no distinctive words"
    name = stored.name or ("In no cluster" if stored.number == UNCLUSTERED else by_terms)
    summary = points.summary(members)
    return Cluster(name, members, summary, stored.number, stored.terms, stored.typical_pair_ids)


def _slices(points: Points, saved: Sequence[tuple[SavedSlice, list[int]]]) -> list[Slice]:
    found = []
    for kind in BUILT_IN_SLICES:
        members = kind.members(points.traits, points.truth)
        found.append(Slice(kind.title, members, points.summary(members), kind.rule, saved=False))
    for stored, pair_ids in saved:
        if (members := points.among(pair_ids)).any():
            rule = f"Saved by {stored.author}"
            found.append(Slice(stored.name, members, points.summary(members), rule, saved=True))
    return found


def _notes(loaded: _Loaded, dropped_in_training: int) -> list[str]:
    points, notes = loaded.points, []
    labelled = ~np.isnan(points.truth)
    if not labelled.any():
        notes.append("No pair has a score yet, so the map shows topics and no errors.")
    unpredicted = int((labelled & np.isnan(points.predictions)).sum())
    if unpredicted > dropped_in_training:
        notes.append(
            f"{unpredicted:,} of {labelled.sum():,} scored pairs have no held-out prediction, and "
            "so no error. A run trained now, with folds (--folds), has one for each."
        )
    if loaded.pairs_changed:
        notes.append("Pairs were added or excluded after this map was made. Make a new one.")
    return notes


def _figures(summary: ErrorSummary) -> dict[str, Any]:
    return {
        "size": summary.size,
        "n": summary.n,
        "mean_abs_error": summary.mean_abs_error.value,
        "abs_error": summary.mean_abs_error.to_json(),
        "bias": summary.bias.to_json(),
    }
