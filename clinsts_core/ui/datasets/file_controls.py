"""The controls that correct how a file is read, and which column holds what."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

import streamlit as st

from clinsts_core.datasets import headings
from clinsts_core.datasets.columns import Columns, recognise_columns
from clinsts_core.datasets.tables import InputFile, ReadOptions, Table, sheet_names
from clinsts_core.datasets.tables.delimited import DELIMITERS
from clinsts_core.datasets.tables.encoding import COMMON_ENCODINGS
from clinsts_core.errors import InputError
from clinsts_core.ui.datasets.wording import CONTROLS, RATER_COLUMNS

T = TypeVar("T")

_ROLE_LABELS = {
    "sentence1": "First sentence",
    "sentence2": "Second sentence",
    "score": "Score",
    "id": "Id",
    "split": "Split column",
    "rater": "Rater's name",
}
_ROLES_A_ROW = 3
_SAMPLE_CHARACTERS = 30


def read_options(file: InputFile, key: str) -> ReadOptions:
    with st.container(horizontal=True):
        header = _choice(CONTROLS["--header"], {True: "Column names", False: "Data"}, key)
        if sheets := sheet_names(file):
            sheet = _choice(CONTROLS["--sheet"], {name: name for name in sheets}, key)
            return ReadOptions(sheet=sheet, header=header)
        encoding = st.selectbox(
            CONTROLS["--encoding"],
            COMMON_ENCODINGS,
            index=None,
            placeholder="Automatic",
            accept_new_options=True,
            key=f"{key}.encoding",
        )
        delimiter = _choice(CONTROLS["--delimiter"], {n: n.capitalize() for n in DELIMITERS}, key)
        quotes = _choice("Quotation marks", {True: "Enclose cells", False: "Are text"}, key)
    return ReadOptions(encoding, None, delimiter, header, quotes)


def _choice(label: str, titles: Mapping[T, str], key: str) -> T | None:
    return st.selectbox(
        label,
        list(titles),
        index=None,
        format_func=titles.__getitem__,
        placeholder="Automatic",
        key=f"{key}.{label}",
    )


def describe_reading(table: Table) -> list[str]:
    grid = table.grid
    delimiters = {character: f"{name}-separated" for name, character in DELIMITERS.items()}
    parts = [
        delimiters.get(grid.delimiter or "", grid.format),
        grid.encoding,
        grid.sheet and f"sheet {grid.sheet}",
        f"{table.row_count:,} rows",
        None if table.has_header else "no header",
    ]
    return [part for part in parts if part]


def guess_columns(table: Table) -> Columns:
    """Where the file is unclear, as much as its headings say."""
    try:
        return recognise_columns(table)
    except InputError:
        named = {headings.role_of(name): index for index, name in enumerate(table.header)}
        return Columns({role: named[role] for role in _ROLE_LABELS if role in named}, {}, {})


def column_choices(table: Table, guess: Columns, sample: list[str], key: str) -> dict[str, str]:
    """The choice in the form that `parse_columns` gives. `sample` is the first row."""

    def title(index: int) -> str:
        if table.has_header:
            return table.header[index]
        return f"Column {index + 1}: {sample[index][:_SAMPLE_CHARACTERS]}"

    positions = range(len(table.header))
    chosen: dict[str, str] = {}
    roles = list(dict.fromkeys([*_ROLE_LABELS, *guess.roles]))
    for place, role in enumerate(roles):
        if place % _ROLES_A_ROW == 0:
            row = st.columns(_ROLES_A_ROW)
        index = row[place % _ROLES_A_ROW].selectbox(
            _ROLE_LABELS.get(role, role.replace("_", " ").capitalize()),
            [None, *positions],
            index=guess.roles.get(role, -1) + 1,
            format_func=lambda index: "None" if index is None else title(index),
            key=f"{key}.{role}",
        )
        if index is not None or role in guess.roles:
            chosen[role] = "" if index is None else str(index + 1)
    if not chosen.get("rater"):
        rater_columns = st.multiselect(
            RATER_COLUMNS,
            positions,
            default=list(guess.raters.values()),
            format_func=title,
            placeholder="None",
            select_all=False,
            key=f"{key}.raters",
        )
        chosen |= {f"rater_{name}": "" for name in guess.raters}
        for position in rater_columns:
            name = table.header[position]
            chosen[f"rater_{headings.rater_of(name) or name}"] = str(position + 1)
    return chosen
