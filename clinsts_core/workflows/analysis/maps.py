"""Making, listing and deleting the maps of a run's pairs."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np

from clinsts_core.analysis import clusters, embedding
from clinsts_core.analysis.embedding import Vectors
from clinsts_core.analysis.projection import PROJECTION_TITLES, Projection, project
from clinsts_core.analysis.slices import Trait, traits_of
from clinsts_core.analysis.summaries import Integers
from clinsts_core.errors import InputError
from clinsts_core.pairs import TextPair, group_pairs
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store import maps, runs
from clinsts_core.store.database import Session, batches
from clinsts_core.store.erasure import erased_since_read
from clinsts_core.store.pairs import StoredPair, pairs_by_id
from clinsts_core.store.tables.analysis import MapCluster, PairMap
from clinsts_core.store.vectors import VectorCache
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.analysis.map_settings import EMBEDDING_TITLES, MapSettings
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.embedding import embed_cached
from clinsts_core.workflows.jobs import job_kind, queue_job
from clinsts_core.workflows.medication.lexicon import workspace_lexicon
from clinsts_core.workflows.runs.catalog import RunSummary, get_run
from clinsts_core.workflows.runs.data import origins_of
from clinsts_core.workflows.runs.weights import model_of

MAP_JOB = "map"
TYPICAL_PAIRS = 3
_STORED_FLOAT = "<f2"
_PAIRS_BETWEEN_REPORTS = 500


@dataclass(frozen=True)
class MapSummary:
    id: int
    settings: MapSettings
    projection: Projection
    size: int
    created_at: datetime

    @property
    def title(self) -> str:
        settings = self.settings
        source = settings.encoder or EMBEDDING_TITLES[settings.embedding or "lexical"]
        parts = [
            f"k-means, k = {settings.k}" if settings.clustering == "kmeans" else "HDBSCAN",
            PROJECTION_TITLES[self.projection],
            source.rstrip("/").rpartition("/")[2],
            f"{self.size:,} pairs",
        ]
        return " · ".join([*parts, f"seed {settings.seed}"] if settings.seed else parts)


@requires(Role.RESEARCHER)
def list_maps(context: Context, run: str) -> list[MapSummary]:
    """The newest first."""
    with context.workspace.read() as session:
        return [summary_of(one) for one in maps.maps_of_run(session, runs.get_run(session, run).id)]


@requires(Role.RESEARCHER)
def delete_map(context: Context, map_id: int) -> None:
    with context.workspace.write() as session:
        session.delete(maps.get_map(session, map_id))


@requires(Role.RESEARCHER)
def queue_map(context: Context, name: str, settings: MapSettings) -> int:
    run = get_run(context, name)
    with context.workspace.read() as session:
        _pairs_to_map(session, run)
    parameters = {"run": name, "settings": asdict(settings.resolved(run))}
    return queue_job(context, MAP_JOB, f"Map of {name}", parameters)


@job_kind(MAP_JOB)
def map_job(context: Context, parameters: dict[str, Any], progress: Progress) -> dict[str, Any]:
    settings = MapSettings(**parameters["settings"])
    return {"map": make_map(context, parameters["run"], settings, progress)}


@requires(Role.RESEARCHER)
def make_map(
    context: Context, name: str, settings: MapSettings, progress: Progress = SILENT
) -> int:
    """The id of the map of all pairs in the run's datasets, reusing whatever is stored."""
    run = get_run(context, name)
    settings = settings.resolved(run)
    cache = VectorCache(context.workspace.cache_folder)
    with context.workspace.read() as session:
        pair_ids = _pairs_to_map(session, run)
        earlier = _maps_in_space(session, run, settings, pair_ids)
        if same := [one for one in earlier if one.settings == asdict(settings)]:
            return same[0].id
        vectors = vectors_of(earlier[0]) if earlier else None
        alike = [one for one in earlier if one.settings["projection"] == settings.projection]
        placed = _places_of(session, alike[0]) if alike else None
        stored = pairs_by_id(session, pair_ids)
    pairs = [stored[pair_id].texts for pair_id in pair_ids]

    words, terms, traits = _read(context.workspace, run, pairs, progress.part(0, 0.2))
    if vectors is None:
        vectors = _embed(
            context.workspace, cache, run, pairs, words, settings, progress.part(0.2, 0.6)
        )
    progress.report(0.6, "Finding clusters")
    labels = clusters.find_clusters(vectors, settings.clustering, settings.k, settings.seed)
    progress.report(0.7, f"Drawing the map with {PROJECTION_TITLES[settings.projection]}")
    places, projection = placed or project(vectors, settings.projection, settings.seed)
    progress.report(0.95, "Saving the map")

    columns = {
        "pair_id": pair_ids,
        "vector_row": range(len(pairs)),
        "x": places[:, 0].tolist(),
        "y": places[:, 1].tolist(),
        "cluster": labels.tolist(),
        "traits": traits,
        "sentence_group": group_pairs(origins_of(stored[key] for key in pair_ids)).groups,
    }
    points = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    described = _describe(pair_ids, terms, vectors, labels)
    new = PairMap(
        run_id=run.id,
        settings=asdict(settings),
        projection=projection,
        size=len(pairs),
        pairs_fingerprint=fingerprint(pair_ids),
        vectors=vectors.astype(_STORED_FLOAT).tobytes(),
    )
    with context.workspace.write() as session:
        _require_unchanged(session, run, stored)
        maps.add_map(session, new, points, described)
    return new.id


