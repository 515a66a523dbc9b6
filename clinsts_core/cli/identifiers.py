"""The `identifiers` command."""

from __future__ import annotations

from typing import Annotated

import typer

from clinsts_core.cli.common import DatasetOption, JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_json, print_outcome, print_table, say, warn
from clinsts_core.errors import InputError

commands = typer.Typer()


@commands.command()
def identifiers(
    dataset: DatasetOption,
    mask: Annotated[
        bool, typer.Option("--mask", help="Replace each with its kind, such as [phone], for good.")
    ] = False,
    exclude: Annotated[bool, typer.Option("--exclude", help="Exclude their pairs.")] = False,
    keep: Annotated[bool, typer.Option("--keep", help="Mark them as harmless.")] = False,
    sentence: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Only this sentence. May be repeated.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a dataset's likely identifiers, or mask, exclude or keep them."""
    from clinsts_core.datasets.mining.identifiers import CAUTION
    from clinsts_core.workflows.mining.identifiers import flagged_sentences, review_identifiers

    if mask + exclude + keep > 1:
        raise InputError("Two decisions were given.", "Give one of --mask, --exclude and --keep.")
    context = open_workspace(workspace)
    flagged = {found.id: found for found in flagged_sentences(context, dataset)}
    if unknown := [number for number in sentence or () if number not in flagged]:
        raise InputError(
            f"Sentence {unknown[0]} is not among the flagged ones.",
            "Run the command without --sentence to see their ids.",
        )
    warn(CAUTION)
    if mask or exclude or keep:
        review = review_identifiers(
            context, dataset, "mask" if mask else "exclude" if exclude else "keep", sentence or None
        )
        warn(*review.warnings)
        print_outcome(as_json, vars(review), review.describe())
        return
    listed = [flagged[number] for number in sentence or flagged]
    if as_json:
        print_json({"flagged": [found.to_json() for found in listed]})
    elif listed:
        rows = [(found.id, found.kinds, found.text) for found in listed]
        print_table(["sentence", "found", "text"], rows)
    else:
        say("No likely identifier is waiting for review.")
