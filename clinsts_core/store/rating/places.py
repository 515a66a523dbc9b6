"""Each pair's places for raters: how many are taken, and to whom the free ones are offered."""

from __future__ import annotations

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Insert, delete, func, insert, select, update

from clinsts_core.store.database import Session, batches
from clinsts_core.store.rating.prepared import PAIR, PAIRS, STUDY, STUDY_PURPOSE, run
from clinsts_core.store.tables.rating import (
    Assignment,
    InboxItem,
    Member,
    Offer,
    PoolEntry,
    Rating,
    Study,
)

HOLDING_STATES = ("open", "rated")

# The sum keeps SQLite from reading the study's index instead of the pair's.
_ORDINARY = Assignment.study_id + 0 == STUDY, Assignment.purpose == STUDY_PURPOSE
_ENTRY = PoolEntry.study_id == STUDY, PoolEntry.pair_id == PAIR


def has_room(session: Session, study: Study, pair_id: int) -> bool:
    query = select(PoolEntry.taken < PoolEntry.wanted).where(*_ENTRY)
    return bool(run(session, query, study, pair=pair_id).scalar())


_HOLDERS = select(func.count()).where(
    *_ORDINARY, Assignment.pair_id == PAIR, Assignment.state.in_(HOLDING_STATES)
)
_FLAGS = (
    select(InboxItem.id)
    .join(Assignment, Assignment.id == InboxItem.assignment_id)
    .join(Rating, Rating.id == InboxItem.rating_id)
    .where(*_ORDINARY, Assignment.pair_id == PAIR, Assignment.state == "skipped")
    .where(InboxItem.outcome == "waiting", Rating.comment.is_not(None))
)
_RECOUNT = (
    update(PoolEntry)
    .where(*_ENTRY)
    .values(taken=_HOLDERS.scalar_subquery(), held=_FLAGS.exists())
    .returning(PoolEntry.stage)
)


def recount(session: Session, study: Study, pair_id: int) -> None:
    """Call after any change to the pair's assignments. The table refuses one over the limit."""
    if run(session, _RECOUNT, study, pair=pair_id).scalar() == "open":
        _offer_again(session, study, [pair_id])


_OPEN = (
    update(PoolEntry)
    .where(PoolEntry.study_id == STUDY, PoolEntry.pair_id.in_(PAIRS))
    .values(stage="open")
)
_MARK_AS_OVERLAP = (
    update(Assignment)
    .where(*_ORDINARY, Assignment.pair_id.in_(PAIRS), Assignment.purpose == "study")
    .values(drawn="overlap")
)


def open_pairs(session: Session, study: Study, pair_ids: Iterable[int]) -> None:
    """Their turn in the overlap sample has come, also if they were once rated as single pairs."""
    for batch in batches(pair_ids):
        session.connection().execute(_OPEN, {"study": study.id, "pairs": batch})
        run(session, _MARK_AS_OVERLAP, study, pairs=batch)
        _offer_again(session, study, batch)


def _offers_of(entries: ColumnElement[bool]) -> Insert:
    of_pair = *_ORDINARY, Assignment.pair_id == PoolEntry.pair_id
    first_holder = (
        select(Assignment.rater_id)
        .where(*of_pair, Assignment.state.in_(HOLDING_STATES))
        .order_by(Assignment.id)
        .limit(1)
    )
    has_met = select(Assignment.id).where(
        *of_pair, Assignment.rater_id + 0 == Member.rater_id, Assignment.state != "lapsed"
    )
    partner = func.coalesce(first_holder.scalar_subquery(), Member.rater_id)
    offers = (
        select(PoolEntry.pair_id, PoolEntry.study_id, Member.rater_id, partner, PoolEntry.draw)
        .join(Member, Member.study_id == PoolEntry.study_id)
        .where(PoolEntry.study_id == STUDY, entries, PoolEntry.taken < PoolEntry.wanted)
        .where(~PoolEntry.held, Member.active, ~has_met.exists())
    )
    columns = ["pair_id", "study_id", "rater_id", "partner_id", "draw"]
    return insert(Offer).from_select(columns, offers)


_WITHDRAW = delete(Offer).where(Offer.study_id == STUDY, Offer.pair_id.in_(PAIRS))
_OFFER = _offers_of(PoolEntry.pair_id.in_(PAIRS))


def _offer_again(session: Session, study: Study, pair_ids: list[int]) -> None:
    run(session, _WITHDRAW, study, pairs=pair_ids)
    run(session, _OFFER, study, pairs=pair_ids)


def rebuild_offers(session: Session, study: Study) -> None:
    """Call after a change to the study's members or limits."""
    run(session, delete(Offer).where(Offer.study_id == STUDY), study)
    run(session, _offers_of(PoolEntry.stage == "open"), study)
