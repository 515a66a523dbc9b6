"""Which column of a table holds what: by the user's word, else by name, else by content."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from clinsts_core.datasets import headings
from clinsts_core.datasets.numbers import is_code, is_number, parse_number
from clinsts_core.datasets.tables import InputFile, ReadOptions, Table, read_table
from clinsts_core.errors import InputError

_SAMPLE_ROWS = 1_000
_LONGEST_HEADING = 100
_MOST_NAMES_SHOWN = 6
_DECIMALS = re.compile(r"\d|[27]5")
_EXAMPLE = "--columns sentence1=NAME,sentence2=NAME,score=NAME (names, or positions from 1)"
_SENTENCES = frozenset({"sentence1", "sentence2"})
_STS_BENCHMARK = {"score": 4, "sentence1": 5, "sentence2": 6}


@dataclass(frozen=True)
class Columns:
    """Positions from 0: of each role, each rater's own column, and each piece of metadata."""

    roles: dict[str, int]
    raters: dict[str, int]
    metadata: dict[str, int]
    warnings: tuple[str, ...] = ()

    @property
    def sentence1(self) -> int:
        return self.roles["sentence1"]

    @property
    def sentence2(self) -> int:
        return self.roles["sentence2"]


def parse_columns(text: str | None) -> dict[str, str]:
    """Reads `sentence1=6,score=Mean,rater_a=9`. A role given nothing, as in `id=`, is left out."""
    chosen: dict[str, str] = {}
    for part in re.split(r",(?=[^,=]*=)", text) if text else ():
        role, equals, column = (piece.strip() for piece in part.partition("="))
        role = role if role.startswith("rater_") else headings.role_of(role) or role
        if not equals or not (role in headings.ROLES or role.startswith("rater_")):
            raise InputError(
                f"'{part}' in --columns is not understood.",
                f"Write {_EXAMPLE}. Other roles are id, split, rater and rater_<name>.",
            )
        if role in chosen:
            raise InputError(f"--columns names {role} twice.", "Name it once.")
        chosen[role] = column
    return chosen


def open_pair_table(
    source: InputFile | Path,
    options: ReadOptions | None = None,
    chosen: Mapping[str, str] | None = None,
    most_rows: int | None = None,
) -> Table:
    names = {r: headings.folded(name) for r, name in (chosen or {}).items() if not name.isdecimal()}
    named = set(names.values()) - {""}
    named_texts = {name for role, name in names.items() if role in _SENTENCES} & named

    def is_header(cells: Sequence[str]) -> bool:
        short = [cell for cell in cells if len(cell) <= _LONGEST_HEADING]
        if named and named <= set(map(headings.folded, short)):
            return True
        roles = set(map(headings.role_of, short)) - {None, "split"}
        return len(roles) > 1 and not roles.isdisjoint(_SENTENCES)

    def heads_text(name: str) -> bool:
        return headings.role_of(name) in _SENTENCES or headings.folded(name) in named_texts

    return read_table(
        source, options, is_header=is_header, heads_text=heads_text, most_rows=most_rows
    )


def read_pair_table(
    source: InputFile | Path,
    options: ReadOptions | None = None,
    chosen: Mapping[str, str] | None = None,
) -> tuple[Table, Columns]:
    """For callers that need only the two sentences, so nothing else can be unclear."""
    table = open_pair_table(source, options, chosen)
    ignored = dict.fromkeys(set(headings.ROLES) - _SENTENCES, "")
    return table, recognise_columns(table, {**ignored, **(chosen or {})})


def find_column(table: Table, wanted: str, flag: str = "--columns") -> int:
    """The position from 0 of the column with this name, or with this position from 1."""
    is_position = wanted.isdecimal() and len(wanted) < 10
    if is_position and 1 <= int(wanted) <= len(table.header):
        return int(wanted) - 1
    if wanted in table.header:
        return table.header.index(wanted)
    short = headings.folded(wanted)
    alike = [i for i, name in enumerate(table.header) if short and headings.folded(name) == short]
    if len(alike) == 1:
        return alike[0]
    raise InputError(
        f"{table.name} has no column '{wanted}'. {_listing(table)}",
        f"Give {flag} one of their names, or a position from 1.",
    )


