"""What every reader takes and gives: a file, the user's choices, and rows of text."""

from __future__ import annotations

import datetime
import io
import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from clinsts_core.datasets import limits
from clinsts_core.errors import InputError

HeaderTest = Callable[[Sequence[str]], bool]
# The layout of a file (delimiter, title, header) is judged on this many rows.
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or an upload that stays in memory so that no copy is left behind."""

    name: str
    content: Path | bytes = field(repr=False)

    @classmethod
    def at(cls, path: Path) -> InputFile:
        try:
            if path.is_dir():
                raise InputError(f"{path} is a folder.", "Name a file inside it.")
            if path.exists() and not path.is_file():
                # A pipe can be read only once, and readers make several passes.
                with path.open("rb") as pipe:
                    return cls(path.name, pipe.read(limits.MOST_FILE_BYTES + 1))
        except OSError as error:
            raise _unreadable(path, error) from error
        return cls(path.name, path)

    @property
    def extension(self) -> str:
        return Path(self.name).suffix.lower().removeprefix(".")

    def open(self) -> BinaryIO:
        if isinstance(self.content, bytes):
            limits.check_size(self.name, len(self.content))
            return io.BytesIO(self.content)
        try:
            limits.check_size(self.name, self.content.stat().st_size)
            return self.content.open("rb")
        except OSError as error:
            raise _unreadable(self.content, error) from error

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)


def _unreadable(path: Path, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"The file {path} does not exist.", "Check its name and folder.")
    return InputError(
        f"{path} cannot be read: {error.strerror}.",
        "Check that you may read it and that no other program has it open.",
    )


@dataclass(frozen=True)
class ReadOptions:
    """The user's corrections. Whatever is None is judged from the file."""

    encoding: str | None = None
    sheet: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    quotes: bool | None = None


class Row(NamedTuple):
    """`number` is the row's number as a spreadsheet shows it: from 1, header and blanks counted."""

    number: int
    cells: list[str]
    problem: str | None = None


@dataclass(frozen=True)
class Grid:
    """The rows of a file that are not blank, before any is taken as the header."""

    format: str
    rows: Callable[[], Iterator[Row]]
    # Set by formats that name their columns apart from their rows.
    names: list[str] | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    warnings: tuple[str, ...] = ()


def cell_text(value: object) -> str:
    """A typed cell as a person would have typed it: 7.0 is "7", and a missing value is ""."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer() and abs(value) < 1e16:
            return str(int(value))
        case datetime.datetime() if value.time() == datetime.time() and value.tzinfo is None:
            return value.date().isoformat()
        case datetime.date() | datetime.time():
            return value.isoformat()
        case bytes():
            return value.decode("utf-8", "surrogateescape")
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=cell_text)
    return str(value)


def filled(cells: Sequence[str]) -> int:
    """How many cells hold something."""
    return sum(1 for cell in cells if cell.strip())


def extent(cells: Sequence[str]) -> int:
    """The position of the last cell that holds something."""
    position = len(cells)
    while position and not cells[position - 1].strip():
        position -= 1
    return position


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()
