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
_POSTGRESQL = {"53100": _FULL, "25006": _READ_ONLY, "XX001": _DAMAGED}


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
    else:
        words = None
    if words is None:
        return None
    return DamagedError(*words) if words is _DAMAGED else ClinSTSError(*words)
