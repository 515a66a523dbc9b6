"""Reproducing Table 1 of Kades et al., and the reproductions made so far."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from clinsts_core.progress import duration
from clinsts_core.published import KADES_FOLDS
from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.layout import page_link
from clinsts_core.ui.messages import errors_shown, notice
from clinsts_core.ui.pickers import pick_dataset
from clinsts_core.ui.text import plain, text_table
from clinsts_core.ui.times import local_time
from clinsts_core.ui.training.settings_form import settings_fields
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.runs import report, reproduction
from clinsts_core.workflows.runs.experiments import (
    ExperimentView,
    delete_experiment,
    list_experiments,
)


def kades_form(context: Context) -> None:
    st.markdown(
        "Trains the six models of Table 1 in Kades et al. (2021) with that paper's settings and "
        "graph rules, and sets their figures beside the published ones. Those are for the n2c2 "
        "2019 data, which you must hold yourself. Each model is kept as a run."
    )
    dataset = pick_dataset(context)
    with errors_shown():
        with st.expander(f"Change the paper's settings (ClinicalBERT, {KADES_FOLDS} folds)"):
            options = settings_fields("kades", "cross-encoder", graph=False)
        request = reproduction.KadesRequest(dataset.name, options)
        seconds = reproduction.estimate_kades_seconds(context, request)
        st.caption(f"About {duration(seconds)} on 2 cores; fewer folds take less.")
        if st.button("Reproduce the table", type="primary", icon=":material/play_arrow:"):
            reproduction.queue_kades(context, request)
            st.rerun()
    _show_reproductions(context, list_experiments(context, reproduction.KADES))
    page_link("compare", "Mutinda et al.'s training matrix is on the Compare page")


def _show_reproductions(context: Context, experiments: Sequence[ExperimentView]) -> None:
    for experiment in experiments:
        title = f"{experiment.request['dataset']}, {local_time(experiment.created_at)}"
        with st.expander(plain(title), expanded=experiment is experiments[0]):
            if experiment.is_demo:
                notice(report.DEMO_REMARK)
            text_table(reproduction.table_of(experiment.result))
            deviations = experiment.result["deviations"]
            st.markdown("**Deviations from the paper**")
            st.markdown("\n".join(f"- {plain(deviation)}" for deviation in deviations))
            _delete_button(context, experiment.id)


def _delete_button(context: Context, experiment_id: int) -> None:
    confirm_button(
        "Delete",
        "Delete this table? Its six runs stay.",
        lambda: delete_experiment(context, experiment_id),
        key=f"kades.delete.{experiment_id}",
        icon=":material/delete:",
    )
