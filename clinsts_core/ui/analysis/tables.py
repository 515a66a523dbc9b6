"""The tables of the Errors and Compare pages, which can be exported."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from clinsts_core.analysis.tables import Table
from clinsts_core.ui.downloads import download_button
from clinsts_core.ui.text import plain, text_table
from clinsts_core.workflows.analysis.reporting import export_table
from clinsts_core.workflows.context import Context

_TABLE_FORMATS = {"CSV": "csv", "Markdown": "md", "LaTeX": "tex"}


def show_table(context: Context, table: Table, caption: str = "") -> None:
    """With its title, and its downloads."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(plain(table.title), anchor=False, width="stretch")
        export_menu(context, table.title, lambda: table)
    text_table(table.records())
    if caption:
        st.caption(plain(caption))


def export_menu(context: Context, title: str, table: Callable[[], Table]) -> None:
    """The table is made only when it is downloaded."""
    menu = st.popover("Export the table", icon=":material/download:", key=f"export.{title}")
    with menu.container(gap=None):
        for label, extension in _TABLE_FORMATS.items():
            download_button(
                label,
                f"{title.lower()}.{extension}",
                lambda file: export_table(context, table(), file),
                key=f"export.{title}.{extension}",
                kind="menu",
            )