def summary_of(stored: PairMap) -> MapSummary:
    projection = next(method for method in PROJECTION_TITLES if method == stored.projection)
    settings = MapSettings(**stored.settings)
    return MapSummary(stored.id, settings, projection, stored.size, stored.created_at)


def vectors_of(stored: PairMap) -> Vectors:
    return np.frombuffer(stored.vectors, _STORED_FLOAT).reshape(stored.size, -1).astype(np.float32)


def fingerprint(pair_ids: Sequence[int]) -> str:
    return hashlib.sha256(repr(list(pair_ids)).encode()).hexdigest()[:32]


def _pairs_to_map(session: Session, run: RunSummary) -> list[int]:
    if pair_ids := maps.included_pair_ids(session, run.dataset_ids):
        return pair_ids
    raise InputError(
        f"None of the pairs of the run '{run.name}' are in this workspace.",
        "Choose a run that was trained on one of its datasets.",
    )


def _require_unchanged(session: Session, run: RunSummary, pairs: dict[int, StoredPair]) -> None:
    # Saving now could bring back words of a sentence that was erased or masked meanwhile.
    now = runs.find_run(session, run.name)
    present = set(maps.included_pair_ids(session, run.dataset_ids))
    altered = not present.issuperset(pairs) or erased_since_read(session, pairs.values())
    if now is None or now.id != run.id or altered:
        raise InputError(
            "The run or some of its pairs were changed or removed while the map was being made.",
            "Make the map again.",
        )


def _maps_in_space(
    session: Session, run: RunSummary, settings: MapSettings, pair_ids: Sequence[int]
) -> list[PairMap]:
    wanted = (fingerprint(pair_ids), settings.space)
    return [
        stored
        for stored in maps.maps_of_run(session, run.id)
        if (stored.pairs_fingerprint, MapSettings(**stored.settings).space) == wanted
    ]


def _places_of(session: Session, stored: PairMap) -> tuple[Vectors, Projection]:
    columns = maps.point_columns(session, stored)
    places = np.array([columns["x"], columns["y"]], dtype=np.float32).T
    return places, summary_of(stored).projection


def _read(
    workspace: Workspace, run: RunSummary, pairs: list[TextPair], progress: Progress
) -> tuple[dict[str, list[str]], list[set[str]], list[int]]:
    """Each sentence's words, and each pair's terms and traits. In batches, to tokenise once."""
    from clinsts_core.medication.parser import mentions_medication

    names_a_drug = partial(mentions_medication, lexicon=workspace_lexicon(workspace))
    words: dict[str, list[str]] = {}
    terms: list[set[str]] = []
    traits: list[int] = []
    for batch in batches(pairs, _PAIRS_BETWEEN_REPORTS):
        progress.report(len(traits) / len(pairs), "Reading the pairs")
        words.update((text, embedding.topic_words(text)) for pair in batch for text in pair)
        terms += [set().union(*map(clusters.candidate_terms, pair)) for pair in batch]
        traits += [int(traits_of(pair, names_a_drug)) for pair in batch]
    cut = None if run.kind == "lexical" else model_of(workspace, run.name).cut(pairs)
    if cut is not None:
        traits = (np.array(traits) | cut * int(Trait.CUT)).tolist()
    return words, terms, traits


def _embed(
    workspace: Workspace,
    cache: VectorCache,
    run: RunSummary,
    pairs: list[TextPair],
    words: dict[str, list[str]],
    settings: MapSettings,
    progress: Progress,
) -> Vectors:
    progress.report(0, "Embedding the pairs")
    if settings.embedding == "run":
        states = model_of(workspace, run.name).pair_states(pairs, progress)
        assert states is not None
        return embedding.compact(states)
    if encoder := settings.encoder:
        return embedding.pair_vectors(
            pairs, lambda texts: embed_cached(cache, encoder, texts, progress)
        )
    return embedding.pair_vectors(pairs, embedding.lexical_embedder(words, settings.seed))


def _describe(
    pair_ids: list[int], words: list[set[str]], vectors: Vectors, labels: Integers
) -> list[MapCluster]:
    described = []
    for number, terms in clusters.distinctive_terms(words, labels).items():
        members = np.flatnonzero(labels == number)
        rows = clusters.typical_rows(vectors, words, members, terms, TYPICAL_PAIRS)
        typical = [pair_ids[row] for row in rows]
        described.append(MapCluster(number=number, terms=terms, typical_pair_ids=typical))
    return described
