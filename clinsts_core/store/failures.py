"""Database failures in words that name the cause and the remedy."""

from __future__ import annotations

from clinsts_core.config import DATABASE_VARIABLE
from clinsts_core.errors import ClinSTSError

_FULL = ("The disk is full, so nothing was saved.", "Free some space and try again.")
_READ_ONLY = (
    "The workspace can't be written to, so nothing was saved.",
    "Give this user write access to its folder and files, or choose another with --workspace.",
)
_DAMAGED = ("The workspace's database is damaged.", "Bring back a backup with `clinsts restore`.")
_BUSY = ("Another program is holding the database.", "Let it finish, then try again.")
_DISK_FAULT = (
    "The disk failed to read or write the database, so nothing was saved.",
    "Check that the disk is connected and has free space, then try again.",
)
_UNREACHABLE = (
    "The PostgreSQL server can't be reached, or refused the connection.",
    f"Check that it is running and that {DATABASE_VARIABLE} is right, then try again.",
)
_UNTRUSTED = (
    "The PostgreSQL server's certificate can't be verified.",
    f"Add sslrootcert=FILE to {DATABASE_VARIABLE}, with the authority that signed it, and "
    "give the host as the certificate names it.",
)
_NO_RIGHTS = (
    "The PostgreSQL user may not make or use ClinSTS's tables.",
    "Give it a database of its own: CREATE DATABASE name OWNER user",
)

_SQLITE = {
    "FULL": _FULL,
    "READONLY": _READ_ONLY,
    "CANTOPEN": _READ_ONLY,
    "PERM": _READ_ONLY,
    "CORRUPT": _DAMAGED,
    "NOTADB": _DAMAGED,
    "BUSY": _BUSY,
    "IOERR": _DISK_FAULT,
}
_POSTGRESQL = {"53100": _FULL, "25006": _READ_ONLY, "42501": _NO_RIGHTS, "XX001": _DAMAGED}
_SIGNS_OF_DISTRUST = ("root certificate", "server certificate", "certificate verify failed")


class DamagedError(ClinSTSError):
    """The database's file can't be read as one."""


def explain(error: Exception) -> ClinSTSError | None:
    """None for a failure that is the program's own fault."""
    cause = getattr(error, "orig", error)
    if name := getattr(cause, "sqlite_errorname", None):
        words = _SQLITE.get(name.split("_")[1])
    elif type(cause).__module__.startswith("psycopg"):
        state = getattr(cause, "sqlstate", None) or ""
        lost = type(cause).__name__ in ("OperationalError", "ConnectionTimeout")
        words = _UNREACHABLE if lost or state.startswith(("08", "57P")) else _POSTGRESQL.get(state)
        # A connection that fails has no code, only the driver's words.
        if lost and not state and any(sign in str(cause) for sign in _SIGNS_OF_DISTRUST):
            words = _UNTRUSTED
    else:
        words = None
    if words is None:
        return None
    return DamagedError(*words) if words is _DAMAGED else ClinSTSError(*words)
