"""The `erase` command."""

from __future__ import annotations

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from clinsts_core.cli.common import JsonOption, WorkspaceOption, YesOption, open_workspace
from clinsts_core.cli.printing import confirm, print_outcome, warn
from clinsts_core.errors import ClinSTSError, InputError

commands = typer.Typer()


@commands.command()
def erase(
    purge: Annotated[
        bool, typer.Option("--purge", help="Only clear deleted text out of the database's files.")
    ] = False,
    yes: YesOption = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase every sentence that holds a text.

    The text is read from standard input, which keeps it out of the shell's history.
    """
    from clinsts_core.workflows import erasure

    context = open_workspace(workspace)
    if purge:
        if not erasure.purge(context):
            raise ClinSTSError("Another program is reading the database.", "Let it finish first.")
        print_outcome(as_json, {"purged": True}, "Deleted text has been cleared out.")
        return
    print("Erase the sentences that hold: ", end="", file=sys.stderr, flush=True)
    text = sys.stdin.readline()
    found = erasure.find_sentences(context, text)
    if len(found) >= erasure.MOST_FOUND:
        raise InputError(f"{erasure.MOST_FOUND} or more sentences hold that.", "Give more of it.")
    if found:
        confirm("\n".join([*found.values(), f"Erase these {len(found)} for good?"]), yes)
    result = erasure.erase_sentences(context, found, text)
    warn(*result.warnings)
    print_outcome(
        as_json,
        asdict(result),
        f"Sentences erased: {result.sentences:,}. Pairs excluded: {result.pairs:,}.",
    )
