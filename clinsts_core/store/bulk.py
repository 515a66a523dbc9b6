"""Many rows at once. SQLAlchemy's work on each row would triple the time that others must wait."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from sqlalchemy import JSON, Column, ColumnDefault, Connection, func, select

from clinsts_core.store.database import Session
from clinsts_core.store.tables.base import Base, Record

# Each column's values, row by row.
Columns = Mapping[str, Sequence[Any]]
_LARGE_CACHE_KILOBYTES = 256 * 1024


def insert_rows(session: Session, record: type[Record], columns: Columns) -> list[int]:
    """The new ids, in order. Only one writer runs at a time, so they are the ids above the last."""
    count = len(next(iter(columns.values())))
    if not count:
        return []
    table = Base.metadata.tables[record.__tablename__]
    values = dict(columns)
    for column in table.columns:
        if column.name not in values and isinstance(default := column.default, ColumnDefault):
            values[column.name] = [
                default.arg(None) if default.is_callable else default.arg
            ] * count
    connection = session.connection()
    last = connection.scalar(select(func.max(record.id))) or 0
    names = ", ".join(f'"{name}"' for name in values)
    marks = ", ".join([_placeholder(connection)] * len(values))
    _run(connection, f"INSERT INTO {table.name} ({names}) VALUES ({marks})", record, values)
    return list(connection.scalars(select(record.id).where(record.id > last).order_by(record.id)))


def update_rows(session: Session, record: type[Record], ids: list[int], columns: Columns) -> None:
    if ids:
        connection = session.connection()
        mark = _placeholder(connection)
        settings = ", ".join(f'"{name}" = {mark}' for name in columns)
        statement = f"UPDATE {record.__tablename__} SET {settings} WHERE id = {mark}"
        _run(connection, statement, record, {**columns, "id": ids})


@contextmanager
def large_cache(session: Session) -> Iterator[None]:
    """With its default 2 MB, SQLite would write out and read back its indexes again and again."""
    connection = session.connection()
    if connection.dialect.name != "sqlite":
        yield
        return
    usual = connection.exec_driver_sql("PRAGMA cache_size").scalar()
    connection.exec_driver_sql(f"PRAGMA cache_size = -{_LARGE_CACHE_KILOBYTES}")
    try:
        yield
    finally:
        connection.exec_driver_sql(f"PRAGMA cache_size = {usual}")


def _placeholder(connection: Connection) -> str:
    return "?" if connection.dialect.paramstyle == "qmark" else "%s"


def _run(connection: Connection, statement: str, record: type[Record], columns: Columns) -> None:
    table = Base.metadata.tables[record.__tablename__]
    converted = (_for_driver(connection, table.c[name], columns[name]) for name in columns)
    connection.exec_driver_sql(statement, list(zip(*converted, strict=True)))


def _for_driver(
    connection: Connection, column: Column[Any], values: Sequence[Any]
) -> Iterable[Any]:
    dialect = connection.dialect
    convert = column.type.dialect_impl(dialect).bind_processor(dialect)
    if convert is None:
        return values
    if isinstance(column.type, JSON):
        empty = convert({})
        return (empty if value == {} else convert(value) for value in values)
    return map(cache(convert), values)
