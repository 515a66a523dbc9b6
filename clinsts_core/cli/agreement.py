"""The `agreement` command."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from clinsts_core.cli.common import DatasetOption, JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_json, print_table, say, warn

commands = typer.Typer()


@commands.command()
def agreement(
    dataset: DatasetOption,
    relaxed: Annotated[
        bool, typer.Option("--relaxed", help="Merge the scores into 0, 1-2, 3-4 and 5.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the study report, as HTML.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how well the raters agree, with 95% intervals."""
    from clinsts_core.workflows.agreement import measure_agreement, write_study_report

    context = open_workspace(workspace)
    study = measure_agreement(context, dataset, relaxed)
    if report is not None:
        write_study_report(context, dataset, report)
    warn(*study.notes)
    if as_json:
        print_json(study.to_json())
        return
    for table in study.tables():
        say(table.title)
        print_table(table.columns, table.rows)
        say("")
