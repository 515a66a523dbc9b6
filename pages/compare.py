"""Compare: whether one run is really better than another, and where."""

import streamlit as st

from clinsts_core.ui.analysis import comparing, experiments, scoring
from clinsts_core.ui.charts import figure_format_control
from clinsts_core.ui.lag import lag_allowed
from clinsts_core.ui.layout import open_tab, page_header
from clinsts_core.ui.messages import errors_shown, notice, notices
from clinsts_core.ui.pickers import no_runs_yet
from clinsts_core.ui.session import current_context
from clinsts_core.workflows.analysis.comparing import match_runs
from clinsts_core.workflows.runs.catalog import list_runs

TABS_OF_CHOSEN_RUNS = ("Leaderboard", "Errors", "Disagreements")
OTHER_TABS = ("Score pairs", "Training matrix", "Learning curve")
TAB_KEY = "compare.tab"

context = current_context()
page_header("Compare", "Whether one run is really better than another, on pairs that neither saw.")

runs = list_runs(context)
with st.container(horizontal=True, vertical_alignment="bottom"):
    unused = st.session_state.get(TAB_KEY) in OTHER_TABS
    names, split = comparing.pick_comparison(runs, disabled=unused) if runs else ([], None)
    metric = comparing.pick_metric()
    figure_format_control()

with open_tab(TABS_OF_CHOSEN_RUNS + OTHER_TABS, TAB_KEY) as tab, lag_allowed(context) as context:
    if tab == "Training matrix":
        experiments.matrix_tab(context, metric)
    elif tab == "Learning curve":
        experiments.curve_tab(context, metric)
    elif not runs:
        no_runs_yet()
    elif tab == "Score pairs":
        scoring.typed_pair(context, runs)
        scoring.uploaded_file(context, runs)
    elif not names:
        notice("Choose the runs to compare, above.")
    else:
        with errors_shown():
            comparison = match_runs(context, names, split)
            notices(comparison.notes, "warning")
            if tab == "Errors":
                comparing.errors_tab(context, comparison)
            elif tab == "Disagreements":
                comparing.gaps_tab(context, comparison)
            else:
                comparing.leaderboard_tab(context, comparison, metric)
    if runs and tab == "Leaderboard":
        comparing.all_runs(context, runs)
