"""A study's pool: which pairs it wants rated, how often, and in what order.

The overlap sample is set aside by lot before any order applies, so no order can reach it.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from random import Random
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam, case, delete, func, insert, select, update
from sqlalchemy.orm import InstrumentedAttribute

from clinsts_core.store.database import Session, batches
from clinsts_core.store.pairs import First, Second
from clinsts_core.store.rating import places
from clinsts_core.store.rating.prepared import run
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import (
    KnownAnswer,
    Offer,
    PoolEntry,
    Study,
)
from clinsts_core.store.totals import of_excluded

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


_NEWEST_PAIR = select(func.max(Pair.id)).where(Pair.dataset_id == bindparam("dataset"))


def newest_pair_id(session: Session, study: Study) -> int:
    return run(session, _NEWEST_PAIR, study, dataset=study.dataset_id).scalar() or 0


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
    study.last_pair_id = newest_pair_id(session, study)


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
    candidates = (
        select(PoolEntry.pair_id).where(ours, is_included(PoolEntry.pair_id)).limit(abs(missing))
    )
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
    places.rebuild_offers(session, study)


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


def is_included(pair_id: InstrumentedAttribute[int]) -> ColumnElement[bool]:
    return select(Pair.id).where(Pair.id == pair_id, Pair.excluded_reason.is_(None)).exists()


def count_pool(session: Session, study: Study) -> PoolCounts:
    excluded = of_excluded(study.dataset_id, Pair.id)
    kind = PoolEntry.stage, PoolEntry.taken
    query = select(*kind, func.count()).where(PoolEntry.study_id == study.id).group_by(*kind)
    # Counting all and taking the excluded ones off reads only an index.
    kinds = Counter({(stage, taken): n for stage, taken, n in session.execute(query)})
    for batch in batches(session.scalars(excluded).all()):
        entries = PoolEntry.study_id == study.id, PoolEntry.pair_id.in_(batch)
        kinds.subtract(
            (stage, taken) for stage, taken in session.execute(select(*kind).where(*entries))
        )
    limit = study.overlap_raters
    sampled = [(taken, n) for (stage, taken), n in kinds.items() if stage != "single"]
    return PoolCounts(
        pairs=kinds.total(),
        overlap_pairs=sum(n for _, n in sampled),
        wanted=kinds["single", 0] + kinds["single", 1] + sum(max(t, limit) * n for t, n in sampled),
        taken=sum(taken * n for (_, taken), n in kinds.items()),
        untouched=kinds["single", 0] + kinds["reserved", 0],
        awaiting_partner=sum(n for taken, n in sampled if 0 < taken < limit),
    )
