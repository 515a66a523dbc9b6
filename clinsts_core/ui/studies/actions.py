"""What every button on the page does around its workflow."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from clinsts_core.ui.messages import errors_shown, flash


@contextmanager
def then_refresh(done: str) -> Iterator[None]:
    """Shows an error in place, or else `done` on the refreshed page."""
    with errors_shown():
        yield
        flash(done)
        st.rerun()
