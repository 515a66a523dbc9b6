"""A table with one note a row: which columns hold the text, the patient and the date."""

from __future__ import annotations

import re
import statistics
from collections.abc import Sequence
from itertools import islice

from clinsts_core.datasets.headings import folded
from clinsts_core.datasets.numbers import is_number
from clinsts_core.datasets.tables import InputFile, ReadOptions, Table, read_table
from clinsts_core.datasets.tables.source import SAMPLE_ROWS
from clinsts_core.errors import InputError

_TEXT_NAME = re.compile(
    r"[a-z]{0,12}(?:text|notes?)|(?:note)?(?:body|content)|report|sentences?"
    r"|本文|テキスト|記事|記録|記載内容|記事内容|内容|カルテ|文"
)
_PATIENT_NAME = re.compile(r"(?:patient|subject|pt|患者)(?:id|no|number|番号)?|mrn|カルテ番号")
_DATE_NAME = re.compile(r"[a-z]{0,12}(?:date|time)|.{0,4}(?:日付|日時|年月日)|記載日|記録日|診察日")
_SENTENCE_END = re.compile(r"[a-z]{3}\.(?: |$)|。")
# In bytes, so that Japanese counts for more. Ids, dates and categories are shorter.
_SHORTEST_NOTE = 25


def open_notes(file: InputFile, options: ReadOptions, columns: Sequence[str | None] = ()) -> Table:
    """`columns` are the names that the user gave, which help to find the header."""
    named = {folded(name) for name in columns if name and not name.isdecimal()}

    def is_header(cells: Sequence[str]) -> bool:
        names = [folded(cell) for cell in cells if len(cell) < 100]
        if named:
            return named.issubset(names)
        # A title such as "Clinic notes" has a blank in it, and stands alone.
        is_title = sum(map(bool, names)) == 1 and any(" " in cell.strip() for cell in cells)
        # A row of data may have "Progress note" in a column of categories.
        is_data = any(is_number(cell) or _SENTENCE_END.search(cell[:500]) for cell in cells)
        return not (is_title or is_data) and any(_TEXT_NAME.fullmatch(name) for name in names)

    return read_table(file, options, is_header=is_header)


def likely_text_column(table: Table) -> int | None:
    """The one column of long text; among several, the one that is named like a note."""
    sample = [row.cells for row in islice(table.rows(), SAMPLE_ROWS)]
    named = [n for n, name in enumerate(table.header) if _TEXT_NAME.fullmatch(folded(name))]
    long = [n for n in range(len(table.header)) if _usual_size(sample, n) >= _SHORTEST_NOTE]
    for columns in ([n for n in long if n in named], long or named, range(len(table.header))):
        if len(columns) == 1:
            return columns[0]
    return None


def text_column(table: Table) -> int:
    column = likely_text_column(table)
    if column is None:
        names = ", ".join(name[:40] for name in table.header[:20])
        raise InputError(
            f"It is unclear which column of {table.name} holds the notes. Its columns: {names}.",
            "Name one with --text-column.",
        )
    return column


def likely_patient_and_date(table: Table) -> tuple[str | None, str | None]:
    """For a form to suggest. Mining never pairs by patient unless it is asked to."""
    patient, date = (
        next((name for name in table.header if pattern.fullmatch(folded(name))), None)
        for pattern in (_PATIENT_NAME, _DATE_NAME)
    )
    return patient, date


def _usual_size(sample: list[list[str]], column: int) -> float:
    cells = (cells[column].strip() for cells in sample)
    return statistics.median(
        [len(cell.encode("utf-8", "replace")) for cell in cells if cell] or [0]
    )
