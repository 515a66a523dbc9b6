"""CSV, TSV and their relatives.

The csv module either obeys every quotation mark, so that a stray one swallows the rows after it,
or none. Real files need both: a mark counts as quoting only where it closes as quoting does.
"""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from clinsts_core.datasets import limits
from clinsts_core.datasets.numbers import is_number
from clinsts_core.datasets.tables.encoding import text_lines
from clinsts_core.datasets.tables.source import (
    SAMPLE_ROWS,
    Grid,
    HeaderTest,
    InputFile,
    ReadOptions,
    Row,
    is_blank,
)
from clinsts_core.errors import InputError

# In order of preference: the rarer a character is in sentences, the more its presence says.
DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_INSIDE_QUOTES = re.compile(r'(?:[^"]++|"")*+')
_BACKSLASH_QUOTED = re.compile(r'((?:[^"\\]++|\\.)*+)"')
_OPENING = re.compile(r' *"')
_COMMA_IN_TEXT = re.compile(r",(?!\d)")
_SPACES = re.compile(r" *")
_ENOUGH_ROWS_SHARE = 0.5


def read_delimited(
    file: InputFile, encoding: str, options: ReadOptions, is_header: HeaderTest
) -> Grid:
    sample = list(islice(text_lines(file, encoding), 10 * SAMPLE_ROWS))
    hint = _EXCEL_HINT.fullmatch(sample[0]) if sample else None
    if options.delimiter is not None:
        delimiter = _named_delimiter(options.delimiter)
    else:
        delimiter = hint[1] if hint else _likeliest_delimiter(sample, file.extension, is_header)
    quotes = options.quotes
    if quotes is None:
        quotes = delimiter != "\t" or _tabs_are_quoted(file, encoding)
    dialect = _Dialect(delimiter, quotes, options.quotes is None, _is_padded(sample, delimiter))

    def rows() -> Iterator[Row]:
        return islice(dialect.rows(text_lines(file, encoding)), 1 if hint else 0, None)

    return Grid("tsv" if delimiter == "\t" else "csv", rows, encoding=encoding, delimiter=delimiter)


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quotes: bool = True
    doubts_line_breaks: bool = True
    is_padded: bool = False

    def rows(self, source: Iterable[str]) -> Iterator[Row]:
        lines = _Lines(source)
        for number, line in enumerate(lines, start=1):
            if self.quotes and '"' in line:
                cells = self.quoted_cells(line, lines)
            else:
                cells = self._plain_cells(line)
            # Some old programs end a file with Ctrl-Z.
            if not is_blank(cells) and line.strip() != "\x1a":
                yield Row(number, cells)

    def _plain_cells(self, line: str) -> list[str]:
        cells = line.removesuffix("\n").split(self.delimiter)
        return [cell.strip(" ") for cell in cells] if self.is_padded else cells

    def quoted_cells(self, line: str, lines: _Lines) -> list[str]:
        cells: list[str] = []
        position = 0
        while True:
            opening = _OPENING.match(line, position)
            quoted = opening and self._quoted_cell(line, opening.end(), lines)
            if quoted:
                cell, line, end = quoted
            else:
                end = line.find(self.delimiter, position)
                end = len(line.removesuffix("\n")) if end < 0 else end
                cell = line[position:end]
            cells.append(cell.strip(" ") if self.is_padded else cell)
            if not line.startswith(self.delimiter, end):
                return cells
            position = end + 1

    def _quoted_cell(self, line: str, start: int, lines: _Lines) -> tuple[str, str, int] | None:
        """The cell's text, the line that it ends on and where; None if the mark is a stray one."""
        parts: list[str] = []
        taken: list[str] = []
        last, position, size = line, start, 0
        while (close := _end_of(_INSIDE_QUOTES, last, position)) == len(last):
            parts.append(last[position:])
            size += len(last)
            following = next(lines, None) if size <= limits.MOST_ROW_CHARACTERS else None
            if following is None:
                lines.put_back(taken)
                return None
            taken.append(following)
            last, position = following, 0
        end = self._cell_end(last, close + 1)
        if end is not None and not (taken and self._are_whole_rows([line, *taken])):
            return "".join([*parts, last[position:close]]).replace('""', '"'), last, end
        lines.put_back(taken)
        escaped = _BACKSLASH_QUOTED.match(line, start)
        if escaped and (end := self._cell_end(line, escaped.end())) is not None:
            return re.sub(r'\\(["\\])', r"\1", escaped[1]), line, end
        return None

    def _cell_end(self, line: str, position: int) -> int | None:
        end = _end_of(_SPACES, line, position)
        return end if line[end : end + 1] in (self.delimiter, "\n", "") else None

    def _are_whole_rows(self, lines: list[str]) -> bool:
        """Whether two stray marks, rows apart, only look like one cell with line breaks."""
        if not self.doubts_line_breaks or sum(line.count('"') for line in lines) != 2:
            return False
        rows = [self._plain_cells(line) for line in lines if line.strip()]
        if len({len(row) for row in rows}) != 1 or len(rows[0]) < 2:
            return False
        columns = zip(*rows, strict=True)
        return self.delimiter == "\t" or any(all(map(is_number, cells)) for cells in columns)


