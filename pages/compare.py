"""Compare: whether one run is really better than another, and where."""

import streamlit as st

from clinsts_core.ui.analysis import comparing, experiments, scoring
from clinsts_core.ui.analysis.common import figure_format_control
from clinsts_core.ui.lag import lag_allowed
from clinsts_core.ui.layout import empty_state, page_header
from clinsts_core.ui.messages import errors_shown, notice
from clinsts_core.ui.session import current_context
from clinsts_core.workflows.analysis.comparing import match_runs
from clinsts_core.workflows.runs.catalog import list_runs

context = current_context()
page_header("Compare", "Whether one run is really better than another, on pairs that neither saw.")

runs = list_runs(context)
with st.container(horizontal=True, vertical_alignment="bottom"):
    names, split = comparing.pick_comparison(runs) if runs else ([], None)
    metric = comparing.pick_metric()
    figure_format_control()

tabs = st.tabs(
    ["Leaderboard", "Errors", "Disagreements", "Score pairs", "Training matrix", "Learning curve"],
    key="compare.tab",
    on_change="rerun",
)
leaderboard, errors, gaps, score, matrix, curve = tabs

with next(tab for tab in tabs if tab.open), lag_allowed(context) as context:
    if matrix.open:
        experiments.matrix_tab(context, metric)
    elif curve.open:
        experiments.curve_tab(context, metric)
    elif not runs:
        empty_state(
            "There are no trained runs yet",
            "Train a model on a labelled dataset, or load the demo on the Home page.",
            page="train",
            action="Train a model",
        )
    elif score.open:
        scoring.typed_pair(context, runs)
        scoring.uploaded_file(context, runs)
    elif not names:
        notice("Choose the runs to compare, above.")
    else:
        with errors_shown():
            comparison = match_runs(context, names, split)
            for note in comparison.notes:
                notice(note, "warning")
            if errors.open:
                comparing.errors_tab(context, comparison)
            elif gaps.open:
                comparing.gaps_tab(context, comparison)
            else:
                comparing.leaderboard_tab(context, comparison, metric)
    if runs and leaderboard.open:
        comparing.all_runs(context, runs)