def recognise_columns(table: Table, chosen: Mapping[str, str] | None = None) -> Columns:
    chosen = chosen or {}
    given = {role: find_column(table, column) for role, column in chosen.items() if column}
    if len(set(given.values())) < len(given):
        raise InputError("One column was chosen for two roles.", "Give each role its own column.")
    raters = {r.removeprefix("rater_"): i for r, i in given.items() if r not in headings.ROLES}
    roles = {role: index for role, index in given.items() if role in headings.ROLES}
    sample = [row.cells for row in islice(table.rows(), _SAMPLE_ROWS) if row.problem is None]
    values = {
        index: [text for cells in sample if (text := cells[index].strip())]
        for index in range(len(table.header))
        if index not in given.values()
    }
    warnings: list[str] = []
    if table.has_header:
        roles |= _by_name(table, list(values), chosen)
        if "rater" not in roles:
            raters |= _rater_columns(table, [i for i in values if i not in roles.values()], chosen)
    elif not roles.keys() >= _SENTENCES:
        roles |= _by_content(table, values, chosen)
        layout = ", ".join(f"{role}={i + 1}" for role, i in sorted(roles.items(), key=_position))
        warnings.append(
            f"No header was found, so the columns were read as {layout}. "
            "--header or --columns changes that."
        )
    _check_complete(table, roles)
    if table.header_is_guessed and chosen.get("sentence1", "").isdecimal():
        warnings.append(
            f"Row {table.first_number - 1} was taken as the header; --no-header reads it as a pair."
        )
    unused = [i for i in values if i not in roles.values() and i not in raters.values()]
    splits = [i for i in unused if values[i] and all(map(headings.split_named, values[i]))]
    if splits and "split" not in roles and "split" not in chosen:
        roles["split"] = splits[0]
        unused.remove(splits[0])
        warnings.append(f"The column '{table.header[splits[0]]}' was read as the split.")
    numeric = [table.header[i] for i in unused if values[i] and _mostly(is_number, values[i])]
    if numeric and not raters and "score" not in roles and "score" not in chosen:
        names = " or ".join(f"'{name}'" for name in numeric[-_MOST_NAMES_SHOWN:])
        warnings.append(
            f"No score column was recognised. If {names} is one, name it with "
            "--columns score=NAME, or with --columns rater_a=NAME if it is one rater's."
        )
    if raters and (doubtful := list(filter(headings.is_about_raters, numeric))):
        warnings.append(
            f"Kept as metadata, not as ratings: {', '.join(doubtful)}. "
            "--columns rater_a=NAME reads one as a rater's."
        )
    if (score := roles.get("score")) is not None and score + 1 in unused:
        warnings += _doubts_about_decimals(table, sample, score)
    metadata = {table.header[i].removeprefix(headings.METADATA_PREFIX): i for i in unused}
    return Columns(roles, raters, metadata, tuple(warnings))


def _doubts_about_decimals(table: Table, sample: list[list[str]], score: int) -> list[str]:
    """An unquoted 3,5 that fills the next column leaves a sound row, so this can only warn."""
    beside = [(cells[score], cells[score + 1]) for cells in sample if is_number(cells[score + 1])]
    if table.grid.delimiter != "," or not beside:
        return []
    if not all(whole.isdecimal() and _DECIMALS.fullmatch(rest) for whole, rest in beside):
        return []
    is_named = table.header[score + 1] in map(str.strip, table.written_header)
    if len(beside) == len(sample) and is_named and table.fewest_cells <= len(table.header):
        return []
    whole, rest = beside[0]
    return [
        f"{whole},{rest} was read as the score {whole}, with {rest} under "
        f"'{table.header[score + 1]}'. If it is one number, write it as {whole}.{rest}."
    ]


def _position(item: tuple[str, int]) -> int:
    return item[1]


