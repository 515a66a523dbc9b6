"""The `split` command."""

from __future__ import annotations

from typing import Annotated

import typer

from clinsts_core.cli.common import DatasetOption, JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_outcome, warn

commands = typer.Typer()


@commands.command()
def split(
    dataset: DatasetOption,
    test: Annotated[float, typer.Option(metavar="SHARE", help="The share of test pairs.")] = 0.3,
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same split.")] = 0,
    by: Annotated[
        str,
        typer.Option(metavar="pair|sentence|document|patient", help="What stays on one side."),
    ] = "pair",
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Divide a dataset into training and test pairs, stratified by score."""
    from clinsts_core.workflows.datasets.splitting import split_dataset

    report = split_dataset(open_workspace(workspace), dataset, test, seed, by)
    warn(*report.warnings)
    print_outcome(as_json, vars(report), report.describe())
