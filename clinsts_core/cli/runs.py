"""The `runs` commands."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from clinsts_core.cli.common import (
    JsonOption,
    RunArgument,
    WorkspaceOption,
    YesOption,
    hand_on_to_subcommand,
    open_workspace,
)
from clinsts_core.cli.printing import (
    confirm,
    print_json,
    print_outcome,
    print_records,
    print_table,
    say,
)

commands = typer.Typer()
runs = typer.Typer()
commands.add_typer(runs, name="runs")


@runs.callback(invoke_without_command=True)
def list_runs(
    call: typer.Context, workspace: WorkspaceOption = None, as_json: JsonOption = False
) -> None:
    """List the trained runs; or show, delete, export or import one."""
    if hand_on_to_subcommand(call, workspace, as_json):
        return
    from clinsts_core.workflows.runs import catalog
    from clinsts_core.workflows.runs.report import run_row

    found = catalog.list_runs(open_workspace(workspace))
    if as_json:
        print_json([run.to_json() for run in found])
    elif found:
        print_records([run_row(run) for run in found])
    else:
        say("There are no runs. Train one with: clinsts train --dataset D --name RUN")


@runs.command()
def show(run: RunArgument, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Print a run's model card: its data, settings and figures."""
    from clinsts_core.workflows.runs import catalog, report

    found = catalog.get_run(open_workspace(workspace), run)
    if as_json:
        print_json({**found.to_json(), "card": found.card.model_dump()})
        return
    print_table(("Run", found.name), report.facts_of(found).items())
    if figures := report.figure_rows(found):
        say("")
        print_records(figures)
    say("")
    print_table(("Setting", "Value"), report.settings_of(found).items())
    for remark in report.remarks_on(found):
        say(f"Note: {remark}")


@runs.command()
def delete(
    run: RunArgument,
    yes: YesOption = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete a run with its weights and predictions."""
    from clinsts_core.workflows.runs import catalog

    context = open_workspace(workspace)
    catalog.get_run(context, run)
    confirm(f"Delete the run '{run}' with its weights and predictions?", yes)
    catalog.delete_run(context, run)
    print_outcome(as_json, {"deleted": run}, f"Deleted '{run}'.")


@runs.command()
def export(
    run: RunArgument,
    output: Annotated[Path, typer.Option(metavar="DIR|ZIP", help="A new folder, or a .zip file.")],
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a run as one folder, for another workspace or a notebook."""
    from clinsts_core.workflows.runs.transfer import export_run

    export_run(open_workspace(workspace), run, output)
    print_outcome(as_json, {"name": run, "output": str(output)}, f"Exported '{run}' to {output}.")


@runs.command("import")
def import_exported(
    source: Annotated[Path, typer.Argument(metavar="DIR|ZIP", help="An exported run.")],
    name: Annotated[str | None, typer.Option(metavar="RUN", help="Default: its own.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a run that was exported from another workspace."""
    from clinsts_core.workflows.runs.transfer import import_run

    run = import_run(open_workspace(workspace), source, name)
    print_outcome(as_json, run.to_json(), f"Imported '{run.name}'.")