def _by_name(table: Table, free: list[int], chosen: Mapping[str, str]) -> dict[str, int]:
    candidates: dict[str, list[int]] = {}
    for index in free:
        role = headings.role_of(table.header[index])
        if role is not None and role not in chosen:
            candidates.setdefault(role, []).append(index)
    is_long = "rater" in candidates or bool(chosen.get("rater"))
    roles: dict[str, int] = {}
    for role, indices in candidates.items():
        if role in headings.RATING_ROLES and not is_long:
            continue
        exact = [i for i in indices if headings.folded(table.header[i]) == headings.folded(role)]
        # In a file of ratings, "id" and "score" could be the rating's or the pair's.
        is_doubtful = is_long and role in ("id", "score") and "reference_score" not in candidates
        if len(indices) > 1 and (len(exact) != 1 or is_doubtful):
            names = " and ".join(f"'{table.header[i]}' (column {i + 1})" for i in indices)
            remedy = f"Choose one, as in --columns {role}={indices[0] + 1}."
            if role == "score" and not is_long:
                remedy += (
                    " If each is one rater's, use "
                    f"--columns rater_a={indices[0] + 1},rater_b={indices[1] + 1}."
                )
            raise InputError(f"In {table.name}, {names} could each be the {role}.", remedy)
        roles[role] = (exact or indices)[0]
    return roles


def _rater_columns(table: Table, free: list[int], chosen: Mapping[str, str]) -> dict[str, int]:
    raters: dict[str, int] = {}
    for index in free:
        name = headings.rater_of(table.header[index])
        if name is None or f"rater_{name}" in chosen:
            continue
        if name in raters:
            raise InputError(
                f"{table.name} has two columns for rater {name}.", "Rename or remove one."
            )
        raters[name] = index
    return raters


def _by_content(
    table: Table, values: dict[int, list[str]], chosen: Mapping[str, str]
) -> dict[str, int]:
    """For a file without a header: an optional id, two sentences and an optional score."""
    used = {i: cells for i, cells in values.items() if cells}
    numbers = [i for i, cells in used.items() if _mostly(is_number, cells)]
    texts = [i for i in used if i not in numbers and not _mostly(headings.split_named, used[i])]
    if 4 in numbers and {0, 1, 5, 6} <= set(texts) and 3 in used:
        found = dict(_STS_BENCHMARK)
    else:
        found = {}
        if len(used) > 2 and 0 in used and _are_ids(used[0], 0 in numbers, len(numbers)):
            found["id"] = 0
            numbers, texts = [i for i in numbers if i], [i for i in texts if i]
        wanted = [role for role in ("sentence1", "sentence2") if role not in chosen]
        # One row of "1, text, text" could start with an id as well as with a score.
        is_unclear = len(numbers) > 1 or (numbers == [0] and _count_up(used[0]))
        if len(texts) != len(wanted) or (is_unclear and "score" not in chosen):
            raise InputError(
                f"{table.name} has no header that names two sentence columns, and it is unclear "
                f"what its columns hold. {_listing(table)}",
                f"Say so with {_EXAMPLE}. If they are not divided by commas, semicolons or tabs, "
                "add --delimiter.",
            )
        found |= zip(wanted, texts, strict=True)
        found |= zip(["score"], numbers, strict=False)
    return {role: index for role, index in found.items() if role not in chosen}


def _are_ids(cells: list[str], is_numeric: bool, numeric_columns: int) -> bool:
    if len(set(cells)) < len(cells) or not all(map(is_code, cells)):
        return False
    if not is_numeric:
        return True
    is_padded = any(len(cell) > 1 and cell.startswith("0") for cell in cells)
    return all(map(str.isdecimal, cells)) and (numeric_columns > 1 or len(cells) > 6 or is_padded)


def _count_up(cells: list[str]) -> bool:
    numbers = [parse_number(cell) for cell in cells]
    return numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))


def _mostly(test: Callable[[str], object], cells: list[str]) -> bool:
    return 2 * sum(1 for cell in cells if test(cell)) >= len(cells)


def _check_complete(table: Table, roles: Mapping[str, int]) -> None:
    needed = ["sentence1", "sentence2", *(["score"] if "rater" in roles else [])]
    if missing := [role for role in needed if role not in roles]:
        raise InputError(
            f"{table.name} has no column for {' or '.join(missing)}. {_listing(table)}",
            f"Say which is which with {_EXAMPLE}. If its first row is a pair, add --no-header.",
        )


def _listing(table: Table) -> str:
    if not table.has_header:
        return f"It has {len(table.header)} column{'s' * (len(table.header) != 1)}."
    return f"Its columns are: {', '.join(name[:40] for name in table.header[:20])}."
