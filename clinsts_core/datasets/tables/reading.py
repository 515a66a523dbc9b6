"""Finds a file's format, and the header and rows within it."""

from __future__ import annotations

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from clinsts_core.datasets import limits
from clinsts_core.datasets.numbers import is_number
from clinsts_core.datasets.tables import formulas
from clinsts_core.datasets.tables.delimited import read_delimited
from clinsts_core.datasets.tables.encoding import detect_encoding
from clinsts_core.datasets.tables.records import read_json, read_parquet
from clinsts_core.datasets.tables.source import (
    SAMPLE_ROWS,
    Grid,
    HeaderTest,
    InputFile,
    ReadOptions,
    Row,
    filled,
    is_blank,
)
from clinsts_core.datasets.tables.workbook import is_workbook, read_workbook
from clinsts_core.errors import InputError

READABLE_EXTENSIONS = ("csv", "tsv", "txt", "xls", "xlsx", "ods", "json", "jsonl", "parquet")
_OTHER_KINDS = {
    b"%PDF": "a PDF",
    b"\x1f\x8b": "a compressed file",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"SQLite format": "a database",
}
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_MARKUP_START = re.compile(r"\s*<(?:\?xml|!doctype|html|table)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.。．!?！？]\s*$")
_MOST_TITLE_ROWS = 30
_LONGEST_HEADING = 30
_NEARLY_ALL = 0.95
# Benchmark files carry notes in extra cells. In a narrow file, an extra cell is a stray tab.
_LEAST_RAGGED_COLUMNS = 5


@dataclass(frozen=True)
class Table:
    """Rows of text under a header. A file without one gets column_1, column_2 and so on."""

    name: str
    header: list[str]
    has_header: bool
    # By its shape alone: neither the user nor a known name said so.
    header_is_guessed: bool
    row_count: int
    warnings: tuple[str, ...]
    grid: Grid
    first_number: int

    def rows(self) -> Iterator[Row]:
        """Each row that is not blank, in order, as wide as the header. Check its `problem`.

        Text files and Parquet are streamed, and are read again on each call.
        """
        width = len(self.header)
        shielded = self.grid.delimiter is not None and formulas.is_shielded(self.header)
        for row in self.grid.rows():
            if row.number < self.first_number:
                continue
            cells = row.cells
            if self.has_header and _repeats(cells, self.header):
                continue
            if shielded:
                cells = [formulas.unshield(cell) for cell in cells]
            problem = row.problem
            if len(cells) > width and (not is_blank(cells[width:]) or self._has_slipped(cells)):
                problem = (
                    f"It has {max(_extent(cells), width + 1)} cells, and the table has {width} "
                    "columns. Put quotation marks around any text that holds the delimiter."
                )
            yield Row(row.number, cells[:width] + [""] * (width - len(cells)), problem)

    def _has_slipped(self, cells: list[str]) -> bool:
        """Whether an unquoted comma pushed text into a last column that was empty."""
        used = cells[: len(self.header)]
        if self.grid.delimiter not in (",", ";") or not used[-1].strip():
            return False
        return any(cell.startswith(" ") and not is_number(cell) for cell in used[1:])


def read_table(
    source: InputFile | Path,
    options: ReadOptions | None = None,
    *,
    is_header: HeaderTest = lambda cells: False,
    most_rows: int | None = None,
) -> Table:
    """Opens any supported file, whatever its extension says.

    `is_header` tells whether a row holds the column names that the caller expects. It settles
    the delimiter, the sheet and where a title ends; without it they are judged by shape alone.
    """
    file = source if isinstance(source, InputFile) else InputFile.at(source)
    options = options or ReadOptions()
    grid = _grid(file, options, is_header)
    sample = list(islice(grid.rows(), SAMPLE_ROWS))
    if not sample and not grid.names:
        raise InputError(f"{file.name} is empty.", "Choose a file that holds a table.")
    start, has_header = (0, False) if grid.names else _start(sample, options.header, is_header)
    warnings = list(grid.warnings)
    if start:
        warnings.append(f"What stands above row {sample[start].number} was taken as a title.")
    names = grid.names or (sample[start].cells if has_header else [])
    first_number = 0 if grid.names else sample[start].number + has_header
    extents: Counter[int] = Counter()
    for count, row in enumerate((r for r in grid.rows() if r.number >= first_number), start=1):
        limits.check_rows(file.name, count, most_rows)
        if not (names and _repeats(row.cells, names)):
            extents[_extent(row.cells) if names else len(row.cells)] += 1
    width = _width(grid, names, extents)
    limits.check_columns(file.name, width)
    return Table(
        name=file.name,
        header=_unique_names(names, width),
        has_header=bool(names),
        header_is_guessed=has_header and options.header is None and not is_header(names),
        row_count=extents.total(),
        warnings=tuple(warnings),
        grid=grid,
        first_number=first_number,
    )


