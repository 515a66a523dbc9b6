"""Brings a database to the schema of this release."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text

from clinsts_core.errors import InputError
from clinsts_core.store.database import Database

if TYPE_CHECKING:
    from alembic.config import Config

MIGRATIONS = Path(__file__).parent / "migrations"


def known_revisions() -> list[str]:
    """Oldest first. Read from the file names, since importing Alembic would slow every command."""
    return sorted(file.name.split("_")[0] for file in (MIGRATIONS / "versions").glob("0*.py"))


def stored_revision(database: Database) -> str | None:
    with database.read() as session:
        if not inspect(session.connection()).has_table("alembic_version"):
            return None
        revision: str | None = session.scalar(text("SELECT version_num FROM alembic_version"))
        return revision


def refuse_if_newer(revision: str | None, what: str) -> None:
    if revision is not None and revision not in known_revisions():
        raise InputError(
            f"This {what} was written by a newer release of ClinSTS, and was left untouched.",
            "Upgrade ClinSTS to open it.",
        )


def is_current(database: Database) -> bool:
    revision = stored_revision(database)
    refuse_if_newer(revision, "workspace")
    return revision == known_revisions()[-1]


def migrate(database: Database, back_up: Callable[[str], None], target: str = "head") -> None:
    """Calls `back_up` with the stored revision before changing a database that has one."""
    from alembic import command

    if revision := stored_revision(database):
        back_up(revision)
    elif database.file is not None:
        with database.explained(), closing(sqlite3.connect(database.file)) as plain:
            plain.execute("PRAGMA journal_mode=WAL")
    with database.explained(), database.engine.connect() as connection:
        if database.file is not None:
            # SQLite alters a table by dropping it, which would cascade to the rows that it owns.
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
        connection.detach()
        with connection.execution_options(writing=True).begin():
            command.upgrade(alembic_config(connection), target)


def alembic_config(connection: Connection) -> Config:
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config
