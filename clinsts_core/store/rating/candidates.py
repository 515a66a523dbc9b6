"""What a rater could be given next. Each look-up reads a bounded number of rows.

`+ 0` and `|| ''` keep SQLite from choosing an index that would read a whole study.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from sqlalchemy import ColumnElement, Integer, Select, bindparam, func, select
from sqlalchemy.orm import InstrumentedAttribute, aliased

from clinsts_core.store.database import Session
from clinsts_core.store.rating.places import HOLDING_STATES
from clinsts_core.store.rating.pool import is_included
from clinsts_core.store.rating.prepared import PAIR, RATER, STUDY, STUDY_PURPOSE, run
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
# The balance between partners is kept over the overlap pairs among this many, at most 200.
TURNS_FOR_PARTNERS = 2000

_TURN = bindparam("turn", type_=Integer)
_OWN = Assignment.study_id == STUDY, Assignment.rater_id == RATER
_Other = aliased(Assignment)


class Partner(NamedTuple):
    rater_id: int
    active: bool
    # The earliest overlap pair that this partner has and the rater could take.
    pair_id: int | None


def _among_last(turns: int) -> ColumnElement[bool]:
    return Assignment.turn.between(_TURN - turns + 1, _TURN)


def _is_unmet(pair_id: InstrumentedAttribute[int]) -> ColumnElement[bool]:
    met = select(Assignment.id).where(*_OWN, Assignment.pair_id == pair_id)
    return ~met.where(Assignment.state != "lapsed").exists()


def _first_untouched(stage: str, order: InstrumentedAttribute[float]) -> Select[int]:
    return (
        select(PoolEntry.pair_id)
        .where(PoolEntry.study_id == STUDY, PoolEntry.stage == stage, PoolEntry.taken == 0)
        .where(~PoolEntry.held, is_included(PoolEntry.pair_id), _is_unmet(PoolEntry.pair_id))
        .order_by(order)
        .limit(1)
    )


_LAST_TURN = select(func.max(Assignment.turn)).where(*_OWN)


def last_turn(session: Session, study: Study, rater_id: int) -> int:
    return run(session, _LAST_TURN, study, rater=rater_id).scalar() or 0


_RECENT_KINDS = (
    select(Assignment.purpose, Assignment.drawn, func.count())
    .where(*_OWN, _among_last(RECENT_TURNS), Assignment.state != "lapsed")
    .group_by(Assignment.drawn, Assignment.purpose)
)


def recent_kinds(session: Session, study: Study, rater_id: int, turn: int) -> Counter[str]:
    """Counts recent pairs by their purpose, and those of the overlap sample as "overlap"."""
    kinds: Counter[str] = Counter()
    for purpose, drawn, count in run(session, _RECENT_KINDS, study, rater=rater_id, turn=turn):
        kinds["overlap" if drawn == "overlap" else purpose] += count
    return kinds


_RECENT_OVERLAP = (
    select(Assignment.pair_id)
    .where(*_OWN, _among_last(TURNS_FOR_PARTNERS), Assignment.purpose == STUDY_PURPOSE)
    .where(Assignment.drawn.in_(("overlap", "picked")))
    .order_by(Assignment.turn.desc())
    .limit(RECENT_TURNS)
)
_RECENT_PARTNERS = (
    select(_Other.rater_id + 0, func.count())
    .where(_Other.pair_id.in_(_RECENT_OVERLAP), _Other.study_id + 0 == STUDY)
    .where(_Other.purpose == STUDY_PURPOSE, _Other.state.in_(HOLDING_STATES))
    .group_by(_Other.rater_id)
)


def recent_partners(session: Session, study: Study, rater_id: int, turn: int) -> Counter[int]:
    """How many of the rater's recent overlap pairs each rater has, the rater included."""
    rows = run(session, _RECENT_PARTNERS, study, rater=rater_id, turn=turn)
    return Counter({row[0]: row[1] for row in rows})


_EARLIEST_OFFER = (
    select(Offer.pair_id)
    .where(Offer.study_id == STUDY, Offer.rater_id == RATER)
    .where(Offer.partner_id == Member.rater_id, is_included(Offer.pair_id))
    .order_by(Offer.draw)
    .limit(1)
)
_PARTNERS = (
    select(Member.rater_id, Member.active, _EARLIEST_OFFER.scalar_subquery())
    .where(Member.study_id == STUDY)
    .order_by(Member.rater_id)
)


def partners(session: Session, study: Study, rater_id: int) -> list[Partner]:
    return [Partner(*row) for row in run(session, _PARTNERS, study, rater=rater_id)]


_NEXT_SINGLE = _first_untouched("single", PoolEntry.priority)
_NEXT_RESERVED = _first_untouched("reserved", PoolEntry.draw)


def next_single(session: Session, study: Study, rater_id: int) -> int | None:
    return run(session, _NEXT_SINGLE, study, rater=rater_id).scalar()


def next_reserved(session: Session, study: Study, rater_id: int) -> int | None:
    return run(session, _NEXT_RESERVED, study, rater=rater_id).scalar()


_Limit = aliased(PoolEntry)
_DRAW_OF_PAIR = select(_Limit.draw).where(_Limit.study_id == STUDY, _Limit.pair_id == PAIR)
_RATED_RESERVED = select(PoolEntry.pair_id).where(
    PoolEntry.study_id == STUDY,
    PoolEntry.stage == "reserved",
    PoolEntry.taken == 1,
    PoolEntry.draw < func.coalesce(_DRAW_OF_PAIR.scalar_subquery(), 1.0),
)


def rated_reserved(session: Session, study: Study, before: int | None) -> list[int]:
    """Pairs that joined the sample after one rating, and whose draw is below that pair's."""
    return list(run(session, _RATED_RESERVED, study, pair=before).scalars())


_UNMET_KNOWN = (
    select(KnownAnswer.pair_id)
    .where(KnownAnswer.study_id == STUDY, KnownAnswer.purpose == bindparam("purpose"))
    .where(is_included(KnownAnswer.pair_id), _is_unmet(KnownAnswer.pair_id))
    .order_by(KnownAnswer.id)
)


def unmet_known_pairs(session: Session, study: Study, rater_id: int, purpose: str) -> list[int]:
    return list(run(session, _UNMET_KNOWN, study, rater=rater_id, purpose=purpose).scalars())


_REPEATED = select(_Other.id).where(
    _Other.study_id == STUDY,
    _Other.rater_id == RATER,
    _Other.pair_id == Assignment.pair_id,
    _Other.purpose == "repeat",
    _Other.state != "lapsed",
)
_REPEATABLE = (
    select(Assignment.pair_id)
    .where(*_OWN, _among_last(RECENT_TURNS), is_included(Assignment.pair_id), ~_REPEATED.exists())
    .where(Assignment.purpose.concat("") == "study", Assignment.state.concat("") == "rated")
    .order_by(Assignment.turn)
)


def repeatable_pairs(session: Session, study: Study, rater_id: int, until_turn: int) -> list[int]:
    return list(run(session, _REPEATABLE, study, rater=rater_id, turn=until_turn).scalars())


def count_offers(session: Session, study: Study, rater_id: int) -> int:
    ours = Offer.study_id == study.id, Offer.rater_id == rater_id
    return session.scalar(select(func.count()).where(*ours)) or 0
