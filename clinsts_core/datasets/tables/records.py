"""JSON, JSON Lines and Parquet: formats whose rows name their own columns."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, zip_longest

from clinsts_core.datasets import limits
from clinsts_core.datasets.tables.encoding import read_text, text_lines
from clinsts_core.datasets.tables.source import Grid, InputFile, Row, cell_text, is_blank
from clinsts_core.errors import InputError

# A row's number and its value, which is the error if it could not be decoded.
Records = Callable[[], Iterable[tuple[int, object]]]
_PARQUET_BATCH_ROWS = 2_000


class _RepeatedKeyError(ValueError):
    pass


def _unique_keys(items: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(items)
    if len(record) != len(items):
        keys = [key for key, _ in items]
        raise _RepeatedKeyError(next(key for key in keys if keys.count(key) > 1))
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys, strict=False)


def read_json(file: InputFile, encoding: str) -> Grid:
    def lines() -> Iterator[tuple[int, object]]:
        for number, line in enumerate(text_lines(file, encoding), start=1):
            if line.strip():
                yield number, _decoded(line.strip().removesuffix(","))

    if _has_a_row_a_line(file, encoding):
        return _grid(file, "jsonl", encoding, lines)
    records = _whole_document(file, encoding)
    return _grid(file, "json", encoding, lambda: enumerate(records, start=1))


def read_parquet(file: InputFile) -> Grid:
    import pyarrow
    import pyarrow.parquet

    def guarded(rows: Iterator[Row]) -> Iterator[Row]:
        try:
            yield from rows
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(
                f"{file.name} is damaged, or is not a Parquet file.", "Write it again."
            ) from error

    def header_and_rows() -> Iterator[Row]:
        with file.open() as stream:
            table = pyarrow.parquet.ParquetFile(stream)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            limits.check_unpacked_size(file.name, sum(group.total_byte_size for group in groups))
            yield Row(0, list(table.schema_arrow.names))
            number = unpacked = 0
            for batch in table.iter_batches(_PARQUET_BATCH_ROWS):
                # Repeated values are stored once, so the stated size can be far too small.
                unpacked += batch.nbytes
                limits.check_unpacked_size(file.name, unpacked)
                # Through text, a 32-bit 3.8 stays 3.8 and does not become 3.799999952316284.
                columns = [
                    column.cast("string").cast("float64") if column.type == "float32" else column
                    for column in batch.columns
                ]
                for values in zip(*(column.to_pylist() for column in columns), strict=True):
                    number += 1
                    cells = [cell_text(value) for value in values]
                    if not is_blank(cells):
                        yield Row(number, cells)

    names = next(guarded(header_and_rows())).cells
    return Grid("parquet", lambda: islice(guarded(header_and_rows()), 1, None), names=names)


def _decoded(text: str) -> object:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        return error


def _explained(error: Exception) -> str:
    if isinstance(error, _RepeatedKeyError):
        return f"the key '{error}' occurs twice"
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at').lower()} at character {error.colno}"
    return "a value is too long or too deeply nested"


def _has_a_row_a_line(file: InputFile, encoding: str) -> bool:
    try:
        start = list(islice(filter(str.strip, text_lines(file, encoding)), 3))
    except InputError:
        return False
    if len(start) < 2 or start[0].strip() in ("[", "{"):
        return False
    named = file.extension in ("jsonl", "ndjson") and not start[0].lstrip().startswith("[")
    return named or isinstance(_decoded(start[0]), dict | list)


def _whole_document(file: InputFile, encoding: str) -> list[object]:
    """The rows of one document, or of several objects written one after another."""
    text = read_text(file, encoding).rstrip()
    documents: list[object] = []
    position = 0
    try:
        while position < len(text):
            while text[position].isspace():
                position += 1
            document, position = _DECODER.raw_decode(text, position)
            documents.append(document)
    except (ValueError, RecursionError) as error:
        line = f"line {error.lineno:,}: " if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(
            f"{file.name} is not valid JSON ({line}{_explained(error)}).", "Mend it there."
        ) from error
    return _records_in(file, documents[0]) if len(documents) == 1 else documents


def _records_in(file: InputFile, document: object) -> list[object]:
    """Understands a list of rows, a wrapper around one, and the layouts that pandas writes."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    tables = [key for key, rows in document.items() if _is_list_of_objects(rows)]
    if len(tables) > 1:
        raise InputError(
            f"{file.name} holds several lists of rows: {', '.join(tables)}.",
            "Save each as a file of its own.",
        )
    if tables:
        return list(document[tables[0]])
    if values and all(isinstance(column, list) for column in values):
        return [dict(zip(document, row, strict=True)) for row in zip_longest(*values)]
    if values and all(isinstance(inner, dict) for inner in values):
        if not all(key.isdecimal() for key in values[0]):
            return values
        keys = dict.fromkeys(key for column in values for key in column)
        return [{name: column.get(key) for name, column in document.items()} for key in keys]
    return [document]


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _grid(file: InputFile, format_name: str, encoding: str, records: Records) -> Grid:
    keys: dict[str, object] = {}
    for _, record in records():
        if isinstance(record, dict):
            keys.update(record)
            limits.check_columns(file.name, len(keys))
    names = list(keys)

    def rows() -> Iterator[Row]:
        for number, record in records():
            if isinstance(record, dict):
                cells = [cell_text(record.get(name)) for name in names]
            elif isinstance(record, list) and not names:
                cells = [cell_text(value) for value in record]
            elif isinstance(record, Exception):
                yield Row(number, [], f"It is not valid JSON: {_explained(record)}.")
                continue
            else:
                yield Row(number, [], "It is not a JSON object.")
                continue
            if not is_blank(cells):
                yield Row(number, cells)

    return Grid(format_name, rows, names=names or None, encoding=encoding)
