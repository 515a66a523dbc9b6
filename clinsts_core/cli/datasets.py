"""The `datasets` commands: list, rename and delete."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from clinsts_core.cli import common
from clinsts_core.cli.common import JsonOption, WorkspaceOption, YesOption

commands = typer.Typer()
group = typer.Typer()
commands.add_typer(group, name="datasets")

NameArgument = Annotated[str, typer.Argument(metavar="D", help="The dataset's name.")]


@group.callback(invoke_without_command=True)
def list_all(
    call: typer.Context, workspace: WorkspaceOption = None, as_json: JsonOption = False
) -> None:
    """List the datasets, or rename or delete one."""
    if call.invoked_subcommand is not None:
        call.obj = (workspace, as_json)
        return
    from clinsts_core.workflows.datasets.managing import count_ratings, list_datasets

    context = common.open_workspace(workspace)
    listed = [(data, count_ratings(context, data.name)) for data in list_datasets(context)]
    if as_json:
        common.print_json([data.to_json() | {"ratings": ratings} for data, ratings in listed])
    elif not listed:
        common.say("There are no datasets yet. Start with `clinsts import` or `clinsts demo`.")
    else:
        counts = ("pairs", "scored", "train", "dev", "test", "excluded")
        common.print_table(
            ["name", "language", "scale", *counts, "ratings", "note"],
            (
                [
                    *(data.name, data.language, data.scale),
                    *(f"{getattr(data, count):,}" for count in counts),
                    *(f"{ratings:,}", data.note),
                ]
                for data, ratings in listed
            ),
        )


@group.command()
def rename(
    call: typer.Context,
    name: NameArgument,
    new_name: Annotated[str, typer.Argument(metavar="NEW", help="Its new name.")],
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a dataset another name."""
    from clinsts_core.workflows.datasets.managing import rename_dataset

    workspace, as_json = _with_group_options(call, workspace, as_json)
    new_name = rename_dataset(common.open_workspace(workspace), name, new_name)
    if as_json:
        common.print_json({"name": new_name})
    else:
        common.say(f"'{name}' is now '{new_name}'.")


@group.command()
def delete(
    call: typer.Context,
    name: NameArgument,
    yes: YesOption = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete a dataset with its pairs, ratings and studies. Asks first."""
    from clinsts_core.workflows.datasets.managing import delete_dataset, deletion_question

    workspace, as_json = _with_group_options(call, workspace, as_json)
    context = common.open_workspace(workspace)
    common.confirm(deletion_question(context, name), yes)
    delete_dataset(context, name)
    if as_json:
        common.print_json({"deleted": name})
    else:
        common.say(f"Deleted '{name}'.")


def _with_group_options(
    call: typer.Context, workspace: Path | None, as_json: bool
) -> tuple[Path | None, bool]:
    """`datasets --workspace DIR delete D` must not act on the default workspace."""
    group_workspace, group_json = call.obj
    return workspace or group_workspace, as_json or group_json
