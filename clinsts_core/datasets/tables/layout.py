"""Tells, from a file's first rows, where its title ends and whether it has a header."""

from __future__ import annotations

import re
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from clinsts_core.datasets.numbers import is_code, is_number
from clinsts_core.datasets.tables.source import HeaderTest, Row, extent, filled

_SENTENCE_END = re.compile(r"[.。．!?！？]\s*$")
_MOST_TITLE_ROWS = 30
_LONGEST_HEADING = 30
_NEARLY_ALL = 0.95


class Layout(NamedTuple):
    """`names` is the header as written, or empty. The data begins at row `first_number`."""

    names: list[str]
    first_number: int
    warnings: list[str]


def find_layout(sample: list[Row], header: bool | None, is_header: HeaderTest) -> Layout:
    start, has_header = _start(sample, header, is_header)
    first, *below = sample[start:]
    warnings = []
    if start:
        warnings.append(f"What stands above row {first.number} was taken as a title.")
    if header is None and not has_header and _stands_out(first.cells, [r.cells for r in below]):
        warnings.append(
            f"Row {first.number} is unlike the rows below it, and was read as data. "
            "If it is a title, remove it."
        )
    return Layout(first.cells if has_header else [], first.number + has_header, warnings)


def has_row_names(
    names: list[str], body: list[list[str]], heads_text: Callable[[str], bool]
) -> bool:
    """Whether the header leaves out the first column, as R's write.table does, and not the last."""
    if not body or any(len(cells) != len(names) + 1 for cells in body):
        return False
    if len({cells[0] for cells in body}) < len(body):
        return False
    texts = [index for index, name in enumerate(names) if heads_text(name)]

    def fits(shift: int) -> bool:
        columns = ([cells[index + shift] for cells in body] for index in texts)
        return all(any(map(_is_text, column)) for column in columns)

    return fits(1) and not fits(0)


def _is_text(cell: str) -> bool:
    return cell.strip() not in ("", "NA") and not is_code(cell) and not is_number(cell)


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
    start = _below_spaced_title(sample, widths, start)
    rows = [row.cells for row in sample[start:]]
    title_rows = _touching_title_rows(rows, needs_header=bool(header))
    first, *body = rows[title_rows:]
    return start + title_rows, bool(header) or _looks_like_header(first, body)


def _below_spaced_title(sample: list[Row], widths: list[int], start: int) -> int:
    """A title of several cells is narrower than the table, and an empty row sets it apart."""
    gaps = [i for i in range(1, len(sample)) if sample[i].number > sample[i - 1].number + 1]
    below = max((i for i in gaps if i <= _MOST_TITLE_ROWS), default=0)
    if not start < below < len(sample) - 1 or max(widths[:below]) >= min(widths[below:]):
        return start
    return start if any(_sentences(row.cells) for row in sample[:below]) else below


def _touching_title_rows(rows: list[list[str]], needs_header: bool) -> int:
    """With no empty row, it takes a header or whole sentences below to tell a title from data."""
    extents = list(map(extent, rows))
    for count in range(1, min(_MOST_TITLE_ROWS, len(rows) - 1)):
        if _sentences(rows[count - 1]):
            break
        if max(extents[:count]) < extents[count] and (
            _looks_like_header(rows[count], rows[count + 1 :])
            or (not needs_header and _are_sentence_pairs(rows[count:]))
        ):
            return count
    return 0


def _stands_out(cells: list[str], body: list[list[str]]) -> bool:
    if not body or _sentences(cells) > 1:
        return False
    is_narrow = all(filled(cells) < filled(row) for row in body)
    return is_narrow or (not _sentences(cells) and _are_sentence_pairs(body))


def _looks_like_header(cells: list[str], body: list[list[str]]) -> bool:
    """Names, with numbers, whole sentences or much longer text below them."""
    names = [cell.strip() for cell in cells]
    if any(is_number(name) or _SENTENCE_END.search(name) for name in names):
        return False
    if _are_sentence_pairs(body):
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


def _are_sentence_pairs(rows: list[list[str]]) -> bool:
    return len(rows) > 1 and sum(_sentences(row) > 1 for row in rows) >= _NEARLY_ALL * len(rows)


def _sentences(cells: Sequence[str]) -> int:
    """How many cells end as a sentence does."""
    return sum(bool(_SENTENCE_END.search(cell)) for cell in cells)
