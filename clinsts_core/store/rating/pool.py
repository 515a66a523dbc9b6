"""A study's pool: which pairs it wants rated, how often, and who could take each.

The overlap sample is set aside by lot before any order applies, so no order can reach it.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from random import Random
from typing import NamedTuple

from sqlalchemy import ColumnElement, case, delete, func, insert, select, update

from clinsts_core.store.database import Session, batches
from clinsts_core.store.pairs import First, Second
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import (
    Assignment,
    InboxItem,
    KnownAnswer,
    Member,
    Offer,
    PoolEntry,
    Rating,
    Study,
)

HOLDING_STATES = ("open", "rated")
# The rows that these statements change are never loaded as objects.
UNTRACKED = {"synchronize_session": False}


class PoolCounts(NamedTuple):
    """Excluded pairs are left out. A pair on a rater's screen counts as taken."""

    pairs: int
    overlap_pairs: int
    wanted: int
    taken: int
    untouched: int
    awaiting_partner: int


def newest_pair_id(session: Session, dataset_id: int) -> int:
    return session.scalar(select(func.max(Pair.id)).where(Pair.dataset_id == dataset_id)) or 0


def has_unscored_pairs(session: Session, dataset_id: int) -> bool:
    unscored = select(Pair.id).where(
        Pair.dataset_id == dataset_id, Pair.score.is_(None), Pair.excluded_reason.is_(None)
    )
    return session.scalar(unscored.limit(1)) is not None


def admit_new_pairs(session: Session, study: Study, rng: Random) -> None:
    """Adds the dataset's pairs that the study has not met."""
    known = select(KnownAnswer.pair_id).where(KnownAnswer.study_id == study.id)
    query = select(Pair.id).where(
        Pair.dataset_id == study.dataset_id, Pair.id > study.last_pair_id, Pair.id.not_in(known)
    )
    if study.unscored_only:
        query = query.where(Pair.score.is_(None))
    add_entries(session, study, list(session.scalars(query.order_by(Pair.id))), rng)
    study.last_pair_id = newest_pair_id(session, study.dataset_id)


def add_entries(session: Session, study: Study, pair_ids: Sequence[int], rng: Random) -> None:
    """Priorities in 0-1 are random; an order sets negative ones."""
    if pair_ids:
        rows = [
            {"study_id": study.id, "pair_id": key, "draw": rng.random(), "priority": rng.random()}
            for key in pair_ids
        ]
        session.execute(insert(PoolEntry), rows)
        resize_overlap(session, study)


def remove_entries(session: Session, study: Study, pair_ids: Collection[int]) -> None:
    for table in (PoolEntry, Offer):
        session.execute(
            delete(table).where(table.study_id == study.id, table.pair_id.in_(pair_ids))
        )
    resize_overlap(session, study)


def resize_overlap(session: Session, study: Study) -> None:
    """Makes the sample the study's share of its pairs, by lowest draw. Open pairs stay in it."""
    ours = PoolEntry.study_id == study.id
    counts = count_pool(session, study)
    missing = math.ceil(round(study.overlap_share * counts.pairs, 6)) - counts.overlap_pairs
    candidates = select(PoolEntry.pair_id).where(ours, is_included()).limit(abs(missing))
    if missing > 0:
        chosen = candidates.where(PoolEntry.stage == "single").order_by(PoolEntry.draw)
        change = {"stage": "reserved", "wanted": study.overlap_raters}
    else:
        chosen = candidates.where(PoolEntry.stage == "reserved", PoolEntry.taken <= 1)
        chosen = chosen.order_by(PoolEntry.draw.desc())
        change = {"stage": "single", "wanted": 1}
    for batch in batches(session.scalars(chosen).all()):
        statement = update(PoolEntry).where(ours, PoolEntry.pair_id.in_(batch)).values(change)
        session.execute(statement, execution_options=UNTRACKED)
    limit = study.overlap_raters
    session.execute(
        update(PoolEntry)
        .where(ours, PoolEntry.stage != "single", PoolEntry.wanted != limit)
        .values(wanted=case((PoolEntry.taken > limit, PoolEntry.taken), else_=limit)),
        execution_options=UNTRACKED,
    )
    rebuild_offers(session, study)


def set_priorities(session: Session, study: Study, priorities: Mapping[int, float]) -> None:
    present = set(session.scalars(select(PoolEntry.pair_id).where(PoolEntry.study_id == study.id)))
    rows = [
        {"study_id": study.id, "pair_id": pair_id, "priority": priority}
        for pair_id, priority in priorities.items()
        if pair_id in present
    ]
    if rows:
        session.execute(update(PoolEntry), rows)


