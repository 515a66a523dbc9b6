"""The `train` command."""

from __future__ import annotations

from typing import Annotated

import typer

from clinsts_core.cli import model_options
from clinsts_core.cli.common import JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.flag_groups import with_flag_groups
from clinsts_core.cli.printing import print_json, progress_bar, say, warn
from clinsts_core.errors import InputError

commands = typer.Typer()


@commands.command(cls=model_options.ListsCommand)
@with_flag_groups
def train(
    name: Annotated[str, typer.Option("--name", metavar="RUN", help="The new run's name.")],
    datasets: Annotated[
        list[str] | None,
        typer.Option("--dataset", metavar="D...", help="One or more datasets to train on."),
    ] = None,
    model: model_options.ModelOption = None,
    encoder: model_options.EncoderOption = None,
    preset: model_options.PresetOption = None,
    base: Annotated[
        str | None, typer.Option(metavar="RUN", help="Build voting, distilled or the graph on it.")
    ] = None,
    graph: Annotated[bool, typer.Option("--graph", help="Add the medication graph.")] = False,
    rules: Annotated[
        str | None, typer.Option(metavar="R", help="The graph's rules: consistent or paper.")
    ] = None,
    *,
    training: model_options.TrainingFlags,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a model on the labelled training pairs. Run it again to resume it."""
    from clinsts_core.workflows.runs.report import remarks_on
    from clinsts_core.workflows.runs.training import TrainRequest, train_run

    options = training.settings(encoder=encoder, graph=graph or None, rules=rules)
    if rules is not None and not options.get("graph"):
        raise InputError("--rules applies to the medication graph only.", "Add --graph.")
    request = TrainRequest(name, datasets or [], model, base, preset, options)
    with progress_bar() as progress:
        run = train_run(open_workspace(workspace), request, progress)
    warn(*remarks_on(run))
    if as_json:
        print_json(run.to_json())
        return
    card = run.card
    say(f"Trained '{run.name}' on {card.counts.trained:,} pairs in {card.seconds:,.0f} s.")
    for split, figures in run.figures.items():
        say(f"{split}: r {figures.describe('pearson')}, n = {figures.n:,}")
