"""Raters, the accounts that some of them have, and their sign-ins."""

from __future__ import annotations

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from clinsts_core.store.tables.base import Record, now, owned_by


class Rater(Record):
    """A name, which may or may not have an account."""

    __tablename__ = "raters"

    name: Mapped[str] = mapped_column(unique=True)
    simulated: Mapped[bool] = mapped_column(default=False)
    # Of the interface; unknown until the person first signs in.
    language: Mapped[str | None]


class Account(Record):
    __tablename__ = "accounts"

    rater_id: Mapped[int] = owned_by("raters", unique=True)
    password_hash: Mapped[str]
    role: Mapped[str]
    disabled: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Visit(Record):
    """A browser that is signed in. Only a hash of its cookie is kept."""

    __tablename__ = "visits"

    token_hash: Mapped[str] = mapped_column(unique=True)
    rater_id: Mapped[int] = owned_by("raters", index=True)
    expires_at: Mapped[datetime]


class SignInAttempt(Record):
    """A recent attempt that has not succeeded. The name is hashed: it may be a stray password."""

    __tablename__ = "sign_in_attempts"

    name_hash: Mapped[str]
    address: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
