"""The training labels that are likeliest to be wrong."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from clinsts_core.analysis.suspects import rank_suspects
from clinsts_core.analysis.team_agreement import GivenRating
from clinsts_core.errors import InputError
from clinsts_core.store.agreement import blind_ratings
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import datasets_by_id
from clinsts_core.store.pairs import StoredPair
from clinsts_core.store.scores import COUNTED_PURPOSES
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.runs.card import OUT_OF_FOLD
from clinsts_core.workflows.runs.catalog import get_run
from clinsts_core.workflows.runs.data import Source
from clinsts_core.workflows.runs.predictions import stored_predictions

DEFAULT_TOP = 50


@dataclass(frozen=True)
class SuspectPair:
    """The score and the prediction are on 0-5."""

    pair: StoredPair
    dataset: str
    score: float
    prediction: float | None
    suspicion: float
    reason: str

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.pair.key,
            "dataset": self.dataset,
            "score": self.score,
            "prediction": self.prediction,
            "suspicion": self.suspicion,
            "reason": self.reason,
        }


@dataclass(frozen=True)
class Suspects:
    pairs: list[SuspectPair]
    notes: list[str]


@requires(Role.RESEARCHER)
def find_suspects(context: Context, name: str, top: int = DEFAULT_TOP) -> Suspects:
    """Among the labelled training pairs of the run's datasets. No test label has a say."""
    if top < 1:
        raise InputError(f"{top} pairs were asked for.", "Ask for 1 or more.")
    run = get_run(context, name)
    with context.workspace.read() as session:
        datasets = {one.id: one for one in datasets_by_id(session, run.dataset_ids)}
        sources = [Source.read(session, dataset) for dataset in datasets.values()]
        held_out = {row.pair.id: row for row in stored_predictions(session, run.id, [OUT_OF_FOLD])}
        ranges = rating_ranges(session, datasets)
    examples = [example for source in sources for example in source.in_split("train")]
    if not examples:
        raise InputError(
            f"The datasets of the run '{name}' have no scored training pairs in this workspace.",
            "Rate or import some, then train a run on them.",
        )
    pairs = [example.pair for example in examples]
    rows = [held_out.get(pair.id) for pair in pairs]
    predictions = [None if row is None else row.score for row in rows]
    ranked = rank_suspects(
        identities=[pair.hash for pair in pairs],
        truth=np.array([example.label for example in examples]),
        predictions=np.array(predictions, dtype=np.float64),
        spread=np.array([row and row.spread for row in rows], dtype=np.float64),
        rating_range=np.array([ranges.get(pair.id) for pair in pairs], dtype=np.float64),
        adjudicated=np.array([pair.score_source == "adjudicated" for pair in pairs]),
        top=top,
    )
    notes = []
    missing = predictions.count(None)
    if missing > run.card.counts.dropped_as_test:
        notes.append(
            f"{missing:,} of {len(pairs):,} training pairs have no out-of-fold prediction, so only "
            "their repeats and raters were checked. Train a lexical run, or one with --folds."
        )
    found = [
        SuspectPair(
            pair=pairs[one.row],
            dataset=datasets[pairs[one.row].dataset_id].name,
            score=examples[one.row].label,
            prediction=predictions[one.row],
            suspicion=one.suspicion,
            reason=one.reason,
        )
        for one in ranked
    ]
    return Suspects(found, notes)


@requires(Role.RESEARCHER)
def rater_disagreement(context: Context, name: str) -> dict[int, float]:
    """`rating_ranges` for the run's datasets."""
    run = get_run(context, name)
    with context.workspace.read() as session:
        return rating_ranges(session, run.dataset_ids)


def rating_ranges(session: Session, dataset_ids: Collection[int]) -> dict[int, float]:
    """The highest rating minus the lowest, on 0-5, of each pair that two or more people rated."""
    by_pair: defaultdict[int, dict[str, float]] = defaultdict(dict)
    for dataset in datasets_by_id(session, list(dataset_ids)):
        scale = dataset.scale
        for rating in map(GivenRating._make, blind_ratings(session, dataset.id)):
            if rating.purpose in COUNTED_PURPOSES:
                by_pair[rating.pair_id][rating.rater] = scale.to_common(rating.score)
    return {
        pair_id: max(scores.values()) - min(scores.values())
        for pair_id, scores in by_pair.items()
        if len(scores) > 1
    }