def _grid(file: InputFile, options: ReadOptions, is_header: HeaderTest) -> Grid:
    start = file.start(4096)
    if is_workbook(file):
        return read_workbook(file, options.sheet, is_header)
    if options.sheet is not None:
        raise InputError(f"{file.name} is not a workbook.", "Leave out --sheet.")
    if start.startswith(b"PAR1"):
        return read_parquet(file)
    for magic, kind in _OTHER_KINDS.items():
        if start.startswith(magic):
            raise _not_a_table(file, kind)
    encoding = detect_encoding(file, options.encoding)
    text = start.decode(encoding, "ignore").lstrip("\ufeff")
    if "\0\0" in text:
        raise _not_a_table(file, "binary data")
    if _MARKUP_START.match(text):
        raise _not_a_table(file, "a web page or XML")
    if file.extension in ("json", "jsonl", "ndjson") or _JSON_START.match(text):
        return read_json(file, encoding)
    return read_delimited(file, encoding, options, is_header)


def _not_a_table(file: InputFile, kind: str) -> InputError:
    return InputError(
        f"{file.name} is {kind}, not a table.",
        f"Save the table as one of: {', '.join(READABLE_EXTENSIONS)}.",
    )


def _start(sample: list[Row], header: bool | None, is_header: HeaderTest) -> tuple[int, bool]:
    """Which row of the sample the table starts at, and whether that row is a header."""
    if header is False:
        return 0, False
    for index, row in enumerate(sample[:_MOST_TITLE_ROWS]):
        if is_header(row.cells):
            return index, True
    widths = [filled(row.cells) for row in sample]
    start = 0
    if statistics.median_high(widths) > 1:
        start = next(index for index, width in enumerate(widths) if width > 1)
    start = _below_title(sample, widths, start)
    body = [row.cells for row in sample[start + 1 :]]
    return start, bool(header) or _looks_like_header(sample[start].cells, body)


def _below_title(sample: list[Row], widths: list[int], start: int) -> int:
    """A title of several cells is narrower than the table, and an empty row sets it apart."""
    gaps = [i for i in range(1, len(sample)) if sample[i].number > sample[i - 1].number + 1]
    below = max((i for i in gaps if i <= _MOST_TITLE_ROWS), default=0)
    if not start < below < len(sample) - 1 or max(widths[:below]) >= min(widths[below:]):
        return start
    texts = (cell for row in sample[:below] for cell in row.cells)
    return start if any(map(_SENTENCE_END.search, texts)) else below


def _looks_like_header(cells: list[str], body: list[list[str]]) -> bool:
    """Names, with numbers, whole sentences or much longer text below them."""
    names = [cell.strip() for cell in cells]
    if any(is_number(name) or _SENTENCE_END.search(name) for name in names):
        return False
    stops = [sum(bool(_SENTENCE_END.search(cell)) for cell in row) for row in body]
    if len(body) > 1 and sum(count > 1 for count in stops) >= _NEARLY_ALL * len(body):
        return True
    if any(len(name) > _LONGEST_HEADING for name in names):
        return False
    for column, name in enumerate(names):
        below = [row[column] for row in body if column < len(row) and row[column].strip()]
        if name and below:
            if sum(map(is_number, below)) > len(below) / 2:
                return True
            if statistics.median(map(len, below)) > max(3 * len(name), 12):
                return True
    return False


def _extent(cells: Sequence[str]) -> int:
    """The position of the last cell that holds something."""
    extent = len(cells)
    while extent and not cells[extent - 1].strip():
        extent -= 1
    return extent


def _repeats(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Files that were joined together repeat their header."""
    return (
        len(cells) == len(header) > 1
        and cells[-1].strip() == header[-1].strip()
        and all(cell.strip() == name.strip() for cell, name in zip(cells, header, strict=True))
    )


def _width(grid: Grid, names: list[str], extents: Counter[int]) -> int:
    widest = max(extents, default=0)
    if grid.delimiter is None:
        # A cell of a workbook or of JSON cannot have slipped into the next column.
        return max(_extent(names), widest)
    if names:
        return max(_extent(names), min(len(names), widest))
    usual = max(extents, key=lambda extent: (extents[extent], -extent))
    return widest if grid.delimiter == "\t" and usual >= _LEAST_RAGGED_COLUMNS else usual


def _unique_names(names: Sequence[str], width: int) -> list[str]:
    header: dict[str, None] = {}
    for position in range(1, width + 1):
        name = formulas.unshield(names[position - 1].strip()) if position <= len(names) else ""
        name = name or f"column_{position}"
        while name in header:
            name = f"{name}_{position}"
        header[name] = None
    return list(header)
