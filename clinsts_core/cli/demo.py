"""The `demo` command."""

from __future__ import annotations

from typing import Annotated

import typer

from clinsts_core.cli.common import JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_json, progress_bar, say

commands = typer.Typer()


@commands.command()
def demo(
    if_empty: Annotated[
        bool, typer.Option("--if-empty", help="Only in a workspace that has never been used.")
    ] = False,
    remove: Annotated[
        bool, typer.Option("--remove", help="Remove the demo, with its runs and raters.")
    ] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Load synthetic pairs and quick runs, so that every page has something to show."""
    from clinsts_core.workflows.demo import load_demo, remove_demo, workspace_is_unused

    context = open_workspace(workspace)
    loaded: dict[str, list[str]] = {"datasets": [], "runs": []}
    if remove:
        remove_demo(context)
    elif not if_empty or workspace_is_unused(context):
        with progress_bar() as progress:
            loaded = load_demo(context, progress)
    if as_json:
        print_json(loaded)
    elif remove:
        say("The demo has been removed.")
    elif loaded["datasets"]:
        say(f"Datasets: {', '.join(loaded['datasets'])}. Runs: {', '.join(loaded['runs'])}.")
        say("The pairs are synthetic and model-labelled, and the raters are simulated.")
