"""Loading and removing the demo."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.home.guide import card_text
from clinsts_core.ui.messages import errors_shown, then_refresh
from clinsts_core.workflows import demo
from clinsts_core.workflows.context import Context


def demo_card(context: Context, loading: bool) -> None:
    with st.container(border=True, height="stretch", vertical_alignment="distribute"):
        if loading or not demo.demo_is_loaded(context):
            _offer(context, loading)
        else:
            _offer_removal(context)


def _offer(context: Context, loading: bool) -> None:
    card_text(
        "Demo",
        "Try it with synthetic data",
        "English and Japanese pairs, simulated raters and quick runs. Nothing is downloaded.",
    )
    if st.button("Load the demo", disabled=loading) and not loading:
        with errors_shown():
            demo.queue_demo(context)
            st.rerun()


def _offer_removal(context: Context) -> None:
    card_text(
        "Demo",
        "The demo is loaded",
        "Its pairs are synthetic and model-labelled, and its raters simulated, so its figures "
        "say nothing about accuracy. Removing it also removes any ratings that you gave its pairs.",
    )
    if st.button("Remove the demo"):
        with then_refresh("The demo is removed."):
            demo.remove_demo(context)
