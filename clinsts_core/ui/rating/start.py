"""Lets a researcher start rating with no set-up."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.i18n import t
from clinsts_core.ui.layout import empty_state
from clinsts_core.ui.messages import errors_shown
from clinsts_core.ui.pickers import remember_choice
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.rating import studies


def start_panel(context: Context) -> None:
    """Offers each open study, and each dataset that has none."""
    running = [study for study in studies.list_studies(context) if study.is_open]
    choices = [("study", study.name) for study in running if context.actor.name not in study.raters]
    choices += [("dataset", name) for name in studies.datasets_without_study(context)]
    if not choices:
        advice, action = t("annotate.no_data_advice"), t("annotate.no_data_action")
        empty_state(t("annotate.nothing_title"), advice, "datasets", action)
        return
    titles = {
        (kind, name): t("annotate.join", name=name) if kind == "study" else name
        for kind, name in choices
    }
    kind, name = st.selectbox(
        t("annotate.pairs_to_rate"), choices, format_func=titles.__getitem__, width=420
    )
    if st.button(t("annotate.start"), type="primary"):
        with errors_shown():
            if kind == "study":
                studies.join_study(context, name)
            else:
                name = studies.start_rating(context, name)
            remember_choice("study", name)
            st.rerun()
