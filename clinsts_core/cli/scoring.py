"""The `evaluate` and `score` commands."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from clinsts_core.cli import file_options
from clinsts_core.cli.common import JsonOption, RunArgument, WorkspaceOption, open_workspace
from clinsts_core.cli.flag_groups import with_flag_groups
from clinsts_core.cli.printing import print_json, print_table, progress_bar, say, warn
from clinsts_core.errors import InputError

commands = typer.Typer()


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
    warn(*filter(None, [*evaluation.warnings, figures.note]))
    if as_json:
        print_json(evaluation.to_json())
        return
    say(f"'{run}' on {' + '.join(evaluation.datasets)} ({evaluation.split}): {figures.n:,} pairs")
    rows = [(title, figures.describe(metric)) for metric, title in METRIC_TITLES.items()]
    print_table(("metric", "value (95% interval)"), rows)


@commands.command()
@with_flag_groups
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
    *,
    file_flags: file_options.FileFlags,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a file of pairs, or one pair, from 0 to 5."""
    from clinsts_core.datasets.columns import parse_columns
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
            options=file_flags.read_options(),
            columns=parse_columns(columns),
            skip_bad_rows=skip_bad_rows,
        )
    warn(*scored.notes)
    if as_json:
        counts = {"rows": scored.rows, "unscored": scored.unscored}
        print_json({**counts, "exact": scored.exact, "warnings": scored.notes})
    else:
        say(f"Pairs scored into {output}: {scored.rows - scored.unscored:,}.")


def _print_prediction(result: dict[str, float], as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    interval = f", 90% from {result['low']:.2f} to {result['high']:.2f}" if "low" in result else ""
    say(f"{result['prediction']:.2f} (class {result['class']}{interval})")
