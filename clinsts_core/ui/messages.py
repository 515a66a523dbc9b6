"""Notices, toasts and errors."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from clinsts_core.errors import ClinSTSError, as_known
from clinsts_core.ui.i18n import t
from clinsts_core.ui.text import plain

_ICONS = {"info": "info", "success": "check_circle", "warning": "warning", "error": "error"}
_FLASHES = "shell.flashes"


def notice(text: str, kind: Literal["info", "success", "warning", "error"] = "info") -> None:
    getattr(st, kind)(plain(text), icon=f":material/{_ICONS[kind]}:")


def flash(text: str) -> None:
    """A toast at the next full run of the page, so that it survives st.rerun."""
    st.session_state.setdefault(_FLASHES, []).append(text)


def show_flashes() -> None:
    for text in st.session_state.pop(_FLASHES, []):
        st.toast(plain(text), icon=":material/check_circle:")


def show_error(error: Exception) -> bool:
    """Shows cause and remedy. Returns True, which tells Streamlit to add no display of its own."""
    st.error(error_markdown(error), icon=":material/error:")
    return True


def error_markdown(error: Exception) -> str:
    if known := as_known(error):
        cause, remedy = known.cause, known.remedy
    else:
        # Its message could quote a sentence.
        cause, remedy = t("shell.unexpected", kind=type(error).__name__), t("shell.try_again")
    return f"**{plain(cause)}**  \n{plain(remedy)}"


@contextmanager
def errors_shown() -> Iterator[None]:
    """Shows a known error in place, and lets the rest of the page run."""
    try:
        yield
    except ClinSTSError as error:
        show_error(error)
