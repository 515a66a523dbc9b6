"""Accounts and their roles."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from clinsts_core.errors import InputError, NotFoundError
from clinsts_core.store import accounts
from clinsts_core.store.database import Session
from clinsts_core.store.raters import find_or_add_rater
from clinsts_core.store.tables.people import Account, Rater
from clinsts_core.workflows.accounts import credentials
from clinsts_core.workflows.accounts.visits import check_password
from clinsts_core.workflows.context import Context, Role, requires


@dataclass(frozen=True)
class Person:
    """A rater without an account has no role and no date."""

    name: str
    simulated: bool
    role: Role | None = None
    disabled: bool = False
    created_at: datetime | None = None


@requires(Role.ADMIN)
def list_people(context: Context) -> list[Person]:
    with context.workspace.read() as session:
        return [_person(rater, account) for rater, account in accounts.everyone(session)]


@requires(Role.ADMIN)
def add_account(context: Context, name: str, password: str, role: Role | None = None) -> Person:
    """The first account is an admin's unless told otherwise, and later ones are raters'.

    A name that has rated before keeps its ratings.
    """
    password_hash = credentials.hash_new_password(password, name)
    with context.workspace.write() as session:
        rater = credentials.find_or_add_person(session, name)
        if accounts.account_of(session, rater.id) is not None:
            raise InputError(
                f"'{rater.name}' already has an account.",
                "Choose another name, or give that account a new password.",
            )
        if not accounts.any_account(session):
            # Whoever merely picked this name must not inherit the account.
            accounts.end_all_visits(session)
            role = role or Role.ADMIN
        account = Account(rater_id=rater.id, password_hash=password_hash, role=role or Role.RATER)
        session.add(account)
        context.audit(session, "add account", rater.name, role=account.role)
    return _person(rater, account)


@requires(Role.ADMIN)
def set_password(context: Context, name: str, password: str) -> Person:
    """Also signs the person out everywhere, and lifts a throttle on their name."""
    return _replace_password(context, name, credentials.hash_new_password(password, name))


@requires(Role.RATER)
def change_own_password(context: Context, current: str, new: str) -> Person:
    name = context.actor.name
    password_hash = credentials.hash_new_password(new, name)
    check_password(context.workspace, name, current, address="signed in")
    return _replace_password(context, name, password_hash)


@requires(Role.ADMIN)
def set_role(context: Context, name: str, role: Role) -> Person:
    with context.workspace.write() as session:
        rater, account = _get_account(session, name)
        if role is not Role.ADMIN:
            _refuse_if_last_admin(session, rater, account)
        account.role = role
        context.audit(session, "change role", rater.name, role=role)
    return _person(rater, account)


@requires(Role.ADMIN)
def set_disabled(context: Context, name: str, disabled: bool) -> Person:
    """A disabled account loses its open sessions, and keeps its ratings."""
    with context.workspace.write() as session:
        rater, account = _get_account(session, name)
        if disabled:
            _refuse_if_last_admin(session, rater, account)
            accounts.end_visits_of(session, rater.id)
        account.disabled = disabled
        context.audit(session, "disable account" if disabled else "enable account", rater.name)
    return _person(rater, account)


@requires(Role.RATER)
def set_language(context: Context, language: str) -> None:
    with context.workspace.write() as session:
        find_or_add_rater(session, context.actor.name).language = language


def _replace_password(context: Context, name: str, password_hash: str) -> Person:
    with context.workspace.write() as session:
        rater, account = _get_account(session, name)
        account.password_hash = password_hash
        accounts.end_visits_of(session, rater.id)
        accounts.forget_attempts(session, credentials.name_hash(name))
        context.audit(session, "change password", rater.name)
    return _person(rater, account)


def _get_account(session: Session, name: str) -> tuple[Rater, Account]:
    rater, account = credentials.find_person(session, name)
    if rater is None or account is None:
        raise NotFoundError(f"'{name}' has no account.", "See the names with: clinsts users list")
    return rater, account


def _refuse_if_last_admin(session: Session, rater: Rater, account: Account) -> None:
    is_admin = account.role == Role.ADMIN and not account.disabled
    if is_admin and accounts.count_enabled(session, Role.ADMIN) == 1:
        raise InputError(f"'{rater.name}' is the only admin.", "Make someone else an admin first.")


def _person(rater: Rater, account: Account | None) -> Person:
    if account is None:
        return Person(rater.name, rater.simulated)
    role = Role(account.role)
    return Person(rater.name, rater.simulated, role, account.disabled, account.created_at)
