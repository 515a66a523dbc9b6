"""Raters, and the accounts that some of them have."""

from __future__ import annotations

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from clinsts_core.store.tables.base import Record, now, owned_by


class Rater(Record):
    """A name, which may or may not have an account."""

    __tablename__ = "raters"

    name: Mapped[str] = mapped_column(unique=True)
    simulated: Mapped[bool] = mapped_column(default=False)
    language: Mapped[str] = mapped_column(default="en")


class Account(Record):
    __tablename__ = "accounts"

    rater_id: Mapped[int] = owned_by("raters", unique=True)
    password_hash: Mapped[str]
    role: Mapped[str]
    disabled: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
