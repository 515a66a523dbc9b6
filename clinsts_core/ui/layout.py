"""The frame of a page: its header, its empty state and its links to other pages."""

from __future__ import annotations

from typing import NoReturn

import streamlit as st

from clinsts_core.ui.text import as_html, plain


def page_header(title: str, lead: str = "") -> None:
    st.title(plain(title), anchor=False)
    if lead:
        st.html(f'<p class="cs-lead">{as_html(lead)}</p>')


def empty_state(title: str, advice: str, page: str | None = None, action: str = "") -> None:
    """Says that there is nothing here yet, and what to do next."""
    with st.container(border=True, horizontal_alignment="center"):
        st.html(f'<div class="cs-empty"><h3>{as_html(title)}</h3><p>{as_html(advice)}</p></div>')
        if page is not None:
            page_link(page, action)


def page_link(page: str, label: str = "", **query: str) -> None:
    st.page_link(
        page_script(page),
        label=plain(label) or None,
        icon=":material/arrow_forward:",
        icon_position="right",
        query_params=query,
    )


def go_to(page: str, **query: str) -> NoReturn:
    st.switch_page(page_script(page), query_params=query)


def page_script(page: str) -> str:
    return f"pages/{page}.py"
