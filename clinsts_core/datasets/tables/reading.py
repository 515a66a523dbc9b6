"""Finds a file's format, and gives its rows under a header."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from clinsts_core.datasets import limits
from clinsts_core.datasets.numbers import is_number
from clinsts_core.datasets.tables import formulas
from clinsts_core.datasets.tables.delimited import read_delimited
from clinsts_core.datasets.tables.encoding import detect_encoding
from clinsts_core.datasets.tables.layout import Layout, find_layout, has_row_names
from clinsts_core.datasets.tables.records import read_json, read_parquet
from clinsts_core.datasets.tables.source import (
    SAMPLE_ROWS,
    Grid,
    HeaderTest,
    InputFile,
    ReadOptions,
    Row,
    extent,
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
# Benchmark files carry notes in extra cells. In a narrow file, an extra cell is a stray tab.
_LEAST_RAGGED_COLUMNS = 5


class _Shape(NamedTuple):
    cells: int
    extent: int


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
    # The header as it stands in the file.
    written_header: list[str]
    # How many cells the shortest row has, and how far the rows of that length or the header's
    # are filled. A row beyond either has a delimiter that the others lack.
    fewest_cells: int
    regular_extent: int

    def rows(self) -> Iterator[Row]:
        """Each row that is not blank, in order, as wide as the header. Check its `problem`.

        Text files and Parquet are streamed, and are read again on each call.
        """
        width = len(self.header)
        shielded = self.grid.delimiter is not None and formulas.is_shielded(self.header)
        for row in _body(self.grid, self.written_header, self.first_number):
            cells = row.cells
            if shielded:
                cells = [formulas.unshield(cell) for cell in cells]
            problem = row.problem
            if len(cells) > width and (not is_blank(cells[width:]) or self._has_slipped(cells)):
                problem = (
                    f"It has {max(extent(cells), width + 1)} cells, and the table has {width} "
                    "columns. Put quotation marks around any text or number that holds the "
                    "delimiter, and give every column a name."
                )
            yield Row(row.number, cells[:width] + [""] * (width - len(cells)), problem)

    def _has_slipped(self, cells: list[str]) -> bool:
        """Whether an unquoted comma pushed a value along, and only empty cells off the end."""
        used = cells[: len(self.header)]
        if self.grid.delimiter not in (",", ";"):
            return False
        if used[-1].strip() and any(c.startswith(" ") and not is_number(c) for c in used[1:]):
            return True
        if len(cells) == self.fewest_cells:
            return False
        splits_number = self.grid.delimiter == "," and any(
            left[-1:].isdecimal() and right[:1].isdecimal() for left, right in pairwise(used)
        )
        return splits_number or extent(cells) > self.regular_extent


def read_table(
    source: InputFile | Path,
    options: ReadOptions | None = None,
    *,
    is_header: HeaderTest = lambda cells: False,
    heads_text: Callable[[str], bool] = lambda name: False,
    most_rows: int | None = None,
) -> Table:
    """Opens any supported file, whatever its extension says.

    `is_header` tells whether a row holds the column names that the caller expects. It settles
    the delimiter, the sheet and where a title ends; without it they are judged by shape alone.
    `heads_text` tells whether a name is that of a column of text, which shows where a header
    that is one cell short belongs.
    """
    file = source if isinstance(source, InputFile) else InputFile.at(source)
    options = options or ReadOptions()
    grid = _grid(file, options, is_header)
    sample = list(islice(grid.rows(), SAMPLE_ROWS))
    if not sample and not grid.names:
        raise InputError(f"{file.name} is empty.", "Choose a file that holds a table.")
    written, first_number, warnings = (
        Layout(grid.names, 0, []) if grid.names else find_layout(sample, options.header, is_header)
    )
    names = written
    if written and grid.delimiter is not None:
        body = [row.cells for row in islice(_body(grid, written, first_number), SAMPLE_ROWS)]
        if has_row_names(written, body, heads_text):
            names = ["", *written]
            warnings.append("The header is one cell short, so column 1 was read as row names.")
    shapes: Counter[_Shape] = Counter()
    for count, row in enumerate(_body(grid, written, first_number), start=1):
        limits.check_rows(file.name, count, most_rows)
        shapes[_Shape(len(row.cells), extent(row.cells))] += 1
    width = _width(grid, names, shapes)
    limits.check_columns(file.name, width)
    fewest = min((shape.cells for shape in shapes), default=0)
    is_guessed = bool(written) and not grid.names and options.header is None
    return Table(
        name=file.name,
        header=_unique_names(names, width),
        has_header=bool(names),
        header_is_guessed=is_guessed and not is_header(written),
        row_count=shapes.total(),
        warnings=(*grid.warnings, *warnings),
        grid=grid,
        first_number=first_number,
        written_header=written,
        fewest_cells=fewest,
        regular_extent=max((s.extent for s in shapes if s.cells <= max(fewest, width)), default=0),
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


def _body(grid: Grid, header: Sequence[str], first_number: int) -> Iterator[Row]:
    return (r for r in grid.rows() if r.number >= first_number and not _repeats(r.cells, header))


def _repeats(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Files that were joined together repeat their header."""
    return (
        len(cells) == len(header) > 1
        and cells[-1].strip() == header[-1].strip()
        and all(cell.strip() == name.strip() for cell, name in zip(cells, header, strict=True))
    )


def _width(grid: Grid, names: list[str], shapes: Counter[_Shape]) -> int:
    widths: Counter[int] = Counter()
    for shape, count in shapes.items():
        widths[shape.extent if names else shape.cells] += count
    widest = max(widths, default=0)
    if grid.delimiter is None:
        # A cell of a workbook or of JSON cannot have slipped into the next column.
        return max(extent(names), widest)
    if names:
        return max(extent(names), min(len(names), widest))
    usual = max(widths, key=lambda width: (widths[width], -width))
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
