"""What can be done with selected pairs: rate them again, mine more like them, or save them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import streamlit as st

from clinsts_core.ui.layout import page_link
from clinsts_core.ui.messages import errors_shown, flash, notice, then_refresh
from clinsts_core.ui.text import plain
from clinsts_core.workflows.analysis import exploring, following_up
from clinsts_core.workflows.context import LONGEST_NAME, Context
from clinsts_core.workflows.rating import rounds
from clinsts_core.workflows.rating.studies import known_raters

_RATERS_KEY = "errors.raters"
_SENT_KEY = "errors.sent"
_MINING_ADVICE = "A study on the dataset hands them out. Make a new map to see them."


def selection_actions(context: Context, run: str, pair_ids: Sequence[int]) -> None:
    """Buttons for a horizontal container."""
    label = f"Send {len(pair_ids):,} to be rated"
    send_button(context, run, pair_ids, label, key="selection", primary=True)
    with st.popover("Raters", icon=":material/group:"):
        st.multiselect(
            "Who is asked",
            known_raters(context),
            key=_RATERS_KEY,
            placeholder="The raters of the dataset's studies",
            width=320,
        )
    if st.button("Mine more like these", icon=":material/travel_explore:"):
        with errors_shown(), st.spinner("Looking for similar pairs"):
            added = following_up.mine_like_selection(context, pair_ids)
            flash(f"Added {added:,} unrated pairs. {_MINING_ADVICE}")
            st.rerun()
    with (
        st.popover("Save as a slice", icon=":material/bookmark:"),
        st.form("errors.save_slice", border=False),
    ):
        name = st.text_input("The slice's name", max_chars=LONGEST_NAME)
        if st.form_submit_button("Save the slice", type="primary"):
            with then_refresh(f"Saved. '{name.strip()}' is now under Slices."):
                exploring.save_slice(context, name, pair_ids)


def send_button(
    context: Context, run: str, pair_ids: Sequence[int], label: str, key: str, primary: bool = False
) -> None:
    """One click, unless held-out pairs are among them."""
    kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
    if st.button(label, key=f"errors.send.{key}", icon=":material/rate_review:", type=kind):
        with errors_shown():
            try:
                _send(context, run, pair_ids, confirmed=False)
            except rounds.ConfirmationNeededError as question:
                _confirm(context, run, pair_ids, question.cause)


def announce_rounds() -> None:
    """Says, once, which rounds have just been started."""
    if started := st.session_state.pop(_SENT_KEY, None):
        _rounds_started(started)


@st.dialog("Sent to be rated")
def _rounds_started(names: Sequence[str]) -> None:
    notice(
        "Raters see these pairs blind, in a round of its own on the Annotate page. A rating that "
        "differs from the old label goes to adjudication.",
        "success",
    )
    for name in names:
        page_link("studies", f"Follow '{name}'", study=name)


@st.dialog("Send test pairs to be rated?")
def _confirm(context: Context, run: str, pair_ids: Sequence[int], warning: str) -> None:
    st.markdown(plain(warning))
    training = following_up.training_pairs_among(context, pair_ids)
    with st.container(horizontal=True, horizontal_alignment="right"):
        anyway = st.button("Send them all")
        safely = bool(training) and st.button(
            f"Send only the {len(training):,} training pairs", type="primary"
        )
    if anyway or safely:
        with errors_shown():
            _send(context, run, pair_ids if anyway else training, confirmed=anyway)


def _send(context: Context, run: str, pair_ids: Sequence[int], confirmed: bool) -> None:
    raters = st.session_state.get(_RATERS_KEY) or None
    st.session_state[_SENT_KEY] = rounds.send_for_rerating(
        context, pair_ids, run=run, raters=raters, confirmed=confirmed
    )
    st.rerun()
