"""What the page's buttons and editable tables share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from clinsts_core.ui.messages import errors_shown, flash

# Streamlit wraps a cell's text only in rows that are more than 64 pixels high.
WRAPPING_ROW_HEIGHT = 68


@contextmanager
def then_refresh(done: str) -> Iterator[None]:
    """Shows an error in place, or else `done` on the refreshed page."""
    with errors_shown():
        yield
        flash(done)
        st.rerun()
