"""Asks before doing what cannot be undone."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import streamlit as st

from clinsts_core.ui.i18n import t
from clinsts_core.ui.messages import errors_shown, flash
from clinsts_core.ui.text import plain


def confirm_button(
    label: str,
    question: str,
    action: Callable[[], object],
    *,
    key: str,
    done: str = "",
    **options: Any,
) -> None:
    """A button that runs `action` once the person has answered the question."""

    @st.dialog(plain(label))
    def ask() -> None:
        st.markdown(plain(question))
        with st.container(horizontal=True, horizontal_alignment="right"):
            if st.button(t("shell.cancel"), key=f"{key}.cancel"):
                st.rerun()
            confirmed = st.button(plain(label), key=f"{key}.confirm", type="primary")
        if confirmed:
            with errors_shown():
                action()
                if done:
                    flash(done)
                st.rerun()

    if st.button(plain(label), key=key, **options):
        ask()
