"""The audit log."""

from __future__ import annotations

from sqlalchemy import func, select

from clinsts_core.store.database import Session
from clinsts_core.store.tables.operations import AuditEntry


def record(session: Session, actor: str, action: str, subject: str, **details: object) -> None:
    """Call in the same write as the action. `details` holds counts and names, never sentences."""
    session.add(AuditEntry(actor=actor, action=action, subject=subject, details=details))


def latest_entries(
    session: Session, limit: int | None, action: str | None = None, offset: int = 0
) -> list[AuditEntry]:
    query = select(AuditEntry).order_by(AuditEntry.id.desc()).limit(limit).offset(offset)
    if action is not None:
        query = query.where(AuditEntry.action == action)
    return list(session.scalars(query))


def count_by_action(session: Session) -> dict[str, int]:
    query = select(AuditEntry.action, func.count()).group_by(AuditEntry.action)
    return dict(sorted((action, count) for action, count in session.execute(query)))
