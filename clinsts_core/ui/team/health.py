"""The admin's view of `clinsts doctor`."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.text import text_table
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.doctor import examine_open_workspace


def health_panel(context: Context) -> None:
    st.write("Checks the installation, the database, the disk, the worker and the encoders.")
    if st.button("Run the checks", type="primary"):
        with st.spinner("Checking"):
            checks = examine_open_workspace(context)
        text_table(
            [
                {"Check": c.name, "Status": c.status, "Finding": c.finding, "Remedy": c.remedy}
                for c in checks
            ]
        )
