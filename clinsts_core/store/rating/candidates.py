"""What a rater could be given next. Each look-up reads a bounded number of rows."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import InstrumentedAttribute, aliased

from clinsts_core.store.database import Session
from clinsts_core.store.rating.pool import HOLDING_STATES, is_included
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import (
    Assignment,
    KnownAnswer,
    Member,
    Offer,
    PoolEntry,
    Study,
)

# Shares are kept over this many of a rater's latest pairs, so a changed share applies at once.
RECENT_TURNS = 200
RECENT_OVERLAP_PAIRS = 200


class Partner(NamedTuple):
    rater_id: int
    active: bool
    # The earliest overlap pair that this partner has and the rater could take.
    pair_id: int | None


def last_turn(session: Session, study: Study, rater_id: int) -> int:
    return session.scalar(select(func.max(Assignment.turn)).where(*_own(study, rater_id))) or 0


def recent_kinds(session: Session, study: Study, rater_id: int, turn: int) -> Counter[str]:
    """Counts recent pairs by their purpose, and those of the overlap sample as "overlap"."""
    kinds: Counter[str] = Counter()
    for purpose, drawn, count in session.execute(
        select(Assignment.purpose, Assignment.drawn, func.count())
        .where(*_own(study, rater_id), Assignment.turn.between(turn - RECENT_TURNS + 1, turn))
        .where(Assignment.state != "lapsed")
        .group_by(Assignment.drawn, Assignment.purpose)
    ):
        kinds["overlap" if drawn == "overlap" else purpose] += count
    return kinds


def recent_partners(session: Session, study: Study, rater_id: int, turn: int) -> Counter[int]:
    """How many of the rater's recent overlap pairs each rater has, the rater included."""
    reach = RECENT_OVERLAP_PAIRS * 10
    recent = (
        select(Assignment.pair_id)
        .where(*_own(study, rater_id), Assignment.turn.between(turn - reach, turn))
        .where(Assignment.drawn.in_(("overlap", "picked")), Assignment.purpose == study.purpose)
        .order_by(Assignment.turn.desc())
        .limit(RECENT_OVERLAP_PAIRS)
    )
    other = aliased(Assignment)
    rows = session.execute(
        select(other.rater_id + 0, func.count())
        .where(other.pair_id.in_(recent), other.study_id + 0 == study.id)
        .where(other.purpose == study.purpose, other.state.in_(HOLDING_STATES))
        .group_by(other.rater_id)
    )
    return Counter(dict(rows.all()))


def partners(session: Session, study: Study, rater_id: int) -> list[Partner]:
    included = select(Pair.id).where(Pair.id == Offer.pair_id, Pair.excluded_reason.is_(None))
    earliest = (
        select(Offer.pair_id)
        .where(Offer.study_id == study.id, Offer.rater_id == rater_id)
        .where(Offer.partner_id == Member.rater_id, included.exists())
        .order_by(Offer.draw)
        .limit(1)
    )
    rows = session.execute(
        select(Member.rater_id, Member.active, earliest.scalar_subquery())
        .where(Member.study_id == study.id)
        .order_by(Member.rater_id)
    )
    return [Partner(*row) for row in rows]


def next_single(session: Session, study: Study, rater_id: int) -> int | None:
    query = _untouched(study, rater_id, "single").order_by(PoolEntry.priority)
    return session.scalar(query)


def next_reserved(session: Session, study: Study, rater_id: int) -> int | None:
    return session.scalar(_untouched(study, rater_id, "reserved").order_by(PoolEntry.draw))


def rated_reserved(session: Session, study: Study, before: int | None) -> list[int]:
    """Pairs that joined the sample after one rating, and whose draw is below that pair's."""
    query = select(PoolEntry.pair_id).where(
        PoolEntry.study_id == study.id, PoolEntry.stage == "reserved", PoolEntry.taken == 1
    )
    if before is not None:
        limit = aliased(PoolEntry)
        draw = select(limit.draw).where(limit.study_id == study.id, limit.pair_id == before)
        query = query.where(PoolEntry.draw < draw.scalar_subquery())
    return list(session.scalars(query))


def unmet_known_pairs(session: Session, study: Study, rater_id: int, purpose: str) -> list[int]:
    return list(
        session.scalars(
            select(KnownAnswer.pair_id)
            .join(Pair, Pair.id == KnownAnswer.pair_id)
            .where(KnownAnswer.study_id == study.id, KnownAnswer.purpose == purpose)
            .where(Pair.excluded_reason.is_(None), ~_has_met(study, rater_id, KnownAnswer.pair_id))
            .order_by(KnownAnswer.id)
        )
    )


def repeatable_pairs(session: Session, study: Study, rater_id: int, until_turn: int) -> list[int]:
    again = aliased(Assignment)
    repeated = select(again.id).where(
        *(again.study_id == study.id, again.rater_id == rater_id),
        *(again.pair_id == Assignment.pair_id, again.purpose == "repeat", again.state != "lapsed"),
    )
    return list(
        session.scalars(
            select(Assignment.pair_id)
            .join(Pair, Pair.id == Assignment.pair_id)
            .where(*_own(study, rater_id))
            .where(Assignment.turn.between(until_turn - RECENT_TURNS, until_turn))
            .where(Assignment.purpose.concat("") == "study", Assignment.state.concat("") == "rated")
            .where(Pair.excluded_reason.is_(None), ~repeated.exists())
            .order_by(Assignment.turn)
        )
    )


def count_offers(session: Session, study: Study, rater_id: int) -> int:
    included = select(Pair.id).where(Pair.id == Offer.pair_id, Pair.excluded_reason.is_(None))
    ours = Offer.study_id == study.id, Offer.rater_id == rater_id, included.exists()
    return session.scalar(select(func.count()).select_from(Offer).where(*ours)) or 0


def _own(study: Study, rater_id: int) -> tuple[ColumnElement[bool], ...]:
    return Assignment.study_id == study.id, Assignment.rater_id == rater_id


def _has_met(
    study: Study, rater_id: int, pair_id: InstrumentedAttribute[int]
) -> ColumnElement[bool]:
    met = select(Assignment.id).where(*_own(study, rater_id), Assignment.pair_id == pair_id)
    return met.where(Assignment.state != "lapsed").exists()


def _untouched(study: Study, rater_id: int, stage: str) -> Select[int]:
    return (
        select(PoolEntry.pair_id)
        .where(PoolEntry.study_id == study.id, PoolEntry.stage == stage, PoolEntry.taken == 0)
        .where(~PoolEntry.held, is_included(), ~_has_met(study, rater_id, PoolEntry.pair_id))
        .limit(1)
    )
