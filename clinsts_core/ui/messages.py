"""Notices, toasts and errors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from clinsts_core.errors import ClinSTSError, as_known
from clinsts_core.ui.i18n import language, nearest_language, texts_in
from clinsts_core.ui.text import plain

Kind = Literal["info", "success", "warning", "error"]

_ICONS = {"info": "info", "success": "check_circle", "warning": "warning", "error": "error"}
_FLASHES = "shell.flashes"


def notice(text: str, kind: Kind = "info") -> None:
    getattr(st, kind)(plain(text), icon=f":material/{_ICONS[kind]}:")


def notices(texts: Sequence[str], kind: Kind = "info") -> None:
    """In one box, so that they don't push the page's content out of sight."""
    if texts:
        notice("\n".join(texts), kind)


def flash(text: str) -> None:
    """A toast at the next full run of the page, so that it survives st.rerun."""
    st.session_state.setdefault(_FLASHES, []).append(text)


def show_flashes() -> None:
    for text in st.session_state.pop(_FLASHES, []):
        st.toast(plain(text), icon=":material/check_circle:")


def show_error(error: Exception) -> bool:
    """Shows cause and remedy. Returns True, which tells Streamlit to add no display of its own."""
    cause, remedy = cause_and_remedy(error, language())
    st.error(f"**{plain(cause)}**  \n{plain(remedy)}", icon=":material/error:")
    return True


def cause_and_remedy(error: Exception, locale: str | None) -> tuple[str, str]:
    if known := as_known(error):
        return known.cause, known.remedy
    text = texts_in("shell", nearest_language(locale))
    # Its message could quote a sentence.
    return text["unexpected"].format(kind=type(error).__name__), text["try_again"]


@contextmanager
def errors_shown() -> Iterator[None]:
    """Shows a known error in place, and lets the rest of the page run."""
    try:
        yield
    except ClinSTSError as error:
        show_error(error)


@contextmanager
def then_refresh(done: str) -> Iterator[None]:
    """Shows an error in place, or else `done` on the refreshed page."""
    with errors_shown():
        yield
        flash(done)
        st.rerun()
