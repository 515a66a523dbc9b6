"""The statistics of recent comparisons, kept so that pages need not resample."""

from __future__ import annotations

from typing import Any

from sqlalchemy import delete, select

from clinsts_core.store.database import Session
from clinsts_core.store.tables.analysis import StoredComparison

MOST_KEPT = 200


def find_statistics(session: Session, digest: str) -> dict[str, Any] | None:
    query = select(StoredComparison.statistics).where(StoredComparison.digest == digest)
    return session.scalars(query).first()


def keep_statistics(session: Session, digest: str, statistics: dict[str, Any]) -> None:
    if find_statistics(session, digest) is None:
        kept = StoredComparison(digest=digest, statistics=statistics)
        session.add(kept)
        session.flush()
        session.execute(delete(StoredComparison).where(StoredComparison.id <= kept.id - MOST_KEPT))
