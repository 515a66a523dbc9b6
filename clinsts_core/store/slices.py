"""Queries on saved slices."""

from __future__ import annotations

from collections.abc import Iterable

from sqlalchemy import delete, insert, select

from clinsts_core.store.database import Session, batches
from clinsts_core.store.tables.analysis import SavedSlice, SlicePair
from clinsts_core.store.tables.datasets import Pair


def find_slice(session: Session, name: str) -> SavedSlice | None:
    return session.scalar(select(SavedSlice).where(SavedSlice.name == name))


def add_slice(session: Session, new: SavedSlice, pair_ids: Iterable[int]) -> None:
    """Pairs that no longer exist are passed over."""
    session.add(new)
    session.flush()
    for batch in batches(set(pair_ids)):
        existing = select(SavedSlice.id, Pair.id).join(Pair, Pair.id.in_(batch))
        members = existing.where(SavedSlice.id == new.id)
        session.execute(insert(SlicePair).from_select(["slice_id", "pair_id"], members))


def delete_empty_slices(session: Session) -> None:
    """Frees the names of slices whose datasets were deleted."""
    session.execute(delete(SavedSlice).where(SavedSlice.id.not_in(select(SlicePair.slice_id))))


def slices_with_pairs(session: Session) -> list[tuple[SavedSlice, list[int]]]:
    members = select(SlicePair.pair_id)
    return [
        (saved, list(session.scalars(members.where(SlicePair.slice_id == saved.id))))
        for saved in session.scalars(select(SavedSlice).order_by(SavedSlice.id)).all()
    ]
