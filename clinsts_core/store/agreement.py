"""Queries behind the agreement figures."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from typing import Any

from sqlalchemy import case, delete, func, select
from sqlalchemy.orm import aliased

from clinsts_core.store.database import Session
from clinsts_core.store.scores import COUNTED_PURPOSES
from clinsts_core.store.tables.agreement import KappaTarget
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.people import Rater
from clinsts_core.store.tables.rating import Assignment, Guideline, Rating


def blind_ratings(session: Session, dataset_id: int) -> list[tuple[Any, ...]]:
    """Each assignment's latest blind revision, unless that is a skip or its pair is excluded.

    They come in the order that they were first scored, so a later change moves nothing.
    """
    first_score = func.min(case((Rating.score.is_not(None), Rating.id)))
    revisions = (
        select(first_score.label("first"), func.max(Rating.id).label("latest"))
        .join(Assignment, Assignment.id == Rating.assignment_id)
        .join(Pair, Pair.id == Assignment.pair_id)
        .where(Pair.dataset_id == dataset_id, Pair.excluded_reason.is_(None), Rating.blind)
        .group_by(Rating.assignment_id)
        .subquery()
    )
    first = aliased(Rating)
    query = (
        select(
            Assignment.pair_id,
            Rater.name,
            Rating.score,
            Assignment.purpose,
            Assignment.drawn,
            first.seconds,
            Rating.guideline_version,
            first.created_at,
        )
        .select_from(revisions)
        .join(Rating, Rating.id == revisions.c.latest)
        .join(first, first.id == revisions.c.first)
        .join(Assignment, Assignment.id == Rating.assignment_id)
        .join(Rater, Rater.id == Assignment.rater_id)
        .where(Rating.score.is_not(None))
        .order_by(first.created_at, first.id)
    )
    return [tuple(row) for row in session.connection().execute(query)]


def count_excluded_but_rated(session: Session, dataset_id: int) -> int:
    query = (
        select(func.count(Pair.id.distinct()))
        .join(Assignment, Assignment.pair_id == Pair.id)
        .join(Rating, Rating.assignment_id == Assignment.id)
        .where(Pair.dataset_id == dataset_id, Pair.excluded_reason.is_not(None))
        .where(Rating.score.is_not(None))
    )
    return session.scalar(query) or 0


def count_not_blind(session: Session, dataset_id: int) -> int:
    """Assignments with a score that was given, or changed, when its rater was no longer blind."""
    query = (
        select(func.count(Assignment.id.distinct()))
        .join(Rating, Rating.assignment_id == Assignment.id)
        .join(Pair, Pair.id == Assignment.pair_id)
        .where(Pair.dataset_id == dataset_id, Pair.excluded_reason.is_(None))
        .where(Assignment.purpose.in_(COUNTED_PURPOSES), ~Rating.blind, Rating.score.is_not(None))
    )
    return session.scalar(query) or 0


def count_pairs_by_state(session: Session, dataset_id: int) -> Counter[str]:
    """The keys are "excluded", "unscored" and the sources of reference scores."""
    excluded = Pair.excluded_reason.is_not(None)
    counts: Counter[str] = Counter()
    for is_excluded, source, count in session.execute(
        select(excluded, Pair.score_source, func.count())
        .where(Pair.dataset_id == dataset_id)
        .group_by(excluded, Pair.score_source)
    ):
        counts["excluded" if is_excluded else source or "unscored"] += count
    return counts


def guideline_changes(session: Session, dataset_id: int) -> dict[int, datetime]:
    query = select(Guideline.version, Guideline.created_at).where(
        Guideline.dataset_id == dataset_id
    )
    return dict(session.execute(query.order_by(Guideline.version)).all())


def simulated_raters(session: Session) -> set[str]:
    return set(session.scalars(select(Rater.name).where(Rater.simulated)))


def find_target(session: Session, dataset_id: int) -> KappaTarget | None:
    return session.scalar(select(KappaTarget).where(KappaTarget.dataset_id == dataset_id))


def replace_target(session: Session, dataset_id: int, weighting: str, kappa: float | None) -> None:
    session.execute(delete(KappaTarget).where(KappaTarget.dataset_id == dataset_id))
    if kappa is not None:
        session.add(KappaTarget(dataset_id=dataset_id, weighting=weighting, kappa=kappa))
