"""The `matrix` and `reproduce` commands."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from clinsts_core.cli import model_options
from clinsts_core.cli.common import DatasetOption, JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.flag_groups import with_flag_groups
from clinsts_core.cli.printing import (
    print_json,
    print_records,
    print_table,
    progress_bar,
    say,
    warn,
)

if TYPE_CHECKING:
    from clinsts_core.workflows.runs.experiments import ExperimentView

commands = typer.Typer()
reproduce = typer.Typer(no_args_is_help=True, help="Rebuild a paper's table on your own data.")
commands.add_typer(reproduce, name="reproduce")

_MATRIX_COLUMNS = {
    "pearson": "r",
    "class_pearson": "strict r",
    "accuracy": "strict accuracy",
    "relaxed_class_pearson": "relaxed r",
    "relaxed_accuracy": "relaxed accuracy",
}


@commands.command(cls=model_options.ListsCommand)
@with_flag_groups
def matrix(
    train: Annotated[
        list[str], typer.Option(metavar="D[+D...]...", help="Training sets, such as: a b a+b")
    ],
    test: Annotated[list[str], typer.Option(metavar="D...", help="Datasets to test on.")],
    encoders: Annotated[
        list[str] | None, typer.Option("--encoder", metavar="E...", help="Encoders to compare.")
    ] = None,
    model: model_options.ModelOption = None,
    preset: model_options.PresetOption = None,
    *,
    training: model_options.TrainingFlags,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test each training combination on each test set. The default model is the classifier."""
    from clinsts_core.workflows.runs import matrix as workflow

    context = open_workspace(workspace)
    options = training.settings()
    combinations = [workflow.parse_combination(context, text) for text in train]
    request = workflow.MatrixRequest(combinations, test, model, encoders or [], preset, options)
    with progress_bar() as progress:
        result = _result_of(workflow.run_matrix(context, request, progress))
    warn(*result["warnings"])
    if as_json:
        print_json({key: result[key] for key in ("model", "rows", "warnings")})
        return
    rows = [
        (
            row.test,
            row.encoder or "none",
            " + ".join(row.train),
            row.figures.n,
            *map(row.figures.describe, _MATRIX_COLUMNS),
        )
        for row in sorted(workflow.matrix_rows(result), key=lambda row: test.index(row.test))
    ]
    print_table(("test", "encoder", "train", "n", *_MATRIX_COLUMNS.values()), rows)


@reproduce.command()
@with_flag_groups
def kades(
    dataset: DatasetOption,
    encoder: model_options.EncoderOption = None,
    *,
    training: model_options.TrainingFlags,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Table 1 of Kades et al. (2021). Its 150 folds are slow: --folds 5 is a good start."""
    from clinsts_core.workflows.runs import reproduction

    request = reproduction.KadesRequest(dataset, training.settings(encoder=encoder))
    with progress_bar() as progress:
        context = open_workspace(workspace)
        result = _result_of(reproduction.reproduce_kades(context, request, progress))
    if as_json:
        print_json({key: result[key] for key in ("rows", "deviations")})
        return
    print_records(reproduction.table_of(result))
    say("\nDeviations from the paper:")
    for deviation in result["deviations"]:
        say(f"- {deviation}")


def _result_of(experiment: ExperimentView) -> dict[str, Any]:
    from clinsts_core.workflows.runs.report import DEMO_REMARK

    if experiment.is_demo:
        warn(DEMO_REMARK)
    return experiment.result
