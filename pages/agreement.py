"""Agreement: how well the raters agree, tracked as the study goes."""

import streamlit as st

from clinsts_core.agreement import Weighting
from clinsts_core.pairs import Scale
from clinsts_core.ui.agreement import sections
from clinsts_core.ui.lag import lag_allowed
from clinsts_core.ui.layout import empty_state, page_header
from clinsts_core.ui.messages import notice
from clinsts_core.ui.pickers import pick_dataset
from clinsts_core.ui.session import current_context
from clinsts_core.workflows.agreement import measure_agreement

WEIGHTINGS: tuple[Weighting, ...] = ("quadratic", "linear")

context = current_context()
page_header("Agreement", "How closely the raters agree, on the pairs that several of them rated.")

dataset_column, weights_column, scale_column = st.columns([2, 1, 1])
with dataset_column:
    dataset = pick_dataset(context)
weighting = weights_column.selectbox(
    "Weights",
    WEIGHTINGS,
    format_func=str.capitalize,
    help="Quadratic weights count a gap of two points four times as heavily as a gap of one; "
    "linear weights, twice.",
)
relaxed = dataset.scale == Scale() and scale_column.selectbox(
    "Scale",
    (False, True),
    format_func=lambda merged: "Relaxed (0, 1-2, 3-4, 5)" if merged else "Strict (0 to 5)",
)

with lag_allowed(context) as context:
    study = measure_agreement(context, dataset.name, relaxed)
    for note in study.notes:
        notice(note)

    if study.team.pooled.n:
        sections.headline(study, weighting)
        time_tab, cells_tab, raters_tab, report_tab = st.tabs(
            ["Over time", "Disagreements", "Raters", "Report"],
            key="agreement.tab",
            on_change="rerun",
        )
        if time_tab.open:
            with time_tab:
                sections.over_time(context, study, weighting)
                sections.show_table(study.subsets_table())
        if cells_tab.open:
            with cells_tab:
                sections.disagreements(context, study)
        if raters_tab.open:
            with raters_tab:
                sections.raters(study, weighting)
        if report_tab.open:
            with report_tab:
                sections.report(context, study)
    else:
        empty_state(
            "No pair has been rated by two people yet",
            "Agreement needs pairs that two people rated independently. A study gives a random "
            "share of its pairs to a second rater; ratings made elsewhere can be imported.",
            page="studies",
            action="Set up a study",
        )
        if study.team.raters:
            sections.raters(study, weighting)
            sections.show_table(study.subsets_table())
            sections.report(context, study)
