"""The Compare page's table of runs, leaderboard, differences and errors side by side."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from clinsts_core.analysis import leaderboard as tables
from clinsts_core.analysis.comparison import Statistics
from clinsts_core.analysis.entrants import Comparison
from clinsts_core.analysis.figures import comparison as figures
from clinsts_core.analysis.tables import Table
from clinsts_core.metrics import METRIC_TITLES, METRICS
from clinsts_core.progress import duration
from clinsts_core.ui.analysis.tables import show_table
from clinsts_core.ui.charts import show_chart
from clinsts_core.ui.downloads import download_button
from clinsts_core.ui.jobs import watch_jobs
from clinsts_core.ui.layout import page_link
from clinsts_core.ui.messages import notice
from clinsts_core.ui.pickers import DEMO_NOTE
from clinsts_core.ui.text import plain
from clinsts_core.ui.times import local_time
from clinsts_core.workflows.analysis import comparing, reporting
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.runs.card import HELD_OUT_SPLITS
from clinsts_core.workflows.runs.catalog import RunSummary

_RUNS_AT_FIRST = 5
_RUNS_KEY = "compare.runs"


def pick_metric() -> str:
    return st.selectbox(
        "Metric", METRICS, format_func=METRIC_TITLES.__getitem__, key="compare.metric", width=220
    )


def pick_comparison(runs: Sequence[RunSummary], disabled: bool) -> tuple[list[str], str | None]:
    """The runs and the split."""
    names = [run.name for run in runs]
    if _RUNS_KEY not in st.session_state:
        st.session_state[_RUNS_KEY] = _runs_at_first(runs)
    elif gone := set(st.session_state[_RUNS_KEY]) - set(names):
        st.session_state[_RUNS_KEY] = [n for n in st.session_state[_RUNS_KEY] if n not in gone]
    chosen = st.multiselect(
        "Runs",
        names,
        key=_RUNS_KEY,
        placeholder="Choose the runs to compare",
        wrap=True,
        disabled=disabled,
    )
    split = st.selectbox(
        "Pairs",
        HELD_OUT_SPLITS,
        index=None,
        placeholder="Test, if there are any",
        key="compare.split",
        disabled=disabled,
        width=220,
        help="Choose between runs on out-of-fold pairs, and keep the test pairs for the end.",
    )
    return chosen, split


def all_runs(context: Context, runs: Sequence[RunSummary]) -> None:
    rows = []
    for run in reversed(runs):
        split, own = next(iter(run.figures.items()), ("–", None))
        remarks = [DEMO_NOTE] * run.is_demo + ["older than its labels"] * bool(run.out_of_date)
        rows.append(
            [
                f"{run.name} ({'; '.join(remarks)})" if remarks else run.name,
                run.model_title,
                " + ".join(run.datasets),
                f"{own.n:,} {split}" if own else split,
                *(tables.figure_cells(own, ("pearson", "accuracy")) if own else "––"),
                duration(run.card.seconds),
                local_time(run.created_at),
            ]
        )
    header = ["Run", "Model", "Trained on", "Measured on", "Pearson r", "Accuracy", "Took", "Made"]
    caption = "Each on its own held-out pairs, with the labels as they were when it was trained."
    show_table(context, Table("All runs", header, rows), caption)


def leaderboard_tab(context: Context, comparison: Comparison, metric: str) -> None:
    statistics = _statistics(context, comparison)
    if statistics is None:
        return
    ceiling = reporting.raters_ceiling(context, comparison)
    caption = f"{comparison.description} Intervals are 95%. Relaxed merges 1 with 2, and 3 with 4."
    if ceiling is not None:
        caption += f" {tables.CEILING_NOTE}"
    show_table(context, tables.leaderboard(comparison, statistics, metric, ceiling), caption)
    if differences := [one for one in statistics.differences if one.metric == metric]:
        show_table(
            context,
            tables.difference_table(comparison.names, differences),
            "Every run is measured on the same resamples of the pairs. With three or more runs, "
            "the p-values and verdicts allow for the number of comparisons; the intervals do not.",
        )
        show_chart(
            figures.difference_plot(comparison.names, differences), key="compare.differences"
        )
    else:
        _ask_for_a_rival("test whether the two really differ")
    if (settings := tables.differing_settings(comparison)).rows:
        show_table(context, settings)
    _report(context, comparison, metric)


def errors_tab(context: Context, comparison: Comparison) -> None:
    st.caption(plain(comparison.description))
    show_chart(figures.error_by_true_score(comparison), key="compare.by_score")
    if subsets := reporting.compared_subsets(context, comparison):
        for column, (title, sets) in zip(st.columns(2), subsets.items(), strict=True):
            with column:
                show_chart(figures.runs_by_subset(comparison, sets, title), key=f"compare.{title}")
    else:
        notice("Errors by slice and by cluster appear here once one of these runs has a map.")
        page_link("errors", "Make a map", run=comparison.names[0])
    for place, run in enumerate(comparison.entrants):
        left, right = st.columns(2)
        with left:
            show_chart(figures.predicted_against_true(run), key=f"compare.scatter.{place}")
        with right:
            show_chart(figures.confusion_matrix(run), key=f"compare.confusion.{place}")


def gaps_tab(context: Context, comparison: Comparison) -> None:
    names = comparison.names
    if len(names) < 2:
        _ask_for_a_rival("see where the two differ")
        return
    left, right = st.columns(2)
    first = left.selectbox("One run", names)
    second = right.selectbox("Another", [name for name in names if name != first])
    table = tables.widest_gaps(comparison, names.index(first), names.index(second))
    if table.rows:
        show_table(context, table, comparison.description)
    else:
        notice("These two runs give every pair the same score.")


def _ask_for_a_rival(purpose: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"Add a second run above to {purpose}.", width="content")
        page_link("train", "Train another")


def _statistics(context: Context, comparison: Comparison) -> Statistics | None:
    with st.spinner("Resampling the pairs"):
        statistics = comparing.ready_statistics(context, comparison)
    if statistics is None:
        jobs = watch_jobs(
            context,
            comparing.COMPARISON_JOB,
            lambda job: job.parameters["runs"] == comparison.names,
        )
        if not any(job.is_active for job in jobs):
            notice(f"{comparison.description} So many are resampled in the background.")
            if st.button("Compare these runs", type="primary"):
                comparing.queue_comparison(context, comparison)
                st.rerun()
    return statistics


def _report(context: Context, comparison: Comparison, metric: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with_sentences = bool(st.session_state.get("compare.sentences"))
        download_button(
            "The whole comparison, as one offline HTML file",
            "comparison with sentences.html" if with_sentences else "comparison.html",
            lambda file: reporting.write_comparison_report(
                context, comparison, file, metric, with_sentences
            ),
        )
        st.checkbox(
            "Include sentences",
            key="compare.sentences",
            help="Adds the pairs where runs differ most, and the clusters' words. Without them "
            "the file holds no patient text.",
        )


def _runs_at_first(runs: Sequence[RunSummary]) -> list[str]:
    """The linked run, else the newest that has a rival, with the others on its datasets."""

    def with_rivals(first: RunSummary) -> list[str]:
        rivals = (run for run in reversed(runs) if set(run.dataset_ids) & set(first.dataset_ids))
        return list(dict.fromkeys(run.name for run in (first, *rivals)))[:_RUNS_AT_FIRST]

    linked = [run for run in runs if run.name == st.query_params.get("run")]
    choices = [with_rivals(run) for run in linked or reversed(runs)]
    return next((names for names in choices if len(names) > 1), choices[0])
