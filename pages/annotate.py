"""The clinician's page: read two sentences, press one key."""

import streamlit as st

from clinsts_core.ui.i18n import t
from clinsts_core.ui.layout import empty_state, page_header
from clinsts_core.ui.pickers import pick_name, remember_choice
from clinsts_core.ui.rating.card import rating_card
from clinsts_core.ui.rating.start import linked_dataset, start_panel
from clinsts_core.ui.session import current_context
from clinsts_core.ui.text import text_table
from clinsts_core.workflows.context import Role
from clinsts_core.workflows.rating import desk

context = current_context()
may_start = context.actor.role.allows(Role.RESEARCHER)
studies = {study.name: study for study in desk.my_studies(context)}
linked = next((study for study in studies.values() if study.dataset == linked_dataset()), None)
if linked:
    remember_choice("study", linked.name)

if not studies or (may_start and linked_dataset()):
    page_header(t("annotate.title"), t("annotate.start_lead") if may_start else "")
    if may_start:
        start_panel(context)
    else:
        st.space("small")
        empty_state(t("annotate.nothing_title"), t("annotate.nothing_advice"))
    st.stop()

# One row, so that the sentences and the scores fit on a small screen without scrolling.
with st.container(horizontal=True, vertical_alignment="bottom"):
    page_header(t("annotate.title"))
    if len(studies) > 1:
        name = pick_name(t("annotate.study"), list(studies), "study")
    else:
        [name] = studies
        remember_choice("study", name)
        st.text(name)
    if may_start:
        other = st.popover(t("annotate.something_else"), key=f"other.{name}", on_change="rerun")
        if other.open:
            with other:
                start_panel(context)

rating_card(context, name, has_other_studies=len(studies) > 1)

if replies := desk.my_replies(context, name):
    with st.expander(t("annotate.replies", count=len(replies))):
        columns = t("annotate.you_wrote"), t("annotate.lead_answered")
        text_table([dict(zip(columns, reply, strict=True)) for reply in replies])
if studies[name].is_demo:
    st.caption(t("annotate.demo"))
