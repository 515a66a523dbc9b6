"""The training matrix of Mutinda et al. (2021), and the learning curve."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from clinsts_core.analysis.figures.comparison import learning_curve
from clinsts_core.analysis.figures.grids import heat_map
from clinsts_core.analysis.leaderboard import figure_cells
from clinsts_core.analysis.tables import Table
from clinsts_core.metrics import METRIC_TITLES, metric_style
from clinsts_core.models.settings import KINDS
from clinsts_core.ui.analysis.tables import show_table
from clinsts_core.ui.charts import show_chart
from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.jobs import watch_jobs
from clinsts_core.ui.layout import empty_state
from clinsts_core.ui.messages import errors_shown, notice, notices
from clinsts_core.ui.pickers import DEMO_NOTE
from clinsts_core.ui.times import local_time
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import list_datasets
from clinsts_core.workflows.runs import curve, experiments, matrix
from clinsts_core.workflows.runs.experiments import ExperimentView
from clinsts_core.workflows.runs.matrix import MatrixRow

# Five datasets already make 31 combinations.
_MOST_MATRIX_DATASETS = 5


def matrix_tab(context: Context, metric: str) -> None:
    st.caption("Trains a model on every combination of the datasets, and tests each on them all.")
    if not (names := _scored_datasets(context)):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect(
            "Datasets",
            names,
            names[:2],
            max_selections=_MOST_MATRIX_DATASETS,
            key="matrix.datasets",
            wrap=True,
        )
        kind = st.selectbox("Model", KINDS, key="matrix.kind", width=180)
        typed = st.text_input(
            "Encoders",
            placeholder="The default",
            help="Hugging Face ids or folders, between commas.",
            disabled=kind == "lexical",
        )
        encoders = [name.strip() for name in typed.split(",") if name.strip() and kind != "lexical"]
        combinations = matrix.all_combinations(chosen)
        count = len(combinations) * max(len(encoders), 1)
        label = "Queue one training" if count == 1 else f"Queue {count} trainings"
        queued = st.button(label, type="primary", disabled=not chosen)
    if queued:
        with errors_shown():
            matrix.queue_matrix(context, matrix.MatrixRequest(combinations, chosen, kind, encoders))
    if view := _pick_result(context, matrix.MATRIX, "test"):
        _matrix_result(context, matrix.matrix_rows(view.result), metric)


def curve_tab(context: Context, metric: str) -> None:
    st.caption("Would more ratings help? Trains on half the pairs, a quarter, and so on.")
    if not (names := _scored_datasets(context)):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect("Datasets", names, names[:1], key="curve.datasets", wrap=True)
        kind = st.selectbox("Model", KINDS, key="curve.kind", width=180)
        queued = st.button("Queue the curve", type="primary", disabled=not chosen)
    if queued:
        with errors_shown():
            curve.queue_curve(context, curve.CurveRequest(chosen, kind))
    if view := _pick_result(context, curve.CURVE, "datasets"):
        notice(view.result["verdict"])
        points = curve.curve_points(view.result)
        sizes, estimates = [one.pairs for one in points], [one.figures[metric] for one in points]
        show_chart(learning_curve(sizes, estimates, metric), key="compare.curve")
        rows = [[f"{point.pairs:,}", *figure_cells(point.figures)] for point in points]
        table = Table("Learning curve", ["Training pairs", *METRIC_TITLES.values()], rows)
        show_table(context, table, f"Each is measured on the same {points[0].figures.n:,} pairs.")


def _scored_datasets(context: Context) -> list[str]:
    names = [dataset.name for dataset in list_datasets(context) if dataset.scored]
    if not names:
        advice = "Rate or import some, or load the demo on the Home page."
        empty_state("No dataset has scored pairs yet", advice, "datasets", "Import pairs")
    return names


def _pick_result(context: Context, kind: str, datasets_field: str) -> ExperimentView | None:
    watch_jobs(context, kind)
    views = {view.id: view for view in experiments.list_experiments(context, kind)}
    if not views:
        return None

    def title(key: int) -> str:
        view = views[key]
        subject = f"{view.result['model']} on {', '.join(view.request[datasets_field])}"
        return " · ".join([subject, local_time(view.created_at)] + [DEMO_NOTE] * view.is_demo)

    st.divider()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = views[st.selectbox("Result", list(views), format_func=title)]
        confirm_button(
            "Delete this result",
            "Its figures come back only by training again. Delete it?",
            lambda: experiments.delete_experiment(context, view.id),
            key=f"{kind}.delete",
        )
    notices(view.result["warnings"], "warning")
    return view


def _matrix_result(context: Context, rows: Sequence[MatrixRow], metric: str) -> None:
    tests = list(dict.fromkeys(row.test for row in rows))
    for encoder in dict.fromkeys(row.encoder for row in rows):
        cells = {(tuple(row.train), row.test): row for row in rows if row.encoder == encoder}
        trainings = list(dict.fromkeys(train for train, _ in cells))
        figure = heat_map(
            [[cells[train, test].figures[metric].value for test in tests] for train in trainings],
            [" + ".join(train) for train in trainings],
            tests,
            title=METRIC_TITLES[metric] + (f", {encoder}" if encoder else ""),
            style=metric_style(metric),
            row_title="Trained on",
            column_title="Tested on",
        )
        show_chart(figure, key=f"compare.matrix.{encoder}")
    header = ["Encoder"] * any(row.encoder for row in rows)
    header += ["Trained on", "Tested on", "Pairs", *METRIC_TITLES.values()]
    cells_of_rows = [
        [
            *([row.encoder] if row.encoder else []),
            *(" + ".join(row.train), row.test, f"{row.figures.n:,}"),
            *figure_cells(row.figures),
        ]
        for row in rows
    ]
    show_table(context, Table("Training matrix", header, cells_of_rows))
