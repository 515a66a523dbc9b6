"""An editable table that keeps its edits while another tab or page is open."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import streamlit as st

Row = dict[str, Any]


def kept_table(rows: list[Row], key: str, **options: Any) -> list[Row]:
    """Takes st.data_editor's options, and returns the rows as edited."""
    state = st.session_state
    # The widget holds edits to the rows that it began with, and is forgotten once out of sight.
    if key not in state:
        state[f"{key}.start"] = state.get(f"{key}.edited", rows) or [dict.fromkeys(rows[0])]
    start = state[f"{key}.start"]

    def keep() -> None:
        state[f"{key}.edited"] = with_edits(start, state[key])

    st.data_editor(start, key=key, on_change=keep, placeholder="", **options)
    edited: list[Row] = state.get(f"{key}.edited", rows)
    return edited


def with_edits(rows: list[Row], edits: Mapping[str, Any]) -> list[Row]:
    left = [
        row | edits["edited_rows"].get(place, {})
        for place, row in enumerate(rows)
        if place not in edits["deleted_rows"]
    ]
    return left + [{name: added.get(name) for name in rows[0]} for added in edits["added_rows"]]
