"""Practice pairs, gold pairs and repeats: the checks on a rater."""

from __future__ import annotations

from typing import Any, NamedTuple

from sqlalchemy import ScalarSelect, select
from sqlalchemy.orm import aliased

from clinsts_core.store.database import Session
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import Assignment, KnownAnswer, Rating, Study


class Check(NamedTuple):
    rater_id: int
    purpose: str
    given: float
    expected: float


def known_answers(session: Session, study: Study) -> list[KnownAnswer]:
    query = select(KnownAnswer).where(KnownAnswer.study_id == study.id)
    return list(session.scalars(query.order_by(KnownAnswer.id)))


def find_known_answer(session: Session, study: Study, pair_id: int) -> KnownAnswer | None:
    query = select(KnownAnswer).where(KnownAnswer.study_id == study.id)
    return session.scalar(query.where(KnownAnswer.pair_id == pair_id))


def unused_pairs(
    session: Session, study: Study, dataset_id: int, key: str | None = None
) -> list[tuple[int, float | None]]:
    """(id, reference score) of the pairs that no rater of this study has been shown."""
    shown = select(Assignment.pair_id).where(Assignment.study_id == study.id)
    known = select(KnownAnswer.pair_id).where(KnownAnswer.study_id == study.id)
    query = (
        select(Pair.id, Pair.score)
        .where(Pair.dataset_id == dataset_id, Pair.excluded_reason.is_(None))
        .where(Pair.id.not_in(shown), Pair.id.not_in(known))
        .order_by(Pair.id)
    )
    rows = session.execute(query if key is None else query.where(Pair.key == key))
    return [(pair_id, score) for pair_id, score in rows]


def _latest_score(assignment_id: Any) -> ScalarSelect[float | None]:
    latest = select(Rating.score).where(Rating.assignment_id == assignment_id, Rating.blind)
    return latest.order_by(Rating.id.desc()).limit(1).scalar_subquery()


def checks_in(session: Session, study: Study) -> list[Check]:
    """Each score beside the known answer or, for a repeat, the rater's own first score."""
    given = Assignment.rater_id, Assignment.purpose, _latest_score(Assignment.id)
    rated = Assignment.study_id == study.id, Assignment.state == "rated"
    against_known = (
        select(*given, KnownAnswer.score)
        .join(KnownAnswer, KnownAnswer.pair_id == Assignment.pair_id)
        .where(*rated, KnownAnswer.study_id == study.id)
        .where(Assignment.purpose.in_(("practice", "gold")))
    )
    first = aliased(Assignment)
    against_self = (
        select(*given, _latest_score(first.id))
        .join(first, first.pair_id == Assignment.pair_id)
        .where(*rated, Assignment.purpose == "repeat", first.purpose == "study")
        .where(first.study_id == study.id, first.rater_id == Assignment.rater_id)
    )
    rows = [*session.execute(against_known), *session.execute(against_self)]
    return [Check(*row) for row in rows if None not in row]
