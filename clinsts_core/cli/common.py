"""The flags that most commands share. Heavy imports wait until a command runs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from clinsts_core.workflows.context import Context

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        metavar="DIR",
        help="The workspace folder. Default: CLINSTS_WORKSPACE, else your data directory.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
DatasetOption = Annotated[str, typer.Option("--dataset", metavar="D", help="The dataset's name.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="The run's name.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def open_workspace(folder: Path | None) -> Context:
    from clinsts_core.workflows.context import open_context

    return open_context(folder)


def hand_on_to_subcommand(call: typer.Context, workspace: Path | None, as_json: bool) -> bool:
    """`datasets --workspace DIR delete D` must act on DIR. False if no subcommand follows."""
    if call.invoked_subcommand is None:
        return False
    call.default_map = {call.invoked_subcommand: {"workspace": workspace, "as_json": as_json}}
    return True
