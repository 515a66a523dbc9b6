"""The `meds lexicon` commands."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from clinsts_core.cli.common import JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.file_options import DelimiterOption, EncodingOption, SheetOption
from clinsts_core.cli.printing import print_json, print_outcome, print_records, say, warn

lexicon = typer.Typer(help="Add drug names to the bundled ones.", no_args_is_help=True)


@lexicon.command()
def add(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="FILE|DIR",
            help="RxNorm's RRF files, Japan's drug price list, or a table of name and agent.",
        ),
    ],
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    delimiter: DelimiterOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add drug names. They take precedence over the bundled ones; trained runs do not change."""
    from clinsts_core.datasets.lexicons.reading import files_at
    from clinsts_core.datasets.tables import ReadOptions
    from clinsts_core.workflows.medication.lexicon import add_lexicon

    options = ReadOptions(encoding=encoding, sheet=sheet, delimiter=delimiter)
    report = add_lexicon(open_workspace(workspace), files_at(source), options)
    warn(*report.warnings)
    print_outcome(
        as_json,
        {"added": report.added, "warnings": report.warnings},
        f"Names added: {report.added:,}.",
    )


@lexicon.command("list")
def list_files(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List the files that were added."""
    from clinsts_core.workflows.medication.lexicon import list_lexicon_files

    rows = [
        {"number": file.id, "name": file.name, "kind": file.kind, "names": file.size}
        for file in list_lexicon_files(open_workspace(workspace))
    ]
    if as_json:
        print_json(rows)
    elif rows:
        print_records(rows)
    else:
        say("Only the bundled lexicon is in use.")


@lexicon.command()
def remove(
    number: Annotated[int, typer.Argument(metavar="NUMBER", help="As `list` shows it.")],
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take an added file's names out again."""
    from clinsts_core.workflows.medication.lexicon import remove_lexicon_file

    remove_lexicon_file(open_workspace(workspace), number)
    print_outcome(as_json, {"removed": number}, "Removed.")
