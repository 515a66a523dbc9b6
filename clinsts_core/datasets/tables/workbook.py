"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from clinsts_core.datasets import limits
from clinsts_core.datasets.tables.source import (
    SAMPLE_ROWS,
    Grid,
    HeaderTest,
    InputFile,
    Row,
    cell_text,
    filled,
    is_blank,
)
from clinsts_core.errors import InputError

_CELL_WITH_CONTENT = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,10})"[^>/]*>')
_CELL_WITH_ERROR = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3}\d{1,10})"[^>]{0,80} t="e"')
_SAVE_AGAIN = "Open it in a spreadsheet and save it again as xlsx or CSV."
_UNZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)


def read_workbook(file: InputFile, sheet: str | None, is_header: HeaderTest) -> Grid:
    is_zip = file.start(2) == b"PK"
    warnings = _survey(file) if is_zip else ()
    with _opened(file) as book:
        if sheet is None:
            chosen, choice = _sheet_with_data(file, book, is_header)
            warnings += choice
        else:
            chosen = book.get_sheet_by_name(_named_sheet(file, book.sheet_names, sheet))
    rows = partial(_rows, chosen)
    return Grid("xlsx" if is_zip else "xls", rows, sheet=chosen.name, warnings=warnings)


def is_workbook(file: InputFile) -> bool:
    return file.start(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheet_names(file: InputFile) -> list[str]:
    """Empty for a file that is no workbook."""
    if not is_workbook(file):
        return []
    with _unzipped(file) if file.start(2) == b"PK" else nullcontext(), _opened(file) as book:
        return book.sheet_names


@contextmanager
def _opened(file: InputFile) -> Iterator[CalamineWorkbook]:
    try:
        with file.open() as stream:
            yield CalamineWorkbook.from_filelike(stream)
    except PasswordError as error:
        raise InputError(
            f"{file.name} is protected by a password.", "Save a copy without the password."
        ) from error
    except CalamineError as error:
        raise _damaged(file) from error
    except BaseException as error:
        # The reader is written in Rust, whose panics are no Exception and cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise _damaged(file) from error


def _damaged(file: InputFile) -> InputError:
    return InputError(f"{file.name} is damaged, or is not a workbook.", _SAVE_AGAIN)


@contextmanager
def _unzipped(file: InputFile) -> Iterator[zipfile.ZipFile]:
    try:
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
            limits.check_unpacked_size(file.name, unpacked)
            yield archive
    except _UNZIP_ERRORS as error:
        raise _damaged(file) from error


def _survey(file: InputFile) -> tuple[str, ...]:
    """Looks through the XML for what the reader would not survive, or would not mention."""
    errors: dict[tuple[str, bytes], None] = {}
    with _unzipped(file) as archive:
        for part in archive.infolist():
            columns: set[bytes] = set()
            last_row = 0
            for block in _overlapping_blocks(archive, part):
                if cells := _CELL_WITH_CONTENT.findall(block):
                    letters, rows = zip(*cells, strict=True)
                    columns.update(letters)
                    last_row = max(last_row, *map(int, rows))
                errors |= {(part.filename, cell): None for cell in _CELL_WITH_ERROR.findall(block)}
            _check_extent(file, last_row, max(map(_column_number, columns), default=0))
    if not errors:
        return ()
    return (
        f"Cells of the workbook that show an error such as #DIV/0! count as empty "
        f"({len(errors):,} in all, the first at {next(iter(errors))[1].decode()}).",
    )


def _overlapping_blocks(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    with archive.open(part) as xml:
        rest = b""
        while block := xml.read(limits.MEGABYTE):
            yield rest + block
            rest = block[-200:]


def _check_extent(file: InputFile, rows: int, columns: int) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could use up all memory."""
    if rows * columns > limits.MOST_SHEET_CELLS:
        raise InputError(
            f"A sheet of {file.name} spans {rows:,} rows and {columns:,} columns; "
            f"the limit is {limits.MOST_SHEET_CELLS:,} cells.",
            "Delete any stray cells far from the table, or copy the table to a new workbook.",
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _named_sheet(file: InputFile, names: list[str], wanted: str) -> str:
    for name in sorted(names, key=lambda name: name != wanted):
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(
        f"{file.name} has no sheet '{wanted}'.", f"Give --sheet one of: {', '.join(names)}."
    )


def _sheet_with_data(
    file: InputFile, book: CalamineWorkbook, is_header: HeaderTest
) -> tuple[CalamineSheet, tuple[str, ...]]:
    """The one sheet with a known header, else the one that holds a table."""
    sheets = [
        book.get_sheet_by_name(about.name)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    starts = [(sheet, [row.cells for row in islice(_rows(sheet), SAMPLE_ROWS)]) for sheet in sheets]
    used = [sheet for sheet, rows in starts if rows]
    candidates = (
        [sheet for sheet, rows in starts if len(rows) > 1 and any(map(is_header, rows))]
        or [sheet for sheet, rows in starts if any(filled(cells) > 1 for cells in rows)]
        or used
    )
    if not candidates:
        raise InputError(f"{file.name} is empty.", "Choose a file that holds a table.")
    if len(candidates) > 1:
        names = ", ".join(sheet.name for sheet in candidates)
        raise InputError(
            f"Several sheets of {file.name} hold a table: {names}.", "Choose one with --sheet."
        )
    chosen = candidates[0]
    warning = f"Only the sheet '{chosen.name}' was read; --sheet chooses another."
    return chosen, (warning,) if len(used) > 1 else ()


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is None:
        return
    # Rows are given from the sheet's first, but cells only from the first column in use.
    margin = [""] * sheet.start[1]
    merged_until = {
        (top, left): bottom
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ()
        if bottom > top
    }
    carried: dict[int, tuple[str, int]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        cells = margin + [cell_text(value) for value in values]
        if is_blank(cells):
            continue
        if merged_until:
            # A cell merged downwards belongs to each of its rows.
            for column, text in enumerate(cells):
                if (index, column) in merged_until:
                    carried[column] = text, merged_until[index, column]
                elif column in carried and index <= carried[column][1]:
                    cells[column] = carried[column][0]
        yield Row(index + 1, cells)
