"""Choosing a dataset and one of its studies."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.pickers import pick_dataset, pick_name, remember_choice
from clinsts_core.ui.studies.settings import new_study_form
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import DatasetSummary
from clinsts_core.workflows.rating.studies import StudyView, list_studies


def pick_study(context: Context) -> tuple[DatasetSummary, StudyView | None]:
    every_study = {study.name: study for study in list_studies(context)}
    if "dataset" not in st.query_params and (
        linked := every_study.get(st.query_params.get("study", ""))
    ):
        remember_choice("dataset", linked.dataset)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = pick_dataset(context)
        names = [name for name, study in every_study.items() if study.dataset == dataset.name]
        study = None
        if names:
            titles = {
                name: name if every_study[name].is_open else f"{name} (closed)" for name in names
            }
            study = every_study[pick_name("Study or round", names, "study", titles.__getitem__)]
            if st.button("New study", icon=":material/add:"):
                st.dialog("New study", width="medium")(new_study_form)(context, dataset)
    return dataset, study
