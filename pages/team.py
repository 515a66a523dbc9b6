"""Team: accounts and roles, the audit log, and care of the workspace."""

import streamlit as st

from clinsts_core.ui.layout import page_header
from clinsts_core.ui.session import current_context
from clinsts_core.ui.team.audit import audit_panel
from clinsts_core.ui.team.erasure import erasure_panel
from clinsts_core.ui.team.health import health_panel
from clinsts_core.ui.team.people import people_panel

PANELS = {
    "People": people_panel,
    "Audit log": audit_panel,
    "Erase a sentence": erasure_panel,
    "Health": health_panel,
}

page_header("Team", "Who can sign in, and what has been done in this workspace.")
tabs = st.tabs(list(PANELS), key="team.tab", on_change="rerun")
for tab, panel in zip(tabs, PANELS.values(), strict=True):
    if tab.open:
        with tab:
            panel(current_context())
