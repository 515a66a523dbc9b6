"""The `export` command."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from clinsts_core.cli.common import DatasetOption, JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_outcome, warn

commands = typer.Typer()


@commands.command()
def export(
    dataset: DatasetOption,
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="Ending in .csv, .tsv, .jsonl, .xlsx or .parquet.")
    ],
    ratings: Annotated[
        bool, typer.Option("--ratings", help="One row a rating, with its rater, time and comment.")
    ] = False,
    file_format: Annotated[
        str | None,
        typer.Option("--format", metavar="F", help="n2c2, or a format other than the extension's."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="train|dev|test", help="Only the pairs of this split.")
    ] = None,
    skip_excluded: Annotated[
        bool, typer.Option("--skip-excluded", help="Leave out the pairs that were excluded.")
    ] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a dataset's pairs and reference scores, or its ratings, to a file."""
    from clinsts_core.workflows.datasets.exporting import ExportRequest, export_dataset

    request = ExportRequest(dataset, ratings, file_format, split, skip_excluded)
    report = export_dataset(open_workspace(workspace), request, output)
    warn(*report.warnings)
    print_outcome(as_json, vars(report), f"Rows written to {output}: {report.rows:,}.")
