"""Errors: where a run fails, why, and what to rate next."""

import streamlit as st

from clinsts_core.ui.analysis import actions, map_choice, overview
from clinsts_core.ui.analysis.map_tab import TAB_KEY, TABS, map_tab
from clinsts_core.ui.lag import lag_allowed
from clinsts_core.ui.layout import empty_state, page_header
from clinsts_core.ui.messages import errors_shown, notice
from clinsts_core.ui.pickers import pick_run
from clinsts_core.ui.session import current_context
from clinsts_core.workflows.analysis.exploring import open_map
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.maps import list_maps

context = current_context()
page_header("Errors", "Where a run fails and why, judged only on pairs that it had not seen.")

actions.announce_rounds()
run_column, map_column = st.columns([1, 2])
with run_column:
    run = pick_run(context)
being_made = map_choice.watch_map_jobs(context, run)
view = None
with lag_allowed(context) as context:
    if stored := list_maps(context, run.name):
        with map_column:
            view = open_map(context, map_choice.pick_map(context, run, stored).id)

if run.out_of_date:
    notice(f"{run.out_of_date} Errors are measured against today's labels.", "warning")
for note in view.notes if view else ():
    notice(note)

on_map, clusters, slices, suspects = st.tabs(TABS, key=TAB_KEY, on_change="rerun")
if suspects.open:
    with suspects, errors_shown():
        overview.suspects_tab(context, run.name, view)
elif view is None:
    with next(tab for tab in (on_map, clusters, slices) if tab.open):
        if being_made:
            empty_state("The map is being made", "Suspect labels can be checked in the meantime.")
        else:
            empty_state(
                "This run has no map yet",
                "A map groups the pairs by topic and shows where the errors gather. It is made "
                "in the background, in a minute or two for a few thousand pairs.",
            )
            map_choice.map_form(context, run, MapSettings().resolved(run))
elif clusters.open:
    with clusters:
        overview.clusters_tab(context, view)
elif slices.open:
    with slices:
        overview.slices_tab(context, view)
else:
    with on_map:
        map_tab(context, run.name, view)
