"""Bulk writes of pairs and ratings. Raters wait while these run, so they skip the ORM."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, func, insert, literal, select, update

from clinsts_core.store.database import Session, batches
from clinsts_core.store.tables.base import Base, Record, UtcDateTime, now
from clinsts_core.store.tables.datasets import Pair, ScoreRevision, Sentence
from clinsts_core.store.tables.people import Rater
from clinsts_core.store.tables.rating import Assignment, Rating

Rows = Sequence[Mapping[str, Any]]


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
    query: Select[Any] = (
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
        )
        .join(Rating, Rating.assignment_id == Assignment.id)
        .join(Rater, Rater.id == Assignment.rater_id)
        .join(Pair, Pair.id == Assignment.pair_id)
        .where(Pair.dataset_id == dataset_id)
        .order_by(Assignment.pair_id, Assignment.id, Rating.id)
    )
    return [StoredRating(*row) for row in session.connection().execute(query)]


def add_sentences(session: Session, texts: Mapping[str, str]) -> dict[str, int]:
    """Takes texts by their hashes, and gives the id of each text, adding those that are new."""
    ids: dict[str, int] = {}
    # In order of hash, the index is walked once instead of being entered at random.
    hashes = sorted(texts)
    query = select(Sentence.hash, Sentence.id)
    query = query.where(Sentence.hash.in_(bindparam("hashes", expanding=True)))
    for batch in batches(hashes):
        ids.update(session.connection().execute(query, {"hashes": batch}).all())
    new = [{"hash": key, "text": texts[key]} for key in hashes if key not in ids]
    ids.update(zip((row["hash"] for row in new), _insert(session, Sentence, new), strict=True))
    return {text: ids[key] for key, text in texts.items()}


def add_pairs(session: Session, dataset_id: int, rows: Rows, author: str, note: str) -> list[int]:
    """Adds the pairs, records each one's score as its first revision, and gives their ids."""
    ids = _insert(session, Pair, rows)
    if ids:
        first_revisions = select(
            Pair.id,
            Pair.score,
            Pair.score_source,
            literal(author),
            literal(note),
            literal(now(), UtcDateTime),
        ).where(Pair.dataset_id == dataset_id, Pair.id >= ids[0], Pair.score.is_not(None))
        names = ["pair_id", "score", "source", "author", "note", "created_at"]
        session.execute(insert(ScoreRevision).from_select(names, first_revisions))
    return ids


def add_assignments(session: Session, rows: Rows) -> list[int]:
    return _insert(session, Assignment, rows)


def add_ratings(session: Session, rows: Rows) -> None:
    if rows:
        session.connection().execute(insert(Rating), rows)


def update_pairs(session: Session, fields: Iterable[tuple[int, Mapping[str, Any]]]) -> None:
    """Sets fields of pairs by id. Not for scores: those go through `store.scores`."""
    rows = [{"id": pair_id, **values} for pair_id, values in fields]
    if rows:
        # Rows that set the same fields go to the database together.
        session.execute(update(Pair), sorted(rows, key=sorted))


def _insert(session: Session, record: type[Record], rows: Rows) -> list[int]:
    """The new ids, in order. Only one writer runs at a time, so they are the ids above the last."""
    if not rows:
        return []
    connection = session.connection()
    last = connection.scalar(select(func.max(record.id))) or 0
    connection.execute(insert(Base.metadata.tables[record.__tablename__]), rows)
    return list(connection.scalars(select(record.id).where(record.id > last).order_by(record.id)))
