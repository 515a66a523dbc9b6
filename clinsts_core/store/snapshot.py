"""A consistent copy of a database as one SQLite file, and the way back."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import MetaData, func, insert, select

from clinsts_core.store import schema
from clinsts_core.store.database import Database


def write_snapshot(database: Database, file: Path) -> None:
    """Safe while others write. The file appears whole or not at all."""
    unfinished = file.with_name(f"{file.name}.unfinished")
    unfinished.unlink(missing_ok=True)
    unfinished.touch(mode=0o600)
    try:
        if database.file is None:
            with closing(Database(unfinished)) as copy:
                schema.migrate(copy, lambda _: None, schema.stored_revision(database) or "head")
                copy_rows(database, copy)
        else:
            with database.explained(), closing(sqlite3.connect(database.file)) as source:
                source.execute("VACUUM INTO ?", (str(unfinished),))
        with database.explained(), closing(sqlite3.connect(unfinished)) as finished:
            finished.execute("PRAGMA journal_mode=WAL")
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)


def copy_rows(source: Database, target: Database) -> None:
    """Replaces the target's rows in one transaction. Both must be at the same revision."""
    with source.read() as reading, target.write() as writing:
        old, new = MetaData(), MetaData()
        old.reflect(reading.connection())
        new.reflect(writing.connection())
        for table in reversed(new.sorted_tables):
            writing.execute(table.delete())
        for table in new.sorted_tables:
            origin = old.tables[table.name]
            query = select(origin).order_by(*origin.primary_key).execution_options(yield_per=5000)
            for rows in reading.execute(query).mappings().partitions():
                writing.execute(insert(table), [dict(row) for row in rows])
            if target.file is None and (serial := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, serial.name)
                writing.execute(select(func.setval(sequence, func.max(serial))))
