"""The rows that an import writes. All that can be prepared is, before the write begins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from clinsts_core.datasets.incoming import SCORE_SOURCES, NewPair, NewRating
from clinsts_core.datasets.merging import Changes, assignments_of
from clinsts_core.pairs import text_hash
from clinsts_core.store import importing as store
from clinsts_core.store.database import Session
from clinsts_core.store.raters import find_or_add_rater
from clinsts_core.store.scores import mark_changed, record_scores, refresh_scores
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.text.language import MINORITY_SHARE, detect_language

_PAIRS_FOR_LANGUAGE = 2_000


@dataclass(frozen=True)
class NewRows:
    pairs: Sequence[tuple[NewPair, str, str]]
    texts_by_hash: dict[str, str]
    language: str
    # Of the dataset, once they are in it.
    share: float


def prepare_rows(new: Sequence[tuple[NewPair, str, str]], pairs_before: int) -> NewRows:
    texts = {text for pair, _, _ in new for text in pair.texts}
    sample = new[:: 1 + len(new) // _PAIRS_FOR_LANGUAGE]
    return NewRows(
        new,
        {text_hash(text): text for text in texts},
        detect_language(text for pair, _, _ in sample for text in pair.texts),
        len(new) / max(1, len(new) + pairs_before),
    )


def store_import(
    session: Session, dataset: Dataset, rows: NewRows, changes: Changes, author: str, origin: str
) -> None:
    sentence_ids = store.add_sentences(session, rows.texts_by_hash)
    pair_rows = [
        {
            "dataset_id": dataset.id,
            "key": key,
            "sentence1_id": sentence_ids[pair.sentence1],
            "sentence2_id": sentence_ids[pair.sentence2],
            "hash": pair_hash,
            "source_hash": pair.source_hash,
            "split": pair.split,
            "details": pair.details,
            "excluded_reason": pair.excluded_reason,
            "score": pair.score,
            "score_source": None if pair.score is None else pair.score_source,
        }
        for pair, key, pair_hash in rows.pairs
    ]
    pair_ids = store.add_pairs(session, dataset.id, pair_rows, author, origin)
    assignments = changes.assignments + [
        (pair_id, ratings)
        for pair_id, (pair, _, _) in zip(pair_ids, rows.pairs, strict=True)
        for ratings in assignments_of(pair.ratings)
    ]
    _store_ratings(session, assignments, changes, simulated=dataset.is_demo)
    store.update_pairs(session, changes.fields.items())
    for source in SCORE_SOURCES:
        scores = {pair: score for pair, (score, kind) in changes.scores.items() if kind == source}
        record_scores(session, scores, source, author, origin)
    rated = {entry[0] for entry in (*assignments, *changes.revisions)}
    refresh_scores(session, sorted(rated))
    if rows.language != dataset.language and rows.share > MINORITY_SHARE:
        dataset.language = rows.language if rows.share >= 1 - MINORITY_SHARE else "mixed"
    if pair_ids or rated or changes.updated:
        mark_changed(session, dataset.id)


def _store_ratings(
    session: Session,
    assignments: list[tuple[int, list[NewRating]]],
    changes: Changes,
    simulated: bool,
) -> None:
    names = dict.fromkeys(ratings[0].rater for _, ratings in assignments)
    rater_ids = {name: find_or_add_rater(session, name, simulated).id for name in names}
    time = now()

    def rating_row(assignment_id: int, rating: NewRating) -> dict[str, Any]:
        return {
            "assignment_id": assignment_id,
            "score": rating.score,
            "comment": rating.comment,
            "seconds": rating.seconds,
            "blind": rating.blind,
            "created_at": rating.time or time,
        }

    assignment_ids = store.add_assignments(
        session,
        [
            {
                "pair_id": pair_id,
                "rater_id": rater_ids[ratings[0].rater],
                "purpose": ratings[0].purpose,
                "drawn": ratings[0].drawn,
                "state": "skipped" if ratings[-1].score is None else "rated",
                "created_at": time,
            }
            for pair_id, ratings in assignments
        ],
    )
    rows = [
        rating_row(assignment_id, rating)
        for assignment_id, (_, ratings) in zip(assignment_ids, assignments, strict=True)
        for rating in ratings
    ]
    rows += [rating_row(assignment_id, rating) for _, assignment_id, rating in changes.revisions]
    store.add_ratings(session, rows)
