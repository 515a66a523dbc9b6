"""A rater's assignments and their ratings."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from clinsts_core.store.database import Session
from clinsts_core.store.pairs import First, Second
from clinsts_core.store.rating.prepared import PAIR, RATER, STUDY
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import Assignment, Member, Rating, Study

ANSWERED_STATES = ("rated", "skipped")


class Shown(NamedTuple):
    assignment: Assignment
    sentence1: str
    sentence2: str
    excluded_reason: str | None

    @property
    def sentences(self) -> tuple[str, str]:
        """In the order in which this rater sees them."""
        stored = self.sentence1, self.sentence2
        return (stored[1], stored[0]) if self.assignment.swapped else stored


_OWN_WITH_TEXT = (
    select(Assignment, First.text, Second.text, Pair.excluded_reason)
    .join(Pair, Pair.id == Assignment.pair_id)
    .join(First, First.id == Pair.sentence1_id)
    .join(Second, Second.id == Pair.sentence2_id)
    .where(Assignment.study_id == STUDY, Assignment.rater_id == RATER)
)
_OPEN = _OWN_WITH_TEXT.where(Assignment.state == "open")
_ABANDONED = select(Assignment).where(
    Assignment.study_id == STUDY,
    Assignment.state == "open",
    Assignment.renewed_at < bindparam("before"),
)
_BY_TOKEN = select(Assignment).where(Assignment.token == bindparam("token"))
_BY_PAIR = select(Assignment).where(
    Assignment.study_id == STUDY,
    Assignment.rater_id == RATER,
    Assignment.pair_id == PAIR,
    Assignment.purpose == bindparam("purpose"),
)
# The sum keeps SQLite from reading the rater's index instead of the pair's.
_PRACTISED = select(Assignment.id).where(
    Assignment.pair_id == PAIR,
    Assignment.rater_id + 0 == RATER,
    Assignment.purpose == "practice",
    Assignment.state == "rated",
)
_REVISIONS = (
    select(Rating).where(Rating.assignment_id == bindparam("assignment")).order_by(Rating.id)
)


def open_for(session: Session, study: Study, rater_id: int) -> list[Shown]:
    rows = session.execute(_OPEN, {"study": study.id, "rater": rater_id})
    return sorted((Shown(*row) for row in rows), key=lambda shown: shown.assignment.turn)


def answered_by(
    session: Session, study: Study, rater_id: int, offset: int, limit: int
) -> list[Shown]:
    """The newest first. Practice is over once its answer was shown, so it is left out."""
    rows = session.execute(
        _OWN_WITH_TEXT.where(
            Assignment.state.not_in(("open", "lapsed")), Assignment.purpose != "practice"
        )
        .where(Pair.excluded_reason.is_(None))
        .order_by(Assignment.turn.desc())
        .offset(offset)
        .limit(limit),
        {"study": study.id, "rater": rater_id},
    )
    return [Shown(*row) for row in rows]


def open_in(session: Session, study: Study) -> list[Assignment]:
    query = select(Assignment).where(Assignment.study_id == study.id, Assignment.state == "open")
    return list(session.scalars(query))


def abandoned(session: Session, study: Study, before: datetime) -> list[Assignment]:
    return list(session.scalars(_ABANDONED, {"study": study.id, "before": before}))


def count_on_screens(session: Session, study: Study) -> int:
    """Open assignments that the pool counts as taken."""
    query = (
        select(func.count())
        .select_from(Assignment)
        .join(Pair, Pair.id == Assignment.pair_id)
        .where(Assignment.study_id == study.id, Assignment.state == "open")
        .where(Assignment.purpose == study.purpose, Pair.excluded_reason.is_(None))
    )
    return session.scalar(query) or 0


def by_token(session: Session, token: str) -> Assignment | None:
    return session.scalar(_BY_TOKEN, {"token": token})


def find_assignment(
    session: Session, study: Study, rater_id: int, pair_id: int, purpose: str
) -> Assignment | None:
    key = {"study": study.id, "rater": rater_id, "pair": pair_id, "purpose": purpose}
    return session.scalar(_BY_PAIR, key)


def was_told_answer(session: Session, assignment: Assignment) -> bool:
    """Whether its rater has had the same pair for practice, in another study."""
    key = {"rater": assignment.rater_id, "pair": assignment.pair_id}
    return assignment.purpose != "practice" and session.scalar(_PRACTISED, key) is not None


def revisions_of(session: Session, assignment: Assignment) -> list[Rating]:
    return list(session.scalars(_REVISIONS, {"assignment": assignment.id}))


def count_answered(session: Session, study: Study, rater_id: int) -> int:
    query = select(func.count()).where(
        Assignment.study_id == study.id,
        Assignment.state.in_(ANSWERED_STATES),
        Assignment.rater_id == rater_id,
    )
    return session.scalar(query) or 0


def recent_ratings(session: Session, study: Study, rater_id: int, limit: int = 30) -> list[Rating]:
    """Every revision of the rater's latest pairs, the oldest first."""
    recent = (
        select(Assignment.id)
        .where(Assignment.study_id == study.id, Assignment.rater_id == rater_id)
        .order_by(Assignment.turn.desc())
        .limit(limit)
    )
    ratings = session.scalars(select(Rating).where(Rating.assignment_id.in_(recent)))
    return sorted(ratings, key=lambda rating: rating.id)


def count_by_rater(session: Session, study: Study, state: str) -> dict[int, int]:
    """The study's ordinary assignments in this state, by rater id."""
    # Counting a range of the index for each rater is several times quicker than grouping.
    own = select(func.count()).where(
        Assignment.study_id == study.id,
        Assignment.state == state,
        Assignment.rater_id == Member.rater_id,
        Assignment.purpose == study.purpose,
    )
    query = select(Member.rater_id, own.scalar_subquery()).where(Member.study_id == study.id)
    return dict(session.execute(query).all())