class _Lines(Iterator[str]):
    """Lines that can be put back after looking ahead for a closing mark."""

    def __init__(self, source: Iterable[str]) -> None:
        self._source = iter(source)
        self._waiting: deque[str] = deque()

    def __next__(self) -> str:
        return self._waiting.popleft() if self._waiting else next(self._source)

    def put_back(self, lines: list[str]) -> None:
        self._waiting.extendleft(reversed(lines))


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _named_delimiter(name: str) -> str:
    delimiter = DELIMITERS.get(name.lower(), "\t" if name == r"\t" else name)
    if len(delimiter) != 1 or delimiter in '"\r\n ':
        raise InputError(
            f"'{name}' is not a delimiter.", f"Give one character, or {', '.join(DELIMITERS)}."
        )
    return delimiter


def _likeliest_delimiter(sample: list[str], extension: str, is_header: HeaderTest) -> str:
    regularity: dict[str, float] = {}
    for delimiter in DELIMITERS.values():
        rows = [row.cells for row in islice(_Dialect(delimiter).rows(sample), SAMPLE_ROWS)]
        if any(len(cells) > 1 and is_header(cells) for cells in rows[:20]):
            return delimiter
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        # Sentences hold no tabs, so even a ragged file with them is divided by them.
        regular = widths.total() if delimiter == "\t" else max(widths.values(), default=0)
        regularity[delimiter] = regular / max(1, len(rows))
    if regularity["\t"] >= _ENOUGH_ROWS_SHARE:
        return "\t"
    # Within a sentence, a space follows a comma or a semicolon.
    text = "".join(sample)
    best = max(regularity, key=lambda d: (regularity[d], text.count(d) > text.count(f"{d} ")))
    if regularity[best] >= _ENOUGH_ROWS_SHARE:
        return best
    return "," if extension == "csv" else "\t"


def _is_padded(sample: list[str], delimiter: str) -> bool:
    """Whether a space follows every delimiter, and so is no part of the next cell."""
    unquoted = re.sub(r'"[^"]*"', '"', "".join(sample))
    following = set(re.findall(f"{re.escape(delimiter)}(?=(.))", unquoted)) - {delimiter, '"'}
    return following == {" "}


def _tabs_are_quoted(file: InputFile, encoding: str) -> bool:
    """Whether a program that quotes wrote this file: many corpora are tabs without quoting."""
    marks: Counter[str] = Counter()
    bare_widths: set[int] = set()
    joined_widths: Counter[int] = Counter()
    lines = _Lines(text_lines(file, encoding))
    dialect = _Dialect("\t")
    for line in lines:
        if '"' not in line:
            marks["bare semicolon"] += ";" in line
            marks["bare row"] += "\t" in line.strip()
            marks["bare comma"] += bool(_COMMA_IN_TEXT.search(line))
            bare_widths.add(line.count("\t") + 1)
            continue
        as_typed = line.removesuffix("\n").split("\t")
        for cell in dialect.quoted_cells(line, lines):
            if cell in as_typed:
                marks["stray"] += '"' in cell
                marks["bare comma"] += bool(_COMMA_IN_TEXT.search(cell))
            elif "\t" in cell and "\n" not in cell and '"' not in cell:
                joined_widths[len(as_typed)] += 1
            elif any(character in cell for character in '"\t\n'):
                marks["needed"] += 1
            else:
                marks["quoted comma" if "," in cell else "quoted"] += 1
                marks["quoted semicolon"] += ";" in cell
    # Marks around a tab are stray ones if the row is as wide as the others without them.
    for width, count in joined_widths.items():
        marks["stray" if width in bare_widths else "needed"] += count
    if marks["needed"] or marks["stray"]:
        return marks["needed"] >= marks["stray"] or marks["bare row"] == 0 < marks["quoted"]
    # R quotes all text, and Excel quotes each cell with its locale's list separator.
    like_excel = any(
        marks[f"quoted {s}"] and not marks[f"bare {s}"] for s in ("comma", "semicolon")
    )
    return like_excel or marks["bare row"] <= 1 < marks["quoted"] + marks["quoted comma"]
