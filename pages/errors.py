"""Errors: where a run fails, why, and what to rate next."""

import streamlit as st

from clinsts_core.ui.analysis import actions, map_choice, subsets, suspects
from clinsts_core.ui.analysis.map_tab import TAB_KEY, TABS, map_tab
from clinsts_core.ui.lag import lag_allowed
from clinsts_core.ui.layout import open_tab, page_header
from clinsts_core.ui.messages import errors_shown, notice, notices
from clinsts_core.ui.pickers import pick_run
from clinsts_core.ui.session import current_context
from clinsts_core.workflows.analysis.exploring import open_map
from clinsts_core.workflows.analysis.maps import list_maps

context = current_context()
page_header("Errors", "Where a run fails and why, judged only on pairs that it had not seen.")

actions.announce_rounds()
run_column, map_column = st.columns([1, 2])
run = pick_run(context, run_column)
being_made = map_choice.watch_map_jobs(context, run)
view = None
with lag_allowed(context) as context:
    if stored := list_maps(context, run.name):
        with map_column:
            view = open_map(context, map_choice.pick_map(context, run, stored).id)

if run.out_of_date:
    notice(f"{run.out_of_date} Errors are measured against today's labels.", "warning")
notices(view.notes if view else ())

with open_tab(TABS, TAB_KEY) as tab:
    if tab == "Suspect labels":
        with errors_shown():
            suspects.suspects_tab(context, run.name, view)
    elif view is None:
        map_choice.first_map(context, run, being_made)
    elif tab == "Clusters":
        subsets.clusters_tab(context, view)
    elif tab == "Slices":
        subsets.slices_tab(context, view)
    else:
        map_tab(context, run.name, view)
