"""Imports a file of pairs or ratings, or shows what importing it would do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from clinsts_core.datasets import headings, limits
from clinsts_core.datasets.columns import Columns, open_pair_table, recognise_columns
from clinsts_core.datasets.incoming import NewPair
from clinsts_core.datasets.parsing import parse_pairs, read_gold, stated_scale
from clinsts_core.datasets.tables import InputFile, ReadOptions, Table
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store.datasets import find_dataset
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.datasets.adding import (
    Destination,
    ImportReport,
    refuse_bad_rows,
    save_pairs,
)
from clinsts_core.workflows.datasets.planning import plan_in, scale_of

PREVIEW_PAIRS = 5
# With this many scores, a scale's top step would be expected to occur.
_SCORES_TO_DOUBT_A_SCALE = 30


@dataclass(frozen=True)
class ImportRequest:
    """`columns` maps a role to a column's name or position from 1, as `parse_columns` gives it."""

    file: InputFile
    destination: Destination
    options: ReadOptions = field(default_factory=ReadOptions)
    columns: Mapping[str, str] = field(default_factory=dict)
    gold: InputFile | None = None
    split: str | None = None
    skip_bad_rows: bool = False


@dataclass(frozen=True)
class ImportPreview:
    report: ImportReport
    scale: Scale
    first_pairs: list[NewPair]


@dataclass(frozen=True)
class _Reading:
    destination: Destination
    pairs: list[NewPair]
    findings: ImportReport


@requires(Role.RESEARCHER)
def import_file(
    context: Context, request: ImportRequest, progress: Progress = SILENT, dry_run: bool = False
) -> ImportReport:
    if dry_run:
        report = preview_import(context, request, progress).report
        refuse_bad_rows(report, request.skip_bad_rows)
        return report
    reading = _read(context.workspace, request, progress.part(0, 0.5))
    progress.report(0.5, "Saving the pairs")
    return save_pairs(
        context,
        reading.destination,
        reading.pairs,
        request.file.name,
        reading.findings,
        request.skip_bad_rows,
    )


@requires(Role.RESEARCHER)
def preview_import(
    context: Context, request: ImportRequest, progress: Progress = SILENT
) -> ImportPreview:
    """Writes nothing, and lists bad rows instead of refusing them."""
    reading = _read(context.workspace, request, progress)
    plan = plan_in(context.workspace, reading.destination, reading.pairs, reading.findings)
    return ImportPreview(plan.report, plan.scale, reading.pairs[:PREVIEW_PAIRS])


def open_import(
    file: InputFile, options: ReadOptions, columns: Mapping[str, str] | None = None
) -> Table:
    table = open_pair_table(file, options, columns, most_rows=limits.MOST_IMPORT_ROWS)
    if not table.row_count:
        raise InputError(f"{file.name} has no rows below its header.", "Add at least one pair.")
    return table


def _read(workspace: Workspace, request: ImportRequest, progress: Progress) -> _Reading:
    split = None if request.split is None else headings.parse_split(request.split)
    table = open_import(request.file, request.options, request.columns)
    columns = recognise_columns(table, request.columns)
    destination = _with_stated_scale(request.destination, table, columns)
    with workspace.read() as session:
        scale = scale_of(session, destination)
        is_new = find_dataset(session, destination.name.strip()) is None
    gold = None if request.gold is None else read_gold(request.gold, table)
    parsed = parse_pairs(table, columns, scale, gold, progress)
    if split is not None:
        if overruled := sum(pair.split not in (None, split) for pair in parsed.pairs):
            parsed.warnings.append(f"--split overrules the file's split ({overruled:,} pairs).")
        for pair in parsed.pairs:
            pair.split = split
    if is_new and destination.scale is None and destination.translation_of is None:
        parsed.warnings += _doubts_about_scale(parsed.pairs, scale)
    if "score" in columns.roles:
        heading = table.header[columns.roles["score"]]
        if (stated := headings.range_in(heading)) and stated != (scale.low, scale.high):
            if is_new and destination.scale is None:
                raise InputError(
                    f"The column '{heading}' names a scale other than {scale}.",
                    f"Say which holds, as in --scale {stated[0]}-{stated[1]}.",
                )
            parsed.warnings.append(f"The column '{heading}' was read on the scale {scale}.")
    findings = ImportReport(rejected=parsed.rejected, warnings=parsed.warnings)
    return _Reading(replace(destination, scale=scale), parsed.pairs, findings)


def _with_stated_scale(destination: Destination, table: Table, columns: Columns) -> Destination:
    stated = stated_scale(table, columns)
    if stated is not None and destination.scale not in (None, stated):
        raise InputError(
            f"{table.name} says that its scale is {stated}, not {destination.scale}.",
            "Leave out --scale.",
        )
    return replace(destination, scale=destination.scale or stated)


def _doubts_about_scale(pairs: list[NewPair], scale: Scale) -> list[str]:
    given = [pair.score for pair in pairs] + [r.score for pair in pairs for r in pair.ratings]
    scores = [score for score in given if score is not None]
    if len(scores) < _SCORES_TO_DOUBT_A_SCALE:
        return []
    if min(scores) < scale.low + 1 and max(scores) > scale.high - 1:
        return []
    return [
        f"The scale was taken to be {scale}, but the scores only run from {min(scores):g} to "
        f"{max(scores):g}. If it is another, say so with --scale at a dataset's first import."
    ]
