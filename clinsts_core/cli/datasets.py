"""The `datasets` commands: list, rename and delete."""

from __future__ import annotations

from typing import Annotated

import typer

from clinsts_core.cli.common import (
    JsonOption,
    WorkspaceOption,
    YesOption,
    hand_on_to_subcommand,
    open_workspace,
)
from clinsts_core.cli.printing import confirm, print_json, print_outcome, print_table, say

commands = typer.Typer()
group = typer.Typer()
commands.add_typer(group, name="datasets")

NameArgument = Annotated[str, typer.Argument(metavar="D", help="The dataset's name.")]


@group.callback(invoke_without_command=True)
def list_all(
    call: typer.Context, workspace: WorkspaceOption = None, as_json: JsonOption = False
) -> None:
    """List the datasets, or rename or delete one."""
    if hand_on_to_subcommand(call, workspace, as_json):
        return
    from clinsts_core.workflows.datasets.managing import count_ratings, list_datasets

    context = open_workspace(workspace)
    listed = [(data, count_ratings(context, data.name)) for data in list_datasets(context)]
    if as_json:
        print_json([data.to_json() | {"ratings": ratings} for data, ratings in listed])
    elif not listed:
        say("There are no datasets yet. Start with `clinsts import` or `clinsts demo`.")
    else:
        counts = ("pairs", "scored", "train", "dev", "test", "excluded")
        print_table(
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
    name: NameArgument,
    new_name: Annotated[str, typer.Argument(metavar="NEW", help="Its new name.")],
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a dataset another name."""
    from clinsts_core.workflows.datasets.managing import rename_dataset

    new_name = rename_dataset(open_workspace(workspace), name, new_name)
    print_outcome(as_json, {"name": new_name}, f"'{name}' is now '{new_name}'.")


@group.command()
def delete(
    name: NameArgument,
    yes: YesOption = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete a dataset with its pairs, ratings and studies. Asks first."""
    from clinsts_core.workflows.datasets.managing import delete_dataset, deletion_question

    context = open_workspace(workspace)
    confirm(deletion_question(context, name), yes)
    delete_dataset(context, name)
    print_outcome(as_json, {"deleted": name}, f"Deleted '{name}'.")
