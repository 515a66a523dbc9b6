"""Counts that a page asks for after every rating.

Each counts all rows in an index, and takes off the few excluded pairs. Asking each pair whether it
is excluded would read the whole table.
"""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import aliased

from clinsts_core.store.database import Session
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import Assignment, Rating


class PairTotals(NamedTuple):
    """All but `pairs` and `excluded` leave out the excluded pairs."""

    pairs: int
    train: int
    dev: int
    test: int
    scored: int
    excluded: int
    scored_train: int
    score_sum: float


def of_excluded(dataset_id: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    # The sum keeps SQLite from reading an index of all the dataset's pairs.
    return select(*columns).where(
        Pair.dataset_id + 0 == dataset_id, Pair.excluded_reason.is_not(None)
    )


def pair_totals(session: Session, dataset_id: int) -> PairTotals:
    columns = Pair.split, func.count(), func.count(Pair.score), func.sum(Pair.score)
    every = select(*columns).where(Pair.dataset_id == dataset_id)
    totals: dict[str, Any] = dict.fromkeys(PairTotals._fields, 0)
    for query, sign, whole in (
        (every, 1, "pairs"),
        (of_excluded(dataset_id, *columns), -1, "excluded"),
    ):
        for split, pairs, scored, score_sum in session.execute(query.group_by(Pair.split)):
            totals[whole] += pairs
            totals[split or "train"] += sign * pairs
            totals["scored"] += sign * scored
            totals["scored_train"] += sign * scored * (split in (None, "train"))
            totals["score_sum"] += sign * (score_sum or 0)
    return PairTotals(**totals)


def score_counts(session: Session, dataset_id: int) -> list[tuple[str, float, int]]:
    """(split, score, pairs)"""
    kind = Pair.split, Pair.score
    every = select(*kind, func.count()).where(Pair.dataset_id == dataset_id)
    counts: Counter[tuple[str, float]] = Counter()
    for query, sign in ((every, 1), (of_excluded(dataset_id, *kind, func.count()), -1)):
        for split, score, pairs in session.execute(query.group_by(*kind)):
            if score is not None:
                counts[split or "train", score] += sign * pairs
    return sorted((*kind, pairs) for kind, pairs in counts.items() if pairs)


def count_ratings(session: Session, dataset_id: int) -> int:
    """A rating counts once, however often it was revised."""
    scored = exists().where(Rating.assignment_id == Assignment.id, Rating.score.is_not(None))
    query = select(func.count()).select_from(Assignment).join(Pair, Pair.id == Assignment.pair_id)
    return session.scalar(query.where(Pair.dataset_id == dataset_id, scored)) or 0


def latest_rating_id(session: Session) -> int:
    """Writers take turns, so a rating that is saved later has a higher id."""
    return session.scalar(select(func.max(Rating.id))) or 0


def count_answers_after(session: Session, dataset_id: int, rating_id: int) -> int:
    """Scores, skips and changes."""
    return session.scalar(_answers_after(dataset_id, rating_id)) or 0


def count_ratings_after(session: Session, dataset_id: int, rating_id: int) -> int:
    """By how much `count_ratings` has risen."""
    earlier = aliased(Rating)
    scored_before = exists().where(
        earlier.assignment_id == Rating.assignment_id,
        earlier.id < Rating.id,
        earlier.score.is_not(None),
    )
    query = _answers_after(dataset_id, rating_id).where(Rating.score.is_not(None), ~scored_before)
    return session.scalar(query) or 0


def _answers_after(dataset_id: int, rating_id: int) -> Select[int]:
    # As a subquery, so that the database starts from the few new ratings.
    its_dataset = (
        select(Pair.dataset_id)
        .join(Assignment, Assignment.pair_id == Pair.id)
        .where(Assignment.id == Rating.assignment_id)
        .scalar_subquery()
    )
    return select(func.count(Rating.id)).where(Rating.id > rating_id, its_dataset == dataset_id)
