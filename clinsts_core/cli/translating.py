"""The `translate` command."""

from __future__ import annotations

from typing import Annotated

import typer

from clinsts_core.cli.common import DatasetOption, JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_outcome, progress_bar, warn

commands = typer.Typer()


@commands.command()
def translate(
    dataset: DatasetOption,
    into: Annotated[str, typer.Option(metavar="D2", help="The new dataset's name.")],
    translator: Annotated[
        str, typer.Option(metavar="ID|DIR", help="A sequence-to-sequence model; it runs here.")
    ],
    to: Annotated[
        str | None, typer.Option(metavar="CODE", help="For a model of several languages: ja, de...")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Translate a dataset into a new one, which keeps its ids, scores and split."""
    from clinsts_core.workflows.translation import TranslationRequest, translate_dataset

    request = TranslationRequest(dataset, into, translator, to)
    with progress_bar() as progress:
        report = translate_dataset(open_workspace(workspace), request, progress)
    warn(*report.warnings)
    print_outcome(
        as_json,
        {"added": report.added, "warnings": report.warnings},
        f"Added {report.added:,} translated pairs to '{into}'.",
    )
