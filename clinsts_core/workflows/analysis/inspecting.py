"""Everything that is known about one pair, and what drives its score."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from clinsts_core.analysis.embedding import nearest
from clinsts_core.analysis.importance import WordEffect, word_effects
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale, TextPair
from clinsts_core.store import maps, runs
from clinsts_core.store.datasets import datasets_by_id
from clinsts_core.store.pairs import StoredPair
from clinsts_core.store.rating.disputes import Opinion, opinions_on
from clinsts_core.workflows.analysis.exploring import MapView, read_pairs
from clinsts_core.workflows.analysis.maps import vectors_of
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.runs.data import hashes_of
from clinsts_core.workflows.runs.scoring import score_pairs

NEIGHBOURS = 5


@dataclass(frozen=True)
class PairDetail:
    """The pair's own score and its ratings are on `scale`; the runs' scores are on 0-5."""

    pair: StoredPair
    dataset: str
    scale: Scale
    held_out_scores: dict[str, float]
    opinions: list[Opinion]
    # The runs that learnt from its label.
    learnt_by: list[str]


@requires(Role.RESEARCHER)
def inspect_pair(context: Context, pair_id: int) -> PairDetail:
    (pair,) = read_pairs(context, [pair_id])
    with context.workspace.read() as session:
        (dataset,) = datasets_by_id(session, [pair.dataset_id])
        scores = runs.scores_of_pair(session, pair_id)
        opinions = opinions_on(session, [pair_id]).get(pair_id, [])
        learnt_by = runs.runs_trained_on(session, hashes_of([pair]))
    return PairDetail(pair, dataset.name, dataset.scale, scores, opinions, learnt_by)


@requires(Role.RESEARCHER)
def nearest_training_pairs(
    context: Context, view: MapView, pair_id: int
) -> list[tuple[StoredPair, float]]:
    """The closest in the map's embedding space, each with its label on 0-5."""
    points = view.points
    own_rows = np.flatnonzero(points.pair_ids == pair_id)
    if not len(own_rows):
        return []
    with context.workspace.read() as session:
        vectors = vectors_of(maps.get_map(session, view.summary.id))[view.vector_rows]
    training = (points.splits == "train") & ~np.isnan(points.truth)
    rows = nearest(vectors, int(own_rows[0]), training, NEIGHBOURS)
    pairs = read_pairs(context, points.pair_ids[rows].tolist())
    return list(zip(pairs, points.truth[rows].tolist(), strict=True))


@requires(Role.RESEARCHER)
def score_typed_pair(context: Context, run: str, pair: TextPair) -> tuple[float, int]:
    """The score and the class."""
    if not all(text.strip() for text in pair):
        raise InputError("A sentence is empty.", "Type both sentences.")
    predictions = score_pairs(context, run, [pair])
    return float(predictions.scores[0]), int(predictions.classes[0])


@requires(Role.RESEARCHER)
def explain_pair(
    context: Context, run: str, pair: TextPair
) -> tuple[list[WordEffect], list[WordEffect]]:
    return word_effects(pair, lambda pairs: score_pairs(context, run, pairs).scores)
