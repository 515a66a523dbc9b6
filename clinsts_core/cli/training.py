"""The `train`, `evaluate` and `score` commands."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from clinsts_core.cli import file_options, model_options
from clinsts_core.cli.common import (
    JsonOption,
    WorkspaceOption,
    open_workspace,
    print_json,
    print_table,
    progress_bar,
    say,
    warn,
)
from clinsts_core.errors import InputError

commands = typer.Typer()

RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="The run's name.")]


@commands.command(cls=model_options.ListsCommand)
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
        str | None, typer.Option(metavar="RUN", help="Build voting or the graph on this run.")
    ] = None,
    graph: Annotated[bool, typer.Option("--graph", help="Add the medication graph.")] = False,
    rules: Annotated[
        str | None, typer.Option(metavar="R", help="The graph's rules: consistent or paper.")
    ] = None,
    folds: model_options.FoldsOption = None,
    epochs: model_options.EpochsOption = None,
    seed: model_options.SeedOption = None,
    config: model_options.ConfigOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a model on the labelled training pairs. Run it again to resume it."""
    from clinsts_core.workflows.runs.report import remarks_on
    from clinsts_core.workflows.runs.training import TrainRequest, train_run

    options = model_options.model_options(
        config,
        encoder=encoder,
        graph=graph or None,
        rules=rules,
        folds=folds,
        epochs=epochs,
        seed=seed,
    )
    if rules is not None and not options.get("graph"):
        raise InputError("--rules applies to the medication graph only.", "Add --graph.")
    request = TrainRequest(name, datasets or [], model, base, preset, options)
    with progress_bar() as progress:
        run = train_run(open_workspace(workspace), request, progress)
    for note in remarks_on(run):
        warn(note)
    if as_json:
        print_json(run.to_json())
        return
    card = run.card
    say(f"Trained '{run.name}' on {card.counts.trained:,} pairs in {card.seconds:,.0f} s.")
    for split, figures in run.figures.items():
        say(f"{split}: r {figures.describe('pearson')}, n = {figures.n:,}")


@commands.command()
def evaluate(
    run: RunArgument,
    dataset: Annotated[
        str | None, typer.Option(metavar="D", help="Default: the datasets it was trained on.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="S", help="test (the default), dev or out-of-fold.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a run, with 95% intervals, on pairs that it was not trained on."""
    from clinsts_core.metrics import METRIC_TITLES
    from clinsts_core.workflows.runs.evaluation import evaluate_run

    with progress_bar() as progress:
        evaluation = evaluate_run(open_workspace(workspace), run, dataset, split, progress)
    figures = evaluation.figures
    for warning in filter(None, [*evaluation.warnings, figures.note]):
        warn(warning)
    if as_json:
        print_json(evaluation.to_json())
        return
    say(f"'{run}' on {' + '.join(evaluation.datasets)} ({evaluation.split}): {figures.n:,} pairs")
    rows = [(title, figures.describe(metric)) for metric, title in METRIC_TITLES.items()]
    print_table(("metric", "value (95% interval)"), rows)


@commands.command()
def score(
    run: RunArgument,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A file of pairs.")] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="csv, tsv, jsonl, xlsx or parquet.")
    ] = None,
    pair: Annotated[
        tuple[str, str] | None, typer.Option(metavar="TEXT TEXT", help="Score two sentences.")
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Score in 32-bit floats.")] = False,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Write unusable rows without a score.")
    ] = False,
    columns: file_options.ColumnsOption = None,
    encoding: file_options.EncodingOption = None,
    sheet: file_options.SheetOption = None,
    delimiter: file_options.DelimiterOption = None,
    header: file_options.HeaderOption = None,
    quotes: file_options.QuotesOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a file of pairs, or one pair, from 0 to 5."""
    from clinsts_core.datasets.columns import parse_columns
    from clinsts_core.datasets.tables import ReadOptions
    from clinsts_core.workflows.runs import scoring

    if pair is not None and file is None and output is None:
        predictions = scoring.score_pairs(open_workspace(workspace), run, [pair])
        _print_prediction({k: v[0] for k, v in scoring.columns_of(predictions).items()}, as_json)
        return
    if pair is not None or file is None or output is None:
        raise InputError(
            "It is unclear what to score.", "Give FILE with --output FILE, or --pair TEXT TEXT."
        )
    with progress_bar() as progress:
        scored = scoring.score_file(
            open_workspace(workspace),
            run,
            file,
            output,
            exact,
            progress,
            options=ReadOptions(encoding, sheet, delimiter, header, quotes),
            columns=parse_columns(columns),
            skip_bad_rows=skip_bad_rows,
        )
    for note in scored.notes:
        warn(note)
    if as_json:
        counts = {"rows": scored.rows, "unscored": scored.unscored}
        print_json({**counts, "exact": scored.exact, "warnings": scored.notes})
    else:
        say(f"Scored {scored.rows - scored.unscored:,} pairs into {output}.")


def _print_prediction(result: dict[str, float], as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    interval = f", 90% from {result['low']:.2f} to {result['high']:.2f}" if "low" in result else ""
    say(f"{result['prediction']:.2f} (class {result['class']}{interval})")
