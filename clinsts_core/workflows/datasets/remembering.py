"""A page runs again at every click, and a dataset's figures change only with its revision."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from threading import Lock
from typing import TypeVar, cast

from cachetools import LRUCache

from clinsts_core.store.tables.datasets import Dataset

T = TypeVar("T")

_figures: LRUCache[Hashable, object] = LRUCache(maxsize=256)
_lock = Lock()


def remembered(dataset: Dataset, what: Hashable, compute: Callable[[], T]) -> T:
    """For figures only: text that is kept here would outlive its deletion."""
    # The time tells apart the datasets that have one id in different workspaces.
    key = (dataset.id, dataset.created_at, dataset.revision, what)
    with _lock:
        if key in _figures:
            return cast("T", _figures[key])
    value = compute()
    with _lock:
        _figures[key] = value
    return value
