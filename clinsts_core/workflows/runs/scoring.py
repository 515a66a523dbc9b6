"""Scoring typed pairs, and files of any length, with a finished run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinsts_core.cluster.configured import configured_cluster
from clinsts_core.datasets.columns import Columns, read_pair_table
from clinsts_core.datasets.incoming import BadRowError, NewPair, check_pair, clean_text
from clinsts_core.datasets.tables import (
    Cell,
    InputFile,
    ReadOptions,
    Row,
    Table,
    format_of,
    write_table,
)
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale, TextPair
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store.vectors import VectorCache
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.runs.chunks import Chunk, predicted_here, predicted_on
from clinsts_core.workflows.runs.fast_path import CHECKED_PAIRS, fastest_model
from clinsts_core.workflows.runs.weights import model_folder_of, model_of

if TYPE_CHECKING:
    from clinsts_core.models.base import Model, Predictions

# Enough for a model to batch pairs of like length, and few enough to keep memory level.
ROWS_AT_A_TIME = 4096
# A 32-bit score between 0 and 5 has no more.
_DECIMALS = 6
_SCALE = Scale()

# Each with whether it holds a pair.
_Rows = list[tuple[Row, bool]]


@dataclass(frozen=True)
class ScoredFile:
    rows: int
    unscored: int
    # Whether the scores are 32-bit ones, as in `evaluate`.
    exact: bool
    notes: list[str]


@dataclass
class _Tally:
    """Passes progress on, with the number of rows written in place of the model's messages."""

    total: int
    progress: Progress
    done: int = 0

    def __call__(self, fraction: float, _message: str, _loss: float | None) -> None:
        self.progress.report(fraction, f"Scored {self.done:,} of {self.total:,} rows")


@requires(Role.RESEARCHER)
def load_run_model(context: Context, name: str) -> Model:
    """Shared with other callers, so it must not be fitted again."""
    return model_of(context.workspace, name)


@requires(Role.RESEARCHER)
def score_pairs(
    context: Context, name: str, pairs: Sequence[TextPair], progress: Progress = SILENT
) -> Predictions:
    """In 32 bits."""
    try:
        cleaned = [_checked(*pair) for pair in pairs]
    except BadRowError as problem:
        raise InputError(str(problem), "Give two sentences.") from None
    return model_of(context.workspace, name).predict(cleaned, progress)


@requires(Role.RESEARCHER)
def score_file(
    context: Context,
    name: str,
    source: InputFile | Path,
    output: Path,
    exact: bool = False,
    progress: Progress = SILENT,
    *,
    options: ReadOptions | None = None,
    columns: Mapping[str, str] | None = None,
    skip_bad_rows: bool = False,
) -> ScoredFile:
    """Writes the rows of `source`, in order, with the run's columns added; or writes nothing."""
    format_of(output)
    vectors = VectorCache(context.workspace.cache_folder)
    table, found = read_pair_table(source, options, columns)
    notes = [*table.warnings, *found.warnings]
    unscored = _count_bad_rows(table, found, skip_bad_rows)
    if unscored:
        notes.append(f"Rows that hold no usable pair, and were written unscored: {unscored:,}.")
    # One chunk is scored sooner than a model is sent.
    cluster = configured_cluster() if table.row_count > ROWS_AT_A_TIME else None
    if cluster is not None:
        cluster.check()
    if exact:
        model = model_of(context.workspace, name)
    else:
        first = (_pair_in(row, found) for row in table.rows())
        upcoming = list(islice((pair for pair in first if isinstance(pair, tuple)), CHECKED_PAIRS))
        model, exact, refusal = fastest_model(
            context.workspace, name, upcoming, progress.part(0, 0)
        )
        notes += filter(None, [refusal])
    added = list(columns_of(model.predict([])))
    header = _renamed(table.header, added, notes)
    tally, chunks = _Tally(table.row_count, progress), _chunks(table, found)
    tally(0.0, "", None)
    folder = model_folder_of(context.workspace, name)
    if cluster is not None:
        predicted = predicted_on(cluster, folder, exact, chunks, Progress(tally))
    else:
        if not exact:
            from clinsts_core.workflows.embedding import with_cached_vectors

            model = with_cached_vectors(model, vectors, folder)
        predicted = predicted_here(model, chunks, Progress(tally))
    with closing(predicted):
        rows = _scored_rows(predicted, tally)
        write_table(output, header + added, rows, numbers=set(added) - {"class"})
    with context.workspace.write() as session:
        context.audit(session, "score", name, rows=table.row_count)
    return ScoredFile(table.row_count, unscored, exact, notes)


def columns_of(predictions: Predictions) -> dict[str, list[float]]:
    """What scoring adds to a file, by column."""
    arrays: dict[str, Any] = {
        "prediction": predictions.scores,
        "class": predictions.classes,
        "low": predictions.low,
        "high": predictions.high,
    }
    return {
        name: [round(value, _DECIMALS) for value in array.tolist()]
        for name, array in arrays.items()
        if array is not None
    }


def _checked(first: str, second: str) -> TextPair:
    pair = NewPair(clean_text(first), clean_text(second))
    check_pair(pair, _SCALE)
    return pair.texts


def _pair_in(row: Row, columns: Columns) -> TextPair | BadRowError:
    if row.problem is not None:
        return BadRowError(row.problem)
    try:
        return _checked(row.cells[columns.sentence1], row.cells[columns.sentence2])
    except BadRowError as problem:
        return problem


def _count_bad_rows(table: Table, columns: Columns, allowed: bool) -> int:
    """A pass of its own, so that a fault in the last row does not waste an hour's scoring."""
    count = 0
    for row in table.rows():
        if isinstance(problem := _pair_in(row, columns), BadRowError):
            if not allowed:
                raise InputError(
                    f"Row {row.number:,} of {table.name} can't be scored. {problem}",
                    "Mend it, or add --skip-bad-rows to write such rows without a score.",
                )
            count += 1
    return count


def _renamed(header: Sequence[str], added: Sequence[str], notes: list[str]) -> list[str]:
    """Keeps the input's own `prediction` or `class` column under another name."""
    names = list(header)
    for index, name in enumerate(header):
        if name in added:
            while names[index] in (*header, *added):
                names[index] = f"input_{names[index]}"
            notes.append(f"The input's column '{name}' was kept as '{names[index]}'.")
    return names


def _chunks(table: Table, columns: Columns) -> Iterator[Chunk[_Rows]]:
    remaining = table.rows()
    while rows := list(islice(remaining, ROWS_AT_A_TIME)):
        found = [_pair_in(row, columns) for row in rows]
        pairs = [pair for pair in found if isinstance(pair, tuple)]
        marked = [(row, isinstance(pair, tuple)) for row, pair in zip(rows, found, strict=True)]
        yield Chunk(pairs, len(rows) / table.row_count, marked)


def _scored_rows(
    predicted: Iterable[tuple[_Rows, Predictions]], tally: _Tally
) -> Iterator[list[Cell]]:
    for rows, predictions in predicted:
        added = columns_of(predictions).values()
        results = zip(*added, strict=True)
        for row, is_scored in rows:
            yield [*row.cells, *(next(results) if is_scored else [None] * len(added))]
        tally.done += len(rows)
