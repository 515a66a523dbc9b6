"""The `data fetch` command."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from clinsts_core.cli.common import JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.importing import print_warnings
from clinsts_core.cli.printing import print_json, say

commands = typer.Typer()
group = typer.Typer(help="Get a public dataset.", no_args_is_help=True)
commands.add_typer(group, name="data")


@group.command()
def fetch(
    name: Annotated[str, typer.Argument(metavar="NAME", help="ja-cr: Japanese case reports.")],
    copy: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Take this copy instead of downloading."),
    ] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="D", help="The name to give it. Default: NAME.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Download a public dataset, check its SHA-256, import it and split it 70/30."""
    from clinsts_core.datasets.public import public_dataset
    from clinsts_core.datasets.tables import InputFile
    from clinsts_core.workflows.datasets.fetching import fetch_dataset
    from clinsts_core.workflows.datasets.managing import describe_dataset

    public = public_dataset(name)
    typer.echo(f"{public.description}\nTerms: {public.terms}", err=as_json)
    context = open_workspace(workspace)
    report = fetch_dataset(context, name, None if copy is None else InputFile.at(copy), dataset)
    summary = describe_dataset(context, (dataset or name).strip())
    print_warnings(report)
    if as_json:
        about = {"name": summary.name, "train": summary.train, "test": summary.test}
        print_json(report.to_json() | about | {"terms": public.terms})
    else:
        say(
            f"{report.describe()} '{summary.name}' has {summary.train:,} training pairs "
            f"and {summary.test:,} test pairs."
        )
