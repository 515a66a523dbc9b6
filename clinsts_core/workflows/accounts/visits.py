"""Signing in and out. Nobody is acting yet, so these take a workspace and no context."""

from __future__ import annotations

import secrets
from dataclasses import dataclass
from datetime import timedelta

from clinsts_core.addresses import is_loopback
from clinsts_core.errors import ForbiddenError, InputError
from clinsts_core.store import accounts, audit
from clinsts_core.store.database import Session
from clinsts_core.store.rating.studies import raters_of_open_studies
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.people import Account, Rater, SignInAttempt, Visit
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.accounts import credentials
from clinsts_core.workflows.context import Actor, Role

SIGNED_IN_FOR = timedelta(hours=12)
THROTTLE_MINUTES = 15
ATTEMPTS_PER_NAME = 5
# A ward's computers can share one address.
ATTEMPTS_PER_ADDRESS = 50


class WrongPasswordError(InputError):
    """Says nothing about which of the name and the password was wrong."""


class ThrottledError(InputError):
    """Too many recent attempts have failed."""


@dataclass(frozen=True)
class Visitor:
    actor: Actor
    has_account: bool
    language: str | None


def accounts_exist(workspace: Workspace) -> bool:
    with workspace.read() as session:
        return accounts.any_account(session)


def check_may_listen(workspace: Workspace, host: str) -> None:
    with workspace.read() as session:
        if is_loopback(host) or accounts.count_enabled(session, Role.ADMIN):
            return
    raise InputError(
        f"Other computers could reach ClinSTS on {host or 'every address'}, and it has no admin.",
        "Make one first: clinsts users add NAME --role admin",
    )


def names_to_pick(workspace: Workspace) -> list[str]:
    """Those who are rating in an open study, then the others who have picked a name before."""
    with workspace.read() as session:
        if accounts.any_account(session):
            return []
        returning = [rater.name for rater, _ in accounts.everyone(session) if rater.language]
        return list(dict.fromkeys([*raters_of_open_studies(session), *returning]))


def pick_name(workspace: Workspace, name: str, language: str) -> str:
    """Starts a visit without a password, while there are no accounts. Returns its token."""
    with workspace.write() as session:
        if accounts.any_account(session):
            raise ForbiddenError("This workspace has accounts.", "Sign in with your password.")
        return _start_visit(session, credentials.find_or_add_person(session, name), language)


def sign_in(workspace: Workspace, name: str, password: str, address: str, language: str) -> str:
    """Returns the token of the new visit."""
    checked = check_password(workspace, name, password, address)
    with workspace.write() as session:
        rater, account = credentials.find_person(session, name)
        # The account may have changed while the slow hash was being checked.
        if not rater or not account or account.disabled or account.password_hash != checked:
            raise _wrong_password()
        return _start_visit(session, rater, language, address=address)


def check_password(workspace: Workspace, name: str, password: str, address: str) -> str:
    """Returns the hash that the password matched."""
    with workspace.write() as session:
        # Counted before the check, so that attempts made at the same moment count too.
        _count_attempt(session, name, address)
        rater, account = credentials.find_person(session, name)
    password_hash = account.password_hash if account and not account.disabled else None
    matches = credentials.password_matches(password, password_hash)
    with workspace.write() as session:
        if matches and password_hash:
            accounts.forget_attempts(session, credentials.name_hash(name))
            return password_hash
        subject = rater.name if rater and account else "(unknown name)"
        audit.record(session, subject, "failed sign-in", subject, address=address)
    raise _wrong_password()


def find_visitor(workspace: Workspace, token: str | None) -> Visitor | None:
    if not token:
        return None
    with workspace.read() as session:
        found = accounts.find_visitor(session, credentials.digest(token))
        role = None if found is None else _role_of(session, found[1])
    if found is None or role is None:
        return None
    rater, account = found
    return Visitor(Actor(rater.name, role), account is not None, rater.language)


def sign_out(workspace: Workspace, token: str) -> None:
    with workspace.write() as session:
        if found := accounts.find_visitor(session, credentials.digest(token)):
            audit.record(session, found[0].name, "sign-out", found[0].name)
            accounts.end_visit(session, credentials.digest(token))


def _role_of(session: Session, account: Account | None) -> Role | None:
    if account is None:
        return None if accounts.any_account(session) else Role.ADMIN
    return None if account.disabled else Role(account.role)


def _start_visit(session: Session, rater: Rater, language: str, **details: object) -> str:
    accounts.forget_expired_visits(session)
    token = secrets.token_urlsafe(32)
    expiry = now() + SIGNED_IN_FOR
    session.add(Visit(token_hash=credentials.digest(token), rater_id=rater.id, expires_at=expiry))
    rater.language = rater.language or language
    audit.record(session, rater.name, "sign-in", rater.name, **details)
    return token


def _count_attempt(session: Session, name: str, address: str) -> None:
    name_hash = credentials.name_hash(name)
    recent = accounts.attempts_since(session, now() - timedelta(minutes=THROTTLE_MINUTES))
    if (
        sum(attempt.name_hash == name_hash for attempt in recent) >= ATTEMPTS_PER_NAME
        or sum(attempt.address == address for attempt in recent) >= ATTEMPTS_PER_ADDRESS
    ):
        raise ThrottledError(
            "Too many attempts have failed.", f"Try again in {THROTTLE_MINUTES} minutes."
        )
    session.add(SignInAttempt(name_hash=name_hash, address=address))


def _wrong_password() -> WrongPasswordError:
    return WrongPasswordError("The name or the password is wrong.", "Type them again.")
