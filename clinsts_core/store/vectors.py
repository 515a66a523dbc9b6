"""Vectors by key, in a SQLite file of the cache folder. Whatever goes wrong is only a miss."""

from __future__ import annotations

import sqlite3
import uuid
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

MOST_BYTES = 500_000_000
_FILES = "vectors-*.db"
_KEYS_AT_ONCE = 500
_SECONDS_TO_WAIT = 10
_SET_UP = """
PRAGMA page_size = 32768;
PRAGMA journal_mode = MEMORY;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, crc INTEGER, vector BLOB);
"""


class VectorCache:
    """Open it before reading the sentences.

    An erasure deletes the file, and its name is never used again. So work that was under way can't
    put an erased sentence's vector back.
    """

    def __init__(self, folder: Path) -> None:
        self._file = folder / _FILES.replace("*", uuid.uuid4().hex)
        with suppress(OSError, ValueError):
            if not any(folder.glob(_FILES)):
                self._file.touch(mode=0o600)
            # Two processes may each have made one.
            self._file, *others = sorted(folder.glob(_FILES))
            for other in others:
                other.unlink(missing_ok=True)

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = {}
        with self._forgiving(), closing(self._connect()) as database:
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[start : start + _KEYS_AT_ONCE]
                marks = ",".join("?" * len(some))
                query = f"SELECT key, vector, crc FROM vectors WHERE key IN ({marks})"
                for key, vector, crc in database.execute(query, some).fetchall():
                    if type(key) is type(vector) is bytes and zlib.crc32(key + vector) == crc:
                        found[key] = vector
        return found

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        """The oldest make room."""
        rows = ((key, zlib.crc32(key + vector), vector) for key, vector in vectors.items())
        with self._forgiving(), closing(self._connect()) as database:
            database.execute("BEGIN IMMEDIATE")
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            while _bytes_used(database) > MOST_BYTES and _drop_oldest(database):
                pass
            database.execute("COMMIT")

    def _connect(self) -> sqlite3.Connection:
        """It never makes the file, and none beside it: checksums stand in for a journal."""
        address = f"{self._file.absolute().as_uri()}?mode=rw"
        database = sqlite3.connect(address, _SECONDS_TO_WAIT, isolation_level=None, uri=True)
        try:
            database.executescript(_SET_UP)
        except BaseException:
            database.close()
            raise
        return database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """A damaged file, or one that fills the disk, goes. The next work starts a new one."""
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                with suppress(OSError):
                    self._file.unlink()


def forget_vectors(folder: Path) -> None:
    for file in folder.glob(_FILES):
        file.unlink(missing_ok=True)


def _bytes_used(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _drop_oldest(database: sqlite3.Connection) -> bool:
    oldest = "SELECT rowid FROM vectors ORDER BY rowid LIMIT 64"
    return database.execute(f"DELETE FROM vectors WHERE rowid IN ({oldest})").rowcount > 0
