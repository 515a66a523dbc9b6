"""How names are matched, and how passwords are judged, hashed and checked."""

from __future__ import annotations

import hashlib
import secrets
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from clinsts_core.errors import InputError
from clinsts_core.store import accounts
from clinsts_core.store.database import Session
from clinsts_core.store.raters import find_or_add_rater
from clinsts_core.store.tables.people import Account, Rater
from clinsts_core.workflows.context import COMMAND_LINE, checked_name

SHORTEST_PASSWORD = 10
LONGEST_PASSWORD = 256
_FEWEST_DIFFERENT_CHARACTERS = 4

_hasher = PasswordHasher()


class WeakPasswordError(InputError):
    """A password that would be guessed."""


def hash_new_password(password: str, name: str) -> str:
    if (
        not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD
        or len(set(password)) < _FEWEST_DIFFERENT_CHARACTERS
        or _folded(password) == _folded(name)
    ):
        raise WeakPasswordError(
            "That password is too short, too long or too easy to guess.",
            f"Use {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} varied characters, and not the name.",
        )
    return _hasher.hash(_as_typed_anywhere(password))


def password_matches(password: str, password_hash: str | None) -> bool:
    """Takes as long without a hash, so that the time does not tell which names have accounts."""
    try:
        return _hasher.verify(password_hash or _decoy_hash(), _as_typed_anywhere(password))
    except (VerificationError, InvalidHashError):
        return False


def find_person(session: Session, name: str) -> tuple[Rater | None, Account | None]:
    """Ignores case and character width, so that a slip does not split one person's ratings."""
    wanted = _folded(name)
    matches = [row for row in accounts.everyone(session) if _folded(row[0].name) == wanted]
    matches.sort(key=lambda row: (row[1] is None, row[0].name != name.strip()))
    return matches[0] if matches else (None, None)


def find_or_add_person(session: Session, name: str) -> Rater:
    name = checked_name(name, "person")
    rater = find_person(session, name)[0] or find_or_add_rater(session, name)
    if rater.simulated or _folded(name) == COMMAND_LINE.name:
        raise InputError(f"The name '{name}' is reserved.", "Choose another name.")
    return rater


def name_hash(name: str) -> str:
    return digest(_folded(name))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _as_typed_anywhere(password: str) -> bytes:
    # A Japanese keyboard may send the same letters in their full-width forms.
    return unicodedata.normalize("NFKC", password).encode("utf-8", "surrogatepass")


@cache
def _decoy_hash() -> str:
    return _hasher.hash(secrets.token_hex())
