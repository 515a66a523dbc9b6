"""Statistics that take seconds in a large study, in which a rating arrives every second."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

from clinsts_core.store import totals
from clinsts_core.store.database import Session
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.remembering import remembered_through_ratings

T = TypeVar("T")

MOST_PAIRS_KEPT_CURRENT = 5000
LONGEST_LAG = timedelta(minutes=10)


@dataclass
class _Result(Generic[T]):
    value: T
    edits: list[int]
    latest_rating_id: int
    current_at: datetime


class LaggingResults(Generic[T]):
    """Computes a result again after any change to its datasets.

    The exception needs a context with a `lag`, which is then told: a recent result of large
    datasets is used again if only raters' answers have come since.
    """

    def __init__(self, most_kept: int) -> None:
        self._results: LRUCache[Hashable, _Result[T]] = LRUCache(most_kept)
        self._lock = Lock()

    def get(
        self,
        context: Context,
        session: Session,
        datasets: Sequence[Dataset],
        what: Hashable,
        compute: Callable[[], T],
    ) -> T:
        """`what` holds all else that the result depends on."""
        key = (context.workspace.folder, what, *((one.id, one.created_at) for one in datasets))
        edits, latest = [one.edits for one in datasets], totals.latest_rating_id(session)
        with self._lock:
            known = self._results.get(key)
            if known is not None and known.edits == edits:
                missed = sum(
                    totals.count_answers_after(session, one.id, known.latest_rating_id)
                    for one in datasets
                )
                if not missed:
                    known.latest_rating_id = max(known.latest_rating_id, latest)
                    known.current_at = now()
                    return known.value
                if context.lag is not None and _may_lag(session, datasets, known.current_at):
                    context.lag.answers = max(context.lag.answers, missed)
                    return known.value
            value = compute()
            self._results[key] = _Result(value, edits, latest, now())
            return value


def _may_lag(session: Session, datasets: Sequence[Dataset], current_at: datetime) -> bool:
    def size(dataset: Dataset) -> int:
        return remembered_through_ratings(
            dataset, "size", lambda: totals.pair_totals(session, dataset.id).pairs
        )

    return now() - current_at < LONGEST_LAG and sum(map(size, datasets)) > MOST_PAIRS_KEPT_CURRENT
