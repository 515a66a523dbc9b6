"""Exact figures of a dataset, kept between the runs of a page.

For figures only: text that is kept here would outlive its deletion.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar, cast

from cachetools import LRUCache

from clinsts_core.store import totals
from clinsts_core.store.database import Session
from clinsts_core.store.tables.datasets import Dataset

T = TypeVar("T")

# Each with the state that it was computed in.
_figures: LRUCache[Hashable, tuple[int, Any]] = LRUCache(maxsize=256)
_lock = Lock()


def remembered(dataset: Dataset, what: Hashable, compute: Callable[[], T]) -> T:
    """Until the dataset's pairs or reference scores change."""
    return _kept(dataset, what, dataset.revision, lambda _: compute())


def remembered_through_ratings(dataset: Dataset, what: Hashable, compute: Callable[[], T]) -> T:
    """For a figure that depends on no score."""
    return _kept(dataset, what, 0, lambda _: compute())


def pair_totals(session: Session, dataset: Dataset) -> totals.PairTotals:
    return remembered(dataset, "totals", lambda: totals.pair_totals(session, dataset.id))


def rating_total(session: Session, dataset: Dataset) -> int:
    return following_ratings(
        session,
        dataset,
        "ratings",
        lambda: totals.count_ratings(session, dataset.id),
        lambda known, after: known + totals.count_ratings_after(session, dataset.id, after),
    )


def following_ratings(
    session: Session,
    dataset: Dataset,
    what: Hashable,
    compute: Callable[[], T],
    catch_up: Callable[[T, int], T],
) -> T:
    """`catch_up` makes a new figure from a known one and the id of the last rating in that."""
    latest = totals.latest_rating_id(session)

    def renew(known: tuple[int, T] | None) -> T:
        # Another reader may have seen a later state than this one does.
        return compute() if known is None or known[0] > latest else catch_up(known[1], known[0])

    return _kept(dataset, what, latest, renew)


def _kept(
    dataset: Dataset, what: Hashable, state: int, compute: Callable[[tuple[int, T] | None], T]
) -> T:
    # The time tells apart the datasets that have one id in different workspaces.
    key = (dataset.id, dataset.created_at, dataset.edits, what)
    with _lock:
        known = _figures.get(key)
    if known is not None and known[0] == state:
        return cast("T", known[1])
    value = compute(known)
    with _lock:
        _figures[key] = (state, value)
    return value
