"""Questions about a database as a whole."""

from __future__ import annotations

from sqlalchemy import func, select, text

from clinsts_core.store.database import Database, Session
from clinsts_core.store.tables import all_tables
from clinsts_core.store.tables.operations import AuditEntry
from clinsts_core.store.tables.runs import Run


def contents(session: Session) -> dict[str, int]:
    """How much a user would miss."""
    tables = all_tables().tables
    return {
        name: session.scalar(select(func.count()).select_from(tables[name])) or 0
        for name in ("datasets", "pairs", "ratings", "runs", "accounts")
    }


def has_history(session: Session) -> bool:
    return session.scalar(select(AuditEntry.id).limit(1)) is not None


def run_folders(session: Session) -> dict[str, str]:
    """Each run's folder under runs/, by the run's name."""
    return dict(session.execute(select(Run.name, Run.folder)).all())


def is_sound(database: Database) -> bool:
    """Checks SQLite's pages and references. A PostgreSQL server looks after its own."""
    with database.read() as session:
        if database.file is None:
            return session.scalar(select(1)) == 1
        pages_hold = session.scalar(text("PRAGMA integrity_check(1)")) == "ok"
        return pages_hold and session.execute(text("PRAGMA foreign_key_check")).first() is None
