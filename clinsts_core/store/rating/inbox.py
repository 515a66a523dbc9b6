"""Raters' flags and skips."""

from __future__ import annotations

from sqlalchemy import func, select

from clinsts_core.store.database import Session
from clinsts_core.store.tables.people import Rater
from clinsts_core.store.tables.rating import Assignment, InboxItem, Rating, Study


def items_of(session: Session, assignment: Assignment) -> list[InboxItem]:
    query = select(InboxItem).where(InboxItem.assignment_id == assignment.id)
    return list(session.scalars(query.order_by(InboxItem.id)))


def count_waiting(session: Session, study: Study) -> int:
    waiting = InboxItem.study_id == study.id, InboxItem.outcome == "waiting"
    return session.scalar(select(func.count()).where(*waiting)) or 0


def waiting_items(
    session: Session, study: Study, offset: int, limit: int
) -> list[tuple[InboxItem, Rating, Assignment, str]]:
    """With each its rating, assignment and rater. Flags come before skips, and old before new."""
    rows = session.execute(
        select(InboxItem, Rating, Assignment, Rater.name)
        .join(Rating, Rating.id == InboxItem.rating_id)
        .join(Assignment, Assignment.id == InboxItem.assignment_id)
        .join(Rater, Rater.id == Assignment.rater_id)
        .where(InboxItem.study_id == study.id, InboxItem.outcome == "waiting")
        .order_by(Rating.comment.is_(None), InboxItem.id)
        .offset(offset)
        .limit(limit)
    )
    return [(item, rating, asked, rater) for item, rating, asked, rater in rows]


def waiting_about(session: Session, pair_id: int) -> list[InboxItem]:
    query = select(InboxItem).join(Assignment, Assignment.id == InboxItem.assignment_id)
    return list(
        session.scalars(query.where(Assignment.pair_id == pair_id, InboxItem.outcome == "waiting"))
    )


def replies_to(session: Session, study: Study, rater_id: int, limit: int) -> list[tuple[str, str]]:
    """(comment, reply) for the lead's latest answers to this rater."""
    rows = session.execute(
        select(Rating.comment, InboxItem.reply)
        .join(Rating, Rating.id == InboxItem.rating_id)
        .join(Assignment, Assignment.id == InboxItem.assignment_id)
        .where(InboxItem.study_id == study.id, InboxItem.outcome == "answered")
        .where(Assignment.rater_id + 0 == rater_id)
        .order_by(InboxItem.id.desc())
        .limit(limit)
    )
    return [(comment or "", reply or "") for comment, reply in rows]
