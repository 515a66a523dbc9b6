"""The audit log."""

from __future__ import annotations

from sqlalchemy import select

from clinsts_core.store.database import Session
from clinsts_core.store.tables.operations import AuditEntry


def record(session: Session, actor: str, action: str, subject: str, **details: object) -> None:
    """Call in the same write as the action. `details` holds counts and names, never sentences."""
    session.add(AuditEntry(actor=actor, action=action, subject=subject, details=details))


def latest_entries(session: Session, limit: int, action: str | None = None) -> list[AuditEntry]:
    query = select(AuditEntry).order_by(AuditEntry.id.desc()).limit(limit)
    if action is not None:
        query = query.where(AuditEntry.action == action)
    return list(session.scalars(query))
