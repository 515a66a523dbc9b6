"""Which tab is open, and how a dataset is shown once pairs have been added to it."""

from __future__ import annotations

from typing import NoReturn

import streamlit as st

from clinsts_core.ui.datasets.wording import in_page_words
from clinsts_core.ui.messages import notice, notices
from clinsts_core.ui.pickers import remember_choice

TAB_KEY = "datasets.tab"
BROWSE_TAB = "Your datasets"
_OUTCOME_KEY = "datasets.outcome"


def open_dataset(name: str, outcome: str, warnings: list[str]) -> NoReturn:
    remember_choice("dataset", name.strip())
    st.session_state[_OUTCOME_KEY] = (outcome, warnings)
    st.rerun()


def show_outcome() -> None:
    """Call before the tabs are drawn: only then can the open one be changed."""
    # The container is always there, so that the tabs below it keep their place and state.
    with st.container():
        if _OUTCOME_KEY in st.session_state:
            outcome, warnings = st.session_state.pop(_OUTCOME_KEY)
            st.session_state[TAB_KEY] = BROWSE_TAB
            notice(outcome, "success")
            notices(list(map(in_page_words, warnings)), "warning")
