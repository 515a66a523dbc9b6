"""Reads and writes of a whole dataset's pairs and ratings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, insert, literal, select

from clinsts_core.store.bulk import Columns, insert_rows, update_rows
from clinsts_core.store.database import Session, batches
from clinsts_core.store.tables.base import UtcDateTime, now
from clinsts_core.store.tables.datasets import Pair, ScoreRevision, Sentence
from clinsts_core.store.tables.people import Rater
from clinsts_core.store.tables.rating import Assignment, Rating


class PairState(NamedTuple):
    """A pair without its text."""

    id: int
    key: str
    hash: str
    source_hash: str | None
    split: str | None
    score: float | None
    score_source: str | None
    excluded_reason: str | None
    details: dict[str, Any]


class StoredRating(NamedTuple):
    pair_id: int
    assignment_id: int
    rater: str
    purpose: str
    drawn: str
    score: float | None
    comment: str | None
    time: datetime
    seconds: float | None
    blind: bool
    guideline_version: int | None


def pair_states(session: Session, dataset_id: int) -> list[PairState]:
    columns = (getattr(Pair, name) for name in PairState._fields)
    query = select(*columns).where(Pair.dataset_id == dataset_id).order_by(Pair.id)
    return [PairState(*row) for row in session.connection().execute(query)]


def recorded_scores(session: Session, dataset_id: int) -> dict[int, dict[str, float]]:
    """Each pair's latest recorded score from each source."""
    scores: dict[int, dict[str, float]] = {}
    for pair_id, source, score in session.connection().execute(
        select(ScoreRevision.pair_id, ScoreRevision.source, ScoreRevision.score)
        .join(Pair, Pair.id == ScoreRevision.pair_id)
        .where(Pair.dataset_id == dataset_id)
        .order_by(ScoreRevision.id)
    ):
        scores.setdefault(pair_id, {})[source] = score
    return scores


def ratings_of_dataset(session: Session, dataset_id: int) -> list[StoredRating]:
    """Every revision, by pair, then assignment, then age."""
    query = (
        select(
            Assignment.pair_id,
            Assignment.id,
            Rater.name,
            Assignment.purpose,
            Assignment.drawn,
            Rating.score,
            Rating.comment,
            Rating.created_at,
            Rating.seconds,
            Rating.blind,
            Rating.guideline_version,
        )
        .join(Rating, Rating.assignment_id == Assignment.id)
        .join(Rater, Rater.id == Assignment.rater_id)
        .join(Pair, Pair.id == Assignment.pair_id)
        .where(Pair.dataset_id == dataset_id)
        .order_by(Assignment.pair_id, Assignment.id, Rating.id)
    )
    return [StoredRating._make(row) for row in session.connection().execute(query)]


def add_sentences(session: Session, texts: Mapping[str, str]) -> dict[str, int]:
    """Takes texts by their hashes, and gives the id of each text, adding those that are new.

    With the hashes in order, their index is walked once instead of being entered at random.
    """
    ids: dict[str, int] = {}
    query = select(Sentence.hash, Sentence.id)
    query = query.where(Sentence.hash.in_(bindparam("hashes", expanding=True)))
    for batch in batches(texts):
        ids.update(session.connection().execute(query, {"hashes": batch}).all())
    new = [key for key in texts if key not in ids]
    new_ids = insert_rows(session, Sentence, {"hash": new, "text": [texts[key] for key in new]})
    ids.update(zip(new, new_ids, strict=True))
    return {text: ids[key] for key, text in texts.items()}


def add_pairs(session: Session, columns: Columns, author: str, note: str) -> list[int]:
    """Adds the pairs, records each one's score as its first revision, and gives their ids."""
    ids = insert_rows(session, Pair, columns)
    if ids:
        first_revisions = select(
            Pair.id,
            Pair.score,
            Pair.score_source,
            literal(author),
            literal(note),
            literal(now(), UtcDateTime),
        ).where(Pair.id >= ids[0], Pair.score.is_not(None))
        names = ["pair_id", "score", "source", "author", "note", "created_at"]
        session.execute(insert(ScoreRevision).from_select(names, first_revisions))
    return ids


def update_pairs(session: Session, fields: Iterable[tuple[int, Mapping[str, Any]]]) -> None:
    """Sets fields of pairs by id. Not for scores: those go through `store.scores`."""
    by_field: defaultdict[str, dict[int, Any]] = defaultdict(dict)
    for pair_id, values in fields:
        for name, value in values.items():
            by_field[name][pair_id] = value
    for name, changed in by_field.items():
        update_rows(session, Pair, list(changed), {name: list(changed.values())})
