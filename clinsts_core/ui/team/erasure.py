"""The admin's panel for erasing a sentence that holds an identifier."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.messages import notice, notices
from clinsts_core.ui.text import plain
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.erasure import MOST_FOUND, Erasure, erase_sentences, find_sentences

_RESULT = "team.erasure"


def erasure_panel(context: Context) -> None:
    st.write(
        "Erase a sentence that identifies someone, with its translations and its pairs' comments "
        "and metadata. The pairs are excluded; their ratings are kept."
    )
    if result := st.session_state.pop(_RESULT, None):
        _show(result)
    text = st.text_input("Find sentences that hold", placeholder="A name or a record number")
    if not text.strip():
        return
    found = find_sentences(context, text)
    if not found:
        st.caption("No sentence holds this.")
        return
    if len(found) == MOST_FOUND:
        st.caption(f"Only the first {MOST_FOUND} are shown.")
    chosen = [key for key in found if st.checkbox(plain(found[key]), key=f"team.erase.{key}")]

    def erase() -> None:
        st.session_state[_RESULT] = erase_sentences(context, chosen, text)

    confirm_button(
        "Erase",
        f"Erase the ticked sentences ({len(chosen)}) for good? This can't be undone.",
        erase,
        key="team.erase",
        disabled=not chosen,
        type="primary",
    )


def _show(result: Erasure) -> None:
    notice(f"Sentences erased: {result.sentences:,}. Pairs excluded: {result.pairs:,}.", "success")
    notices(result.warnings, "warning")
