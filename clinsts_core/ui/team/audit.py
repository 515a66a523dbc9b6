"""The audit log: who signed in, imported, exported, settled or deleted what."""

from __future__ import annotations

from functools import partial

import streamlit as st

from clinsts_core.ui.downloads import download_button
from clinsts_core.ui.pickers import pick_page
from clinsts_core.ui.text import text_table
from clinsts_core.ui.times import local_time
from clinsts_core.workflows import audit
from clinsts_core.workflows.context import Context

_PAGE_SIZE = 25


def audit_panel(context: Context) -> None:
    counts = audit.count_actions(context)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        action = st.selectbox(
            "Action", counts, index=None, placeholder="All actions", key="team.action", width=280
        )
        download_button("Download the log", "audit-log.csv", partial(audit.export_log, context))
    total = sum(counts.values()) if action is None else counts[action]
    table = st.container()
    offset = pick_page(total, "team.audit_page", _PAGE_SIZE)
    with table:
        text_table([_row(line) for line in audit.read_log(context, action, _PAGE_SIZE, offset)])


def _row(line: audit.AuditLine) -> dict[str, str]:
    details = (f"{key.replace('_', ' ')}: {value}" for key, value in line.details.items())
    return {
        "When": local_time(line.time),
        "Who": line.actor,
        "Action": line.action,
        "Subject": line.subject,
        "Details": ", ".join(details),
    }
