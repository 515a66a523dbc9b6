"""Lets a researcher start rating with no set-up."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.i18n import t
from clinsts_core.ui.layout import empty_state
from clinsts_core.ui.messages import errors_shown
from clinsts_core.ui.pickers import remember_choice
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.rating import studies


def linked_dataset() -> str | None:
    """The dataset that a link asks to rate, until a study is chosen."""
    return None if "study" in st.query_params else st.query_params.get("dataset")


def start_panel(context: Context) -> None:
    """Offers each open study, and each dataset that has none."""
    titles, datasets = {}, {}
    for study in studies.list_studies(context):
        if study.is_open and context.actor.name not in study.raters:
            titles["study", study.name] = _title(t("annotate.join", name=study.name), study.is_demo)
            datasets["study", study.name] = study.dataset
    for name, is_demo in studies.datasets_without_study(context).items():
        titles["dataset", name] = _title(name, is_demo)
        datasets["dataset", name] = name
    if not titles:
        advice, action = t("annotate.no_data_advice"), t("annotate.no_data_action")
        empty_state(t("annotate.nothing_title"), advice, "datasets", action)
        return
    kind, name = st.selectbox(
        t("annotate.pairs_to_rate"),
        sorted(titles, key=lambda choice: datasets[choice] != linked_dataset()),
        format_func=titles.__getitem__,
        width=420,
    )
    if st.button(t("annotate.start"), type="primary"):
        with errors_shown():
            if kind == "study":
                studies.join_study(context, name)
            else:
                name = studies.start_rating(context, name)
            remember_choice("study", name)
            st.rerun()


def _title(name: str, is_demo: bool) -> str:
    return t("annotate.demo_name", name=name) if is_demo else name
