"""Jobs, the workers that run them, and the audit log."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from clinsts_core.store.tables.base import Record, now, owned_by


class Job(Record):
    __tablename__ = "jobs"

    kind: Mapped[str]
    title: Mapped[str]
    parameters: Mapped[dict[str, Any]]
    # The job acts for this person, with the role that they had when they asked for it.
    author: Mapped[str]
    author_role: Mapped[str]
    status: Mapped[str] = mapped_column(default="queued", index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    fraction: Mapped[float] = mapped_column(default=0.0)
    message: Mapped[str] = mapped_column(default="")
    seconds_left: Mapped[float | None]
    result: Mapped[dict[str, Any]] = mapped_column(default=dict)
    error: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    heartbeat_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class JobStep(Record):
    """A line of a job's log, and a point of its loss curve."""

    __tablename__ = "job_steps"

    job_id: Mapped[int] = owned_by("jobs", index=True)
    fraction: Mapped[float]
    message: Mapped[str]
    loss: Mapped[float | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Worker(Record):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(unique=True)
    heartbeat_at: Mapped[datetime]


class AuditEntry(Record):
    """Who did what. Holds names and counts, never sentence text."""

    __tablename__ = "audit_log"

    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    details: Mapped[dict[str, Any]]
    created_at: Mapped[datetime] = mapped_column(default=now)
