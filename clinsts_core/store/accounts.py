"""Queries on accounts, visits and sign-in attempts."""

from __future__ import annotations

from datetime import datetime

from sqlalchemy import delete, func, select

from clinsts_core.store.database import Session
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.people import Account, Rater, SignInAttempt, Visit


def any_account(session: Session) -> bool:
    return session.scalar(select(Account.id).limit(1)) is not None


def count_enabled(session: Session, role: str) -> int:
    query = select(func.count()).where(Account.role == role, Account.disabled.is_(False))
    return session.scalar(query) or 0


def account_of(session: Session, rater_id: int) -> Account | None:
    return session.scalar(select(Account).where(Account.rater_id == rater_id))


def everyone(session: Session) -> list[tuple[Rater, Account | None]]:
    query = select(Rater, Account).outerjoin(Account).order_by(Rater.name)
    return [(rater, account) for rater, account in session.execute(query)]


def find_visitor(session: Session, token_hash: str) -> tuple[Rater, Account | None] | None:
    query = (
        select(Rater, Account)
        .join(Visit, Visit.rater_id == Rater.id)
        .outerjoin(Account, Account.rater_id == Rater.id)
        .where(Visit.token_hash == token_hash, Visit.expires_at > now())
    )
    row = session.execute(query).first()
    return None if row is None else (row[0], row[1])


def end_visit(session: Session, token_hash: str) -> None:
    session.execute(delete(Visit).where(Visit.token_hash == token_hash))


def end_visits_of(session: Session, rater_id: int) -> None:
    session.execute(delete(Visit).where(Visit.rater_id == rater_id))


def end_all_visits(session: Session) -> None:
    session.execute(delete(Visit))


def forget_expired_visits(session: Session) -> None:
    session.execute(delete(Visit).where(Visit.expires_at <= now()))


def attempts_since(session: Session, start: datetime) -> list[SignInAttempt]:
    """Older attempts no longer count, and are deleted."""
    session.execute(delete(SignInAttempt).where(SignInAttempt.created_at < start))
    return list(session.scalars(select(SignInAttempt)))


def forget_attempts(session: Session, name_hash: str) -> None:
    session.execute(delete(SignInAttempt).where(SignInAttempt.name_hash == name_hash))
