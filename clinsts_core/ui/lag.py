"""Lets a page show statistics from before the latest ratings, and say so."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import streamlit as st

from clinsts_core.workflows.context import Context, Lag

_UPDATE_KEY = "lag.update"


@contextmanager
def lag_allowed(context: Context) -> Iterator[Context]:
    """If what the block reads is behind, a note and a button stand where the block began."""
    lag, place = Lag(), st.empty()
    yield context if st.session_state.get(_UPDATE_KEY) else replace(context, lag=lag)
    if lag.answers:
        with place.container(horizontal=True, vertical_alignment="center"):
            st.info(lag.note, icon=":material/history:", width="stretch")
            st.button("Update", icon=":material/refresh:", key=_UPDATE_KEY)
