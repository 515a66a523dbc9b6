"""Practice pairs, gold pairs and repeats: the checks on a rater."""

from __future__ import annotations

from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, ScalarSelect, select
from sqlalchemy.orm import aliased

from clinsts_core.store.database import Session
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import Assignment, KnownAnswer, Member, Rating, Study


class Check(NamedTuple):
    rater_id: int
    pair_id: int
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


def _rated(study: Study, *purposes: str) -> list[ColumnElement[bool]]:
    # With the raters named, the index leads straight to these purposes.
    members = select(Member.rater_id).where(Member.study_id == study.id)
    return [
        Assignment.study_id == study.id,
        Assignment.state == "rated",
        Assignment.rater_id.in_(members),
        Assignment.purpose.in_(purposes),
    ]


_GIVEN = Assignment.rater_id, Assignment.pair_id, Assignment.purpose, _latest_score(Assignment.id)


def known_pair_checks(session: Session, study: Study) -> list[Check]:
    """Each practice or gold score beside the known answer."""
    known = select(KnownAnswer.score).where(
        KnownAnswer.study_id == study.id, KnownAnswer.pair_id == Assignment.pair_id
    )
    query = select(*_GIVEN, known.scalar_subquery()).where(*_rated(study, "practice", "gold"))
    return [Check._make(row) for row in session.execute(query) if None not in row]


def repeat_checks(session: Session, study: Study, pair_ids: list[int] | None = None) -> list[Check]:
    """Each repeat's score beside the rater's own first one."""
    first = aliased(Assignment)
    # A subquery, since SQLite may start a join from its other end and read the whole study.
    first_score = (
        select(_latest_score(first.id))
        .select_from(first)
        .where(first.study_id == study.id, first.rater_id == Assignment.rater_id)
        .where(first.pair_id == Assignment.pair_id, first.purpose == "study")
    )
    query = select(*_GIVEN, first_score.limit(1).scalar_subquery())
    if pair_ids is None:
        query = query.where(*_rated(study, "repeat"))
    else:
        # The sum keeps SQLite from reading the study's index instead of the pair's.
        query = query.where(Assignment.pair_id.in_(pair_ids), Assignment.study_id + 0 == study.id)
        query = query.where(Assignment.purpose == "repeat", Assignment.state == "rated")
    return [Check._make(row) for row in session.execute(query) if None not in row]


def pairs_rated_after(session: Session, rating_id: int) -> set[int]:
    later = select(Rating.assignment_id).where(Rating.id > rating_id)
    return set(session.scalars(select(Assignment.pair_id).where(Assignment.id.in_(later))))
