"""Reading the audit log."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from clinsts_core.store import audit
from clinsts_core.workflows.context import Context, Role, requires


@dataclass(frozen=True)
class AuditLine:
    time: datetime
    actor: str
    action: str
    subject: str
    details: dict[str, Any]


@requires(Role.ADMIN)
def count_actions(context: Context) -> dict[str, int]:
    with context.workspace.read() as session:
        return audit.count_by_action(session)


@requires(Role.ADMIN)
def read_log(
    context: Context, action: str | None = None, limit: int | None = None, offset: int = 0
) -> list[AuditLine]:
    """The newest first."""
    with context.workspace.read() as session:
        entries = audit.latest_entries(session, limit, action, offset)
    return [AuditLine(e.created_at, e.actor, e.action, e.subject, e.details) for e in entries]


@requires(Role.ADMIN)
def export_log(context: Context, path: Path) -> None:
    from clinsts_core.datasets.tables import write_table

    rows = [
        (
            line.time.isoformat(timespec="seconds"),
            line.actor,
            line.action,
            line.subject,
            json.dumps(line.details, ensure_ascii=False),
        )
        for line in read_log(context)
    ]
    write_table(path, ("time", "actor", "action", "subject", "details"), rows)
    with context.workspace.write() as session:
        context.audit(session, "export", "audit log", rows=len(rows))
