"""The `import` command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clinsts_core.cli import file_options
from clinsts_core.cli.common import DatasetOption, JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.flag_groups import with_flag_groups
from clinsts_core.cli.printing import print_json, print_outcome, progress_bar, warn

if TYPE_CHECKING:
    from clinsts_core.workflows.datasets.adding import ImportReport

commands = typer.Typer()

_SKIPPED_ROWS_SHOWN = 20


@commands.command("import")
@with_flag_groups
def import_pairs(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="CSV, TSV, TXT, xls, xlsx, JSON, JSON Lines, Parquet."),
    ],
    dataset: DatasetOption,
    split: Annotated[
        str | None, typer.Option(metavar="train|dev|test", help="Put every pair in this split.")
    ] = None,
    columns: file_options.ColumnsOption = None,
    gold: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The scores, one a line, as in n2c2.")
    ] = None,
    scale: Annotated[
        str | None, typer.Option(metavar="LOW-HIGH", help="A new dataset's scale. Default: 0-5.")
    ] = None,
    translation_of: Annotated[
        str | None,
        typer.Option(metavar="D", help="The pairs are translations of this dataset's, by id."),
    ] = None,
    *,
    file_flags: file_options.FileFlags,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Import the good rows, and list the others.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Report what would happen, and write nothing.")
    ] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add the pairs and ratings in a file to a dataset."""
    from clinsts_core.datasets.columns import parse_columns
    from clinsts_core.datasets.tables import InputFile
    from clinsts_core.pairs import Scale
    from clinsts_core.workflows.datasets.adding import Destination, RejectedRowsError
    from clinsts_core.workflows.datasets.importing import ImportRequest, import_file

    request = ImportRequest(
        InputFile.at(file),
        Destination(
            dataset, None if scale is None else Scale.parse(scale), translation_of=translation_of
        ),
        file_flags.read_options(),
        parse_columns(columns),
        None if gold is None else InputFile.at(gold),
        split,
        skip_bad_rows,
    )
    context = open_workspace(workspace)
    try:
        with progress_bar() as progress:
            report = import_file(context, request, progress, dry_run)
    except RejectedRowsError as refusal:
        warn(*refusal.report.warnings)
        if as_json:
            print_json(refusal.report.to_json())
        raise
    print_warnings(report)
    print_outcome(
        as_json, report.to_json(), report.describe() + (" Nothing was written." if dry_run else "")
    )


def print_warnings(report: ImportReport) -> None:
    warn(*report.warnings)
    for row, reason in report.rejected[:_SKIPPED_ROWS_SHOWN]:
        warn(f"Skipped row {row}: {reason}")
    if len(report.rejected) > _SKIPPED_ROWS_SHOWN:
        warn("More rows were skipped; --json lists them all.")
