"""Tells which kind of lexicon a file is, and reads it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from clinsts_core.datasets.lexicons import price_list, rxnorm
from clinsts_core.datasets.lexicons.entries import Entries
from clinsts_core.datasets.tables import InputFile, ReadOptions, Row, Table, read_table
from clinsts_core.errors import InputError
from clinsts_core.medication.lexicon import Agents, bundled_lexicon, name_key
from clinsts_core.medication.mention import node_name
from clinsts_core.medication.names import agents_named

_NAME_COLUMNS = ("name", "brand", "brand name", "drug name", "synonym", "名称", "商品名")
_AGENT_COLUMNS = ("agent", "agents", "ingredient", "ingredients", "generic name", "成分", "一般名")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_AGENT_SEPARATORS = re.compile(r"[+/;|]")
_ATC_CODE = re.compile(r"[A-Z](\d\d([A-Z]([A-Z](\d\d)?)?)?)?")
_MOST_NAMED = 5
_KINDS = (
    "Give RxNorm's RXNCONSO.RRF and RXNREL.RRF, Japan's drug price list (with 品名 and 成分名), "
    "or a table whose header has the columns name and agent."
)


def files_at(path: Path) -> list[InputFile]:
    """A file, or a folder's lexicon files. One of RxNorm's two files brings the other."""
    if path.is_dir():
        found = sorted(path.rglob("*.[Rr][Rr][Ff]"), key=lambda file: (len(file.parts), file))
        paths = [f for f in found if f.parent == found[0].parent and _is_rxnorm(f.name)]
        paths = paths or sorted(f for f in path.iterdir() if f.suffix.lower() in _TABLE_SUFFIXES)
        if not paths:
            raise InputError(f"The folder {path} holds no lexicon file.", _KINDS)
    elif _is_rxnorm(path.name) and path.exists():
        paths = sorted(file for file in path.parent.iterdir() if _is_rxnorm(file.name))
    else:
        paths = [path]
    return [InputFile.at(file) for file in paths]


def read_lexicons(files: Sequence[InputFile], options: ReadOptions | None = None) -> list[Entries]:
    release = {file.name.upper(): file for file in files if file.extension == "rrf"}
    found = []
    if release:
        if rxnorm.CONCEPTS not in release:
            raise InputError(f"RxNorm's names are in {rxnorm.CONCEPTS}, which is missing.", _KINDS)
        found.append(rxnorm.read_rxnorm(release[rxnorm.CONCEPTS], release.get(rxnorm.RELATIONS)))
    found += [_read_table(file, options) for file in files if file.extension != "rrf"]
    for entries in found:
        if not entries.names:
            raise InputError(f"{entries.source} holds no drug names.", _KINDS)
    return found


def _is_rxnorm(name: str) -> bool:
    return name.upper() in (rxnorm.CONCEPTS, rxnorm.RELATIONS)


def _column(header: Sequence[str], *names: str) -> int | None:
    keys = [name_key(cell).replace("_", " ") for cell in header]
    return next((keys.index(name) for name in names if name in keys), None)


def _columns(header: Sequence[str]) -> tuple[bool, int, int] | None:
    """Whether this is the price list, and where the name and the agent stand."""
    layouts = (
        (True, [price_list.PRODUCT_COLUMN], [price_list.INGREDIENT_COLUMN]),
        (False, _NAME_COLUMNS, _AGENT_COLUMNS),
    )
    for is_price_list, names, agents in layouts:
        name, agent = _column(header, *names), _column(header, *agents)
        if name is not None and agent is not None:
            return is_price_list, name, agent
    return None


def _read_table(file: InputFile, options: ReadOptions | None) -> Entries:
    table = read_table(file, options, is_header=lambda cells: _columns(cells) is not None)
    columns = _columns(table.header)
    if columns is None:
        raise InputError(f"{file.name} is not a lexicon that ClinSTS knows.", _KINDS)
    is_price_list, name, agent = columns
    rows = [_whole(table, row) for row in table.rows()]
    if is_price_list:
        products = ((row.cells[name], row.cells[agent]) for row in rows)
        entries = price_list.read_price_list(file.name, products)
    else:
        entries = _read_own(table, rows, name, agent)
    entries.warnings += table.warnings
    return entries


def _refusal(table: Table, row: Row, problem: str) -> InputError:
    return InputError(
        f"Row {row.number:,} of {table.name}: {problem}", "Mend it and add the file again."
    )


def _whole(table: Table, row: Row) -> Row:
    if row.problem:
        raise _refusal(table, row, row.problem)
    return row


def _read_own(table: Table, rows: list[Row], name_at: int, agent_at: int) -> Entries:
    entries = Entries(table.name, "table")
    code_at = _column(table.header, "atc", "atc code")
    for row in rows:
        name, agents = name_key(row.cells[name_at]), _agents(row.cells[agent_at])
        if not any(map(str.isalpha, name)) or not agents:
            raise _refusal(table, row, "It needs both a name and an agent.")
        if set(entries.names.setdefault(name, agents)) != set(agents):
            problem = f"'{name}' already has another agent. Join a combination's agents with +."
            raise _refusal(table, row, problem)
        if code_at is not None and (code := name_key(row.cells[code_at]).upper()):
            if not _ATC_CODE.fullmatch(code):
                raise _refusal(table, row, f"'{code}' is not an ATC code, such as C10AA05.")
            entries.atc[node_name(agents)] = code
    entries.warnings += _warnings(entries)
    return entries


def _agents(cell: str) -> Agents:
    agents: list[str] = []
    for part in filter(None, map(name_key, _AGENT_SEPARATORS.split(cell))):
        english = None if part.isascii() else agents_named(part, bundled_lexicon())
        agents += english or [part]
    return tuple(dict.fromkeys(agents))


def _warnings(entries: Entries) -> list[str]:
    lexicon = bundled_lexicon().extended(entries.names, entries.atc)
    used = sorted({agent for agents in entries.names.values() for agent in agents})
    problems = {
        "These agents go by another name in the bundled lexicon, so each will be two nodes": [
            f"{agent} ({node_name(lexicon.names[agent])})"
            for agent in used
            if lexicon.names[agent] != (agent,)
        ],
        "These names are words of directions, or too long, and will not be read as drugs": [
            name for name in entries.names if agents_named(name, lexicon) is None
        ],
    }
    return [
        f"{problem}: {', '.join(names[:_MOST_NAMED])}{', …' * (len(names) > _MOST_NAMED)}."
        for problem, names in problems.items()
        if names
    ]
