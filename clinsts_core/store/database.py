"""Connections and transactions, on SQLite and PostgreSQL alike."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from clinsts_core.config import DATABASE_VARIABLE
from clinsts_core.errors import ClinSTSError, InputError
from clinsts_core.store.failures import explain

__all__ = ["Database", "Session", "batches"]

SECONDS_TO_WAIT_FOR_LOCK = 120
# Any number would do, as long as every process uses the same one.
WRITE_LOCK_KEY = 0x434C5354

T = TypeVar("T")


def batches(values: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Lists that are short enough for SQL's IN."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


class Database:
    """Writers take turns, so whatever a write has checked still holds when it commits."""

    def __init__(self, file: Path, url: str | None = None) -> None:
        self.file = None if url else file
        self.engine = _postgresql(url) if url else _sqlite(file)
        self._writer = self.engine.execution_options(writing=True)
        self._reader = (
            self.engine.execution_options(isolation_level="REPEATABLE READ") if url else self.engine
        )

    def read(self) -> AbstractContextManager[Session]:
        """One consistent snapshot. It never waits for a writer, and saves nothing."""
        return self._transaction(self._reader, commit=False)

    def write(self) -> AbstractContextManager[Session]:
        """All or nothing, and on disk once the block ends. Keep it short, and never nest it."""
        return self._transaction(self._writer, commit=True)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, engine: Engine, commit: bool) -> Iterator[Session]:
        with self.explained(), Session(engine, expire_on_commit=False) as session:
            yield session
            if commit:
                session.commit()

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns the failures that an operator can mend into messages."""
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            if known := explain(error):
                raise known from None
            raise


def _engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        # Parameters are patient text, and would otherwise be quoted in errors.
        hide_parameters=True,
        json_serializer=partial(json.dumps, ensure_ascii=False, allow_nan=False),
        max_overflow=-1,
        **options,
    )


def _sqlite(file: Path) -> Engine:
    engine = _engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": SECONDS_TO_WAIT_FOR_LOCK, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        for pragma in ("foreign_keys=ON", "synchronous=FULL", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")
        # Sorts would otherwise spill patient text into the system's temporary folder.
        connection.execute("PRAGMA temp_store=MEMORY")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that later writes fails at once if another wrote meanwhile; IMMEDIATE waits.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if _is_writing(connection) else "BEGIN")

    return engine


def _postgresql(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError(
            f"{DATABASE_VARIABLE} is not a PostgreSQL address.",
            "Write it as postgresql://USER:PASSWORD@HOST/DATABASE, or unset it to use SQLite.",
        )
    try:
        engine = _engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            connect_args={"connect_timeout": 5},
        )
    except ImportError:
        raise ClinSTSError(
            "The PostgreSQL driver is not installed.",
            'In the ClinSTS folder, run: pip install ".[postgresql]"',
        ) from None

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        if _is_writing(connection):
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITE_LOCK_KEY})")

    return engine


def _is_writing(connection: Connection) -> bool:
    return bool(connection.get_execution_options().get("writing"))