def texts_in_pool(session: Session, study: Study) -> dict[int, tuple[str, str]]:
    """The pairs that an order could still apply to."""
    rows = session.execute(
        select(Pair.id, First.text, Second.text)
        .join(PoolEntry, PoolEntry.pair_id == Pair.id)
        .join(First, First.id == Pair.sentence1_id)
        .join(Second, Second.id == Pair.sentence2_id)
        .where(PoolEntry.study_id == study.id, PoolEntry.stage != "open", PoolEntry.taken == 0)
        .order_by(Pair.id)
    )
    return {pair_id: (first, second) for pair_id, first, second in rows}


def waiting_in_rounds(session: Session, dataset_id: int, run: str | None) -> set[int]:
    rounds = select(Study.id).where(
        Study.dataset_id == dataset_id, Study.purpose == "re-rate", Study.run == run, Study.is_open
    )
    unfinished = PoolEntry.study_id.in_(rounds), PoolEntry.taken < PoolEntry.wanted
    return set(session.scalars(select(PoolEntry.pair_id).where(*unfinished)))


def is_included() -> ColumnElement[bool]:
    pair = select(Pair.id).where(Pair.id == PoolEntry.pair_id, Pair.excluded_reason.is_(None))
    return pair.correlate(PoolEntry).exists()


def count_pool(session: Session, study: Study) -> PoolCounts:
    excluded = select(Pair.id).where(
        Pair.dataset_id == study.dataset_id, Pair.excluded_reason.is_not(None)
    )
    row = session.execute(
        select(
            func.count(),
            func.count().filter(PoolEntry.stage != "single"),
            func.sum(PoolEntry.wanted),
            func.sum(PoolEntry.taken),
            func.count().filter(PoolEntry.taken == 0, PoolEntry.stage != "open"),
            func.count().filter(PoolEntry.taken > 0, PoolEntry.taken < PoolEntry.wanted),
        ).where(PoolEntry.study_id == study.id, PoolEntry.pair_id.not_in(excluded))
    ).one()
    return PoolCounts(*(value or 0 for value in row))


def has_room(session: Session, study: Study, pair_id: int) -> bool:
    entry = PoolEntry.study_id == study.id, PoolEntry.pair_id == pair_id
    return bool(session.scalar(select(PoolEntry.taken < PoolEntry.wanted).where(*entry)))


def refresh_entry(session: Session, study: Study, pair_id: int) -> None:
    """Call after any change to the pair's assignments. The table refuses one over the limit."""
    ours = (
        Assignment.pair_id == pair_id,
        # The sum keeps SQLite from scanning the study's index instead of the pair's.
        Assignment.study_id + 0 == study.id,
        Assignment.purpose == study.purpose,
    )
    holders = select(func.count()).where(*ours, Assignment.state.in_(HOLDING_STATES))
    flags = (
        select(InboxItem.id)
        .join(Assignment, Assignment.id == InboxItem.assignment_id)
        .join(Rating, Rating.id == InboxItem.rating_id)
        .where(*ours, Assignment.state == "skipped")
        .where(InboxItem.outcome == "waiting", Rating.comment.is_not(None))
    )
    session.flush()
    stage = session.scalar(
        update(PoolEntry)
        .where(PoolEntry.study_id == study.id, PoolEntry.pair_id == pair_id)
        .values(taken=holders.scalar_subquery(), held=flags.exists())
        .returning(PoolEntry.stage),
        execution_options=UNTRACKED,
    )
    if stage == "open":
        rebuild_offers(session, study, [pair_id])


def open_entries(session: Session, study: Study, pair_ids: Sequence[int]) -> None:
    """Their turn in the overlap sample has come, also if they were once rated as single pairs."""
    for batch in batches(pair_ids):
        session.execute(
            update(PoolEntry)
            .where(PoolEntry.study_id == study.id, PoolEntry.pair_id.in_(batch))
            .values(stage="open"),
            execution_options=UNTRACKED,
        )
        session.execute(
            update(Assignment)
            .where(Assignment.pair_id.in_(batch), Assignment.study_id + 0 == study.id)
            .where(Assignment.purpose == "study")
            .values(drawn="overlap"),
            execution_options=UNTRACKED,
        )
        rebuild_offers(session, study, batch)


def rebuild_offers(session: Session, study: Study, pair_ids: list[int] | None = None) -> None:
    session.flush()
    stale = delete(Offer).where(Offer.study_id == study.id)
    of_pair = (
        Assignment.pair_id == PoolEntry.pair_id,
        Assignment.study_id + 0 == study.id,
        Assignment.purpose == study.purpose,
    )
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
        .where(PoolEntry.study_id == study.id, PoolEntry.taken < PoolEntry.wanted)
        .where(~PoolEntry.held, Member.active, ~has_met.exists())
    )
    if pair_ids is None:
        offers = offers.where(PoolEntry.stage == "open")
    else:
        stale = stale.where(Offer.pair_id.in_(pair_ids))
        offers = offers.where(PoolEntry.pair_id.in_(pair_ids))
    session.execute(stale, execution_options=UNTRACKED)
    columns = ["pair_id", "study_id", "rater_id", "partner_id", "draw"]
    session.execute(insert(Offer).from_select(columns, offers))
