"""The finished runs: their list, each one's model card, and moving one in or out."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from clinsts_core.metrics import METRIC_TITLES, metric_style
from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.downloads import download_button
from clinsts_core.ui.layout import empty_state, page_link
from clinsts_core.ui.messages import errors_shown, flash, notice
from clinsts_core.ui.pickers import pick_name, remember_choice, with_demo_note
from clinsts_core.ui.text import text_table
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.ui.uploads import saved_uploads
from clinsts_core.workflows.context import LONGEST_NAME, Context
from clinsts_core.workflows.runs import report
from clinsts_core.workflows.runs.card import HELD_OUT_SPLITS
from clinsts_core.workflows.runs.catalog import RunSummary, delete_run
from clinsts_core.workflows.runs.evaluation import evaluate_run
from clinsts_core.workflows.runs.transfer import export_run, import_run

_HEADLINE = ("pearson", "class_pearson", "accuracy", "mse")


def show_runs(context: Context, runs: Sequence[RunSummary], datasets: Sequence[str]) -> None:
    if runs:
        newest_first = {run.name: run for run in reversed(runs)}
        text_table([report.run_row(run) for run in newest_first.values()])
        st.subheader("Model card", anchor=False)
        name = pick_name(
            "Run", list(newest_first), "run", lambda n: with_demo_note(n, newest_first[n].is_demo)
        )
        _show_card(context, newest_first[name], datasets)
    else:
        empty_state("There are no runs yet", "Start one under New run, or import one below.")
    with st.expander("Import a run from another workspace"):
        _import_form(context)


def _show_card(context: Context, run: RunSummary, datasets: Sequence[str]) -> None:
    for remark in report.remarks_on(run):
        notice(remark, "warning" if run.out_of_date and run.out_of_date in remark else "info")
    for split, figures in list(run.figures.items())[:1]:
        note = f"{figures.n:,} {report.split_title(run, split)} pairs"
        tiles([Tile(METRIC_TITLES[m], figures[m], note, style=metric_style(m)) for m in _HEADLINE])
    _actions(context, run)
    facts_column, figures_column = st.columns(2, gap="medium")
    with facts_column:
        text_table([{"About": k, "This run": v} for k, v in report.facts_of(run).items()])
    with figures_column:
        text_table(report.figure_rows(run))
        if run.figures:
            st.caption("With 95% intervals, against the labels as they stood at training.")
    with st.expander("Settings"):
        text_table([{"Setting": k, "Value": v} for k, v in report.settings_of(run).items()])
    if datasets:
        with st.expander("Evaluate against today's labels, or on another dataset"):
            _evaluation_form(context, run, datasets)


def _actions(context: Context, run: RunSummary) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        download_button("Export", f"{run.name}.zip", lambda to: export_run(context, run.name, to))
        confirm_button(
            "Delete",
            f"Delete the run '{run.name}' with its weights, predictions and maps? "
            "Its datasets and ratings stay.",
            lambda: delete_run(context, run.name),
            key=f"train.delete.{run.id}",
            done="The run was deleted.",
            icon=":material/delete:",
        )
        page_link("errors", "See where it fails", run=run.name)
        if run.card.settings.get("graph"):
            page_link("medication_graph", "See its graph", graph=f"run:{run.name}")
        page_link("compare", "Compare runs, or score pairs")


def _evaluation_form(context: Context, run: RunSummary, datasets: Sequence[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = st.selectbox("Dataset", datasets, index=None, placeholder="Its own datasets")
        split = st.selectbox("Split", HELD_OUT_SPLITS, index=None, placeholder="test, if any")
        if not st.button("Evaluate"):
            return
    with errors_shown(), st.spinner("Evaluating…"):
        evaluation = evaluate_run(context, run.name, dataset, split)
        figures = evaluation.figures
        for warning in filter(None, [*evaluation.warnings, figures.note]):
            notice(warning, "warning")
        column = f"{figures.n:,} pairs ({evaluation.split})"
        text_table([{"Metric": t, column: figures.describe(m)} for m, t in METRIC_TITLES.items()])


def _import_form(context: Context) -> None:
    with st.form("train.import", clear_on_submit=True, border=False):
        file = st.file_uploader(
            "An exported run",
            "zip",
            help="Import a run that is too large to upload with: clinsts runs import FILE",
        )
        name = st.text_input("Name", placeholder="Its own name", max_chars=LONGEST_NAME, width=420)
        if not st.form_submit_button("Import"):
            return
    if file is None:
        notice("Choose the zip file that Export gave.", "warning")
        return
    with errors_shown(), saved_uploads([file]) as (path,):
        run = import_run(context, path, name.strip() or None)
        remember_choice("run", run.name)
        flash(f"Imported '{run.name}'.")
        st.rerun()
