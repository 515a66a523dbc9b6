"""The `backup`, `restore` and `doctor` commands."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from clinsts_core.cli.common import JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_json, print_outcome, print_table

commands = typer.Typer()

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a zip file.")]


@commands.command()
def backup(
    file: FileArgument,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the database and the runs to one file, while people go on rating."""
    from clinsts_core.workflows.backup import back_up

    _print_contents(f"Wrote {file}", back_up(open_workspace(workspace), file, overwrite), as_json)


@commands.command()
def restore(
    file: FileArgument,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace a workspace in use, after backing that one up."),
    ] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Verify a backup and bring it back."""
    from clinsts_core.workflows import backup

    _print_contents("Restored", backup.restore(file, workspace, overwrite), as_json)


def _print_contents(what: str, contents: dict[str, int], as_json: bool) -> None:
    print_outcome(
        as_json,
        contents,
        f"{what}. {', '.join(f'{name}: {n:,}' for name, n in contents.items()).capitalize()}.",
    )


@commands.command()
def doctor(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Check the installation and the workspace, and say how to mend what is wrong."""
    from clinsts_core.workflows.doctor import examine

    checks = examine(workspace)
    healthy = all(check.status != "problem" for check in checks)
    if as_json:
        print_json({"healthy": healthy, "checks": [asdict(check) for check in checks]})
    else:
        print_table(
            ("Check", "Status", "Finding"),
            [(c.name, c.status, f"{c.finding} {c.remedy or ''}".strip()) for c in checks],
        )
    if not healthy:
        raise typer.Exit(1)
