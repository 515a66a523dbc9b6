"""Mounts the rating card."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import streamlit as st

from clinsts_core.config import asset_path
from clinsts_core.pairs import text_hash
from clinsts_core.ui.i18n import language, texts
from clinsts_core.ui.rating.exchange import Exchange
from clinsts_core.workflows.context import Context

if TYPE_CHECKING:
    from streamlit.components.v2.types import ComponentRenderer

# A component is one script, so these are joined.
_SCRIPTS = ("outbox.js", "guards.js", "views.js", "paint.js", "card.js")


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
    _component()(key=key, data={**data, "study": study}, on_message_change=lambda: None)


@cache
def _component() -> ComponentRenderer:
    def read(name: str) -> str:
        return asset_path("components", "rating_card", name).read_text(encoding="utf-8")

    return st.components.v2.component(
        "clinsts_rating_card",
        js="\n".join(map(read, _SCRIPTS)),
        css=read("card.css"),
        html=read("card.html"),
    )
