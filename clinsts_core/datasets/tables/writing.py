"""Writes rows as CSV, TSV, JSON Lines, xlsx or Parquet, without holding them all in memory."""

from __future__ import annotations

import csv
import io
import json
import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from clinsts_core.datasets.tables.formulas import shield
from clinsts_core.datasets.tables.source import cell_text
from clinsts_core.errors import InputError

Cell = str | bool | int | float | None
Rows = Iterable[Sequence[Cell]]
TABLE_FORMATS = ("csv", "tsv", "jsonl", "xlsx", "parquet")
_PARQUET_GROUP_ROWS = 20_000
_USE_ANOTHER_FORMAT = "Write CSV, JSON Lines or Parquet instead."


def format_of(path: Path) -> str:
    """The format that the file's extension asks for."""
    extension = path.suffix.lower().removeprefix(".")
    extension = {"txt": "tsv", "ndjson": "jsonl"}.get(extension, extension)
    if extension not in TABLE_FORMATS:
        raise InputError(
            f"The name {path.name} does not end in a format that can be written.",
            f"End it in one of: {', '.join(f'.{name}' for name in TABLE_FORMATS)}.",
        )
    return extension


def write_table(
    path: Path, header: Sequence[str], rows: Rows, *, numbers: Collection[str] = ()
) -> None:
    """Writes the whole file or nothing, in the format of its extension.

    `numbers` names the numeric columns whose first rows may all be empty: Parquet must know
    each column's type before it has seen every row.
    """
    file_format = format_of(path)
    with replacing(path) as stream:
        write_rows(stream, file_format, header, rows, folder=path.parent, numbers=numbers)


def write_rows(
    stream: BinaryIO,
    file_format: str,
    header: Sequence[str],
    rows: Rows,
    *,
    folder: Path,
    numbers: Collection[str] = (),
) -> None:
    """`folder` is the file's own, where a workbook's rows wait until it is complete."""
    match file_format:
        case "csv" | "tsv":
            _write_delimited(stream, header, rows, "," if file_format == "csv" else "\t")
        case "jsonl":
            _write_json_lines(stream, header, rows)
        case "xlsx":
            _write_workbook(stream, header, rows, folder)
        case "parquet":
            _write_parquet(stream, header, rows, numbers)
        case _:
            raise InputError(
                f"'{file_format}' is not a format.", f"Use one of: {', '.join(TABLE_FORMATS)}."
            )


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream that becomes the file at `path`, readable by its owner only, if all goes well."""
    unfinished: Path | None = None
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder.", "Name a file to write.")
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=".clinsts-", suffix=".part")
        unfinished = Path(name)
        with os.fdopen(handle, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        unfinished.replace(path)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}.",
            "Check that its folder exists, has room and may be written to, "
            "and that no other program has the file open.",
        ) from error
    finally:
        if unfinished is not None:
            unfinished.unlink(missing_ok=True)


def _write_delimited(stream: BinaryIO, header: Sequence[str], rows: Rows, delimiter: str) -> None:
    # Without the byte-order mark, Excel reads the file in the computer's legacy encoding.
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace", newline="")
    try:
        writer = csv.writer(text, delimiter=delimiter)
        writer.writerow(map(shield, header))
        for row in rows:
            writer.writerow([shield(c) if isinstance(c, str) else cell_text(c) for c in row])
    finally:
        text.detach()


def _write_json_lines(stream: BinaryIO, header: Sequence[str], rows: Rows) -> None:
    # Some readers take these three for line ends.
    escapes = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    for row in rows:
        cells = (None if cell != cell else cell for cell in row)  # JSON has no NaN.
        line = json.dumps(dict(zip(header, cells, strict=True)), ensure_ascii=False)
        if any(chr(code) in line for code in escapes):
            line = line.translate(escapes)
        stream.write(line.encode("utf-8", "replace") + b"\n")


def _write_workbook(stream: BinaryIO, header: Sequence[str], rows: Rows, folder: Path) -> None:
    import xlsxwriter

    # The system's temporary folder may be on a disk that is not meant for patient text.
    with tempfile.TemporaryDirectory(dir=folder, prefix=".clinsts-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        with xlsxwriter.Workbook(stream, options) as book:
            sheet = book.add_worksheet()
            as_text = book.add_format({"num_format": "@"})
            bold = book.add_format({"bold": True})
            sheet.freeze_panes(1, 0)
            for column, name in enumerate(header):
                sheet.set_column(column, column, 60 if name.startswith("sentence") else 14)
                sheet.write_string(0, column, name, bold)
            for index, row in enumerate(rows, start=1):
                for column, cell in enumerate(row):
                    if not cell_text(cell):
                        continue
                    if isinstance(cell, bool):
                        failed = sheet.write_boolean(index, column, cell)
                    elif not isinstance(cell, str):
                        failed = sheet.write_number(index, column, cell)
                    elif cell.startswith("<r>") and cell.endswith("</r>"):
                        # The library would write such a string out as markup.
                        failed = sheet.write_rich_string(index, column, "<", "r", cell[2:], as_text)
                    else:
                        failed = sheet.write_string(index, column, cell, as_text)
                    if failed:
                        raise InputError(
                            f"Row {index + 1:,} does not fit in a workbook, which holds "
                            "1,048,576 rows and 32,767 characters a cell.",
                            _USE_ANOTHER_FORMAT,
                        )


def _write_parquet(
    stream: BinaryIO, header: Sequence[str], rows: Rows, numbers: Collection[str]
) -> None:
    import pyarrow
    import pyarrow.parquet

    def type_of(column: int) -> str:
        types = {type(row[column]) for row in group if row[column] is not None}
        if types == {bool}:
            return "bool"
        if types == {int} and header[column] not in numbers:
            return "int64"
        is_numeric = types and not any(issubclass(kind, str) for kind in types)
        return "float64" if is_numeric or header[column] in numbers else "string"

    remaining = iter(rows)
    group = list(islice(remaining, _PARQUET_GROUP_ROWS))
    schema = pyarrow.schema([(name, type_of(column)) for column, name in enumerate(header)])
    with pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        while group:
            columns = [list(column) for column in zip(*group, strict=True)]
            writer.write_table(pyarrow.table(columns, schema=schema))
            group = list(islice(remaining, _PARQUET_GROUP_ROWS))
