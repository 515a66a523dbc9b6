"""The frame of a page: its header, its tabs, its empty state and its links to other pages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from clinsts_core.ui.text import as_html, plain


def page_header(title: str, lead: str = "") -> None:
    st.title(plain(title), anchor=False)
    if lead:
        st.html(f'<p class="cs-lead">{as_html(lead)}</p>')


@contextmanager
def open_tab(labels: Iterable[str], key: str, default: str | None = None) -> Iterator[str]:
    """Draws tabs, enters the open one and gives its label. The others cost nothing."""
    names = list(labels)
    tabs = st.tabs(names, default=default, key=key, on_change="rerun")
    name, tab = next((name, tab) for name, tab in zip(names, tabs, strict=True) if tab.open)
    with tab:
        yield name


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


def page_script(page: str) -> str:
    return f"pages/{page}.py"
