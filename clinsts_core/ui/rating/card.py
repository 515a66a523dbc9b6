"""Mounts the rating card."""

from __future__ import annotations

import streamlit as st

from clinsts_core.pairs import text_hash
from clinsts_core.ui.components import mount
from clinsts_core.ui.i18n import language, texts
from clinsts_core.ui.rating.exchange import Exchange
from clinsts_core.workflows.context import Context


@st.fragment
def rating_card(context: Context, study: str, has_other_studies: bool) -> None:
    key = f"card-{text_hash(study)}"
    exchange = st.session_state.setdefault(f"{key}.exchange", Exchange(study))
    message = st.session_state.get(key, {}).get("message")
    text = {**texts("annotate"), "language": language()}
    if has_other_studies:
        for ending in ("finished", "waiting"):
            text[ending] += f" {text['other_studies']}"
    data = exchange.reply(context, message, text)
    mount("rating_card", key=key, data={**data, "study": study}, on_message_change=lambda: None)
