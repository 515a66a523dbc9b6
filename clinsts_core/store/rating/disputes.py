"""Pairs whose ratings differ from each other or, after a re-rating, from their reference score."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from clinsts_core.store.database import Session, batches
from clinsts_core.store.tables.datasets import Pair, ScoreRevision
from clinsts_core.store.tables.people import Rater
from clinsts_core.store.tables.rating import Assignment, Dispute, PoolEntry, Rating, Study
from clinsts_core.store.totals import of_excluded

JUDGING_PURPOSES = ("study", "imported", "re-rate")


class Opinion(NamedTuple):
    """A rater's latest score for a pair, else their skip, with all that they wrote about it."""

    rater: str
    score: float | None
    rerating: bool
    blind: bool
    comments: tuple[str, ...]
    given_at: datetime


class _Answer(NamedTuple):
    id: int
    assignment_id: int
    score: float | None
    blind: bool
    comment: str | None
    created_at: datetime


def opinions_on(session: Session, pair_ids: Collection[int]) -> dict[int, list[Opinion]]:
    answers: defaultdict[tuple[int, str, bool], list[_Answer]] = defaultdict(list)
    for pair_id, rater, purpose, *answer in session.execute(
        select(
            Assignment.pair_id,
            Rater.name,
            Assignment.purpose,
            *(getattr(Rating, name) for name in _Answer._fields),
        )
        .join(Rating, Rating.assignment_id == Assignment.id)
        .join(Rater, Rater.id == Assignment.rater_id)
        .where(Assignment.pair_id.in_(pair_ids), Assignment.purpose.in_(JUDGING_PURPOSES))
        .order_by(Rating.id)
    ):
        answers[pair_id, rater, purpose == "re-rate"].append(_Answer._make(answer))
    opinions: dict[int, list[Opinion]] = {}
    for (pair_id, rater, rerating), own in answers.items():
        latest = {answer.assignment_id: answer for answer in own}.values()
        # A skip takes back only the score of its own assignment.
        held = max(latest, key=lambda answer: (answer.score is not None, answer.id))
        comments = tuple(answer.comment for answer in own if answer.comment)
        opinions.setdefault(pair_id, []).append(
            Opinion(rater, held.score, rerating, held.blind, comments, held.created_at)
        )
    return opinions


def settled_at(session: Session, pair_ids: Collection[int]) -> dict[int, datetime]:
    rows = session.execute(
        select(ScoreRevision.pair_id, func.max(ScoreRevision.created_at))
        .where(ScoreRevision.pair_id.in_(pair_ids), ScoreRevision.source == "adjudicated")
        .group_by(ScoreRevision.pair_id)
    )
    return dict(rows.all())


def refresh_disputes(session: Session, pair_ids: Iterable[int]) -> None:
    """Call once these pairs' reference scores are up to date."""
    for batch in batches(pair_ids):
        session.execute(delete(Dispute).where(Dispute.pair_id.in_(batch)))
        opinions = opinions_on(session, batch)
        doubtful = [key for key, given in opinions.items() if len(given) > 1 or given[0].rerating]
        if not doubtful:
            continue
        settled = settled_at(session, doubtful)
        disputes = [
            {"pair_id": pair_id, "dataset_id": dataset_id, **dispute}
            for pair_id, dataset_id, reference in session.execute(
                select(Pair.id, Pair.dataset_id, Pair.score).where(Pair.id.in_(doubtful))
            )
            if (dispute := _dispute(opinions[pair_id], reference, settled.get(pair_id)))
        ]
        if disputes:
            session.execute(insert(Dispute), disputes)


def _dispute(
    opinions: list[Opinion], reference: float | None, settled: datetime | None
) -> dict[str, Any] | None:
    first: list[float] = []
    again: list[float] = []
    for opinion in opinions:
        if opinion.score is None:
            continue
        if not opinion.rerating and settled is None:
            first.append(opinion.score)
        elif opinion.rerating and (settled is None or opinion.given_at > settled):
            again.append(opinion.score)
    scores = first + again + ([reference] if again and reference is not None else [])
    width = max(scores, default=0) - min(scores, default=0)
    if width or (again and reference is None):
        return {"width": width, "rerated": bool(again)}
    return None


def _awaiting(dataset_id: int, round_id: int | None) -> list[ColumnElement[bool]]:
    excluded = of_excluded(dataset_id, Pair.id)
    conditions = [Dispute.dataset_id == dataset_id, Dispute.pair_id.not_in(excluded)]
    if round_id is not None:
        in_round = select(PoolEntry.pair_id).where(PoolEntry.study_id == round_id)
        conditions += [Dispute.rerated.is_(True), Dispute.pair_id.in_(in_round)]
    return conditions


def count_disputes(session: Session, dataset_id: int, round_id: int | None = None) -> int:
    return session.scalar(select(func.count()).where(*_awaiting(dataset_id, round_id))) or 0


def widest_disputes(
    session: Session, dataset_id: int, round_id: int | None, offset: int, limit: int
) -> list[int]:
    return list(
        session.scalars(
            select(Dispute.pair_id)
            .where(*_awaiting(dataset_id, round_id))
            .order_by(Dispute.width.desc(), Dispute.pair_id.desc())
            .offset(offset)
            .limit(limit)
        )
    )


def latest_settlements(session: Session, dataset_id: int, limit: int) -> list[ScoreRevision]:
    """The decision that holds for each of the pairs settled last."""
    latest = (
        select(func.max(ScoreRevision.id))
        .join(Pair, Pair.id == ScoreRevision.pair_id)
        .where(Pair.dataset_id == dataset_id, Pair.score_source == "adjudicated")
        .where(ScoreRevision.source == "adjudicated")
        .group_by(ScoreRevision.pair_id)
    )
    query = select(ScoreRevision).where(ScoreRevision.id.in_(latest))
    return list(session.scalars(query.order_by(ScoreRevision.id.desc()).limit(limit)))


def mark_corrected(session: Session, pair_id: int) -> None:
    rounds = select(Study.id).where(Study.purpose == "re-rate")
    entries = PoolEntry.pair_id == pair_id, PoolEntry.study_id.in_(rounds)
    session.execute(update(PoolEntry).where(*entries).values(corrected=True))


def corrected_after_errors(session: Session) -> list[tuple[int, str]]:
    """(pair id, run) for each pair whose score was changed after a run's errors had picked it."""
    picked = select(Study.id).where(Study.purpose == "re-rate", Study.run.is_not(None))
    rows = session.execute(
        select(PoolEntry.pair_id, Study.run)
        .join(Study, Study.id == PoolEntry.study_id)
        .where(PoolEntry.study_id.in_(picked), PoolEntry.corrected)
    )
    return [(pair_id, str(run)) for pair_id, run in rows]
