"""Datasets: bring pairs in, look into them, split them and take them out."""

from collections.abc import Callable

import streamlit as st

from clinsts_core.ui.datasets import actions
from clinsts_core.ui.datasets.arrivals import BROWSE_TAB, TAB_KEY, show_outcome
from clinsts_core.ui.datasets.importing import import_panel
from clinsts_core.ui.datasets.other_sources import public_panel, typing_panel
from clinsts_core.ui.datasets.overview import headline, overview
from clinsts_core.ui.datasets.pairs import SECTION_KEY, pair_browser
from clinsts_core.ui.layout import empty_state, page_header
from clinsts_core.ui.mining.panel import mining_panel
from clinsts_core.ui.mining.review import identifier_review
from clinsts_core.ui.pickers import pick_dataset
from clinsts_core.ui.session import current_context
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import DatasetSummary, list_datasets

IMPORT_TAB = "Import a file"
SECTIONS: dict[str, Callable[[Context, DatasetSummary], None]] = {
    "Overview": overview,
    "Pairs": pair_browser,
    "Identifiers": identifier_review,
    "Split": actions.split_form,
    "Export": actions.export_form,
    "Rename or delete": actions.settings,
}

context = current_context()
page_header("Datasets", "Sentence pairs from a file, from your notes, or typed in.")
datasets = list_datasets(context)
st.session_state.setdefault(TAB_KEY, BROWSE_TAB if datasets else IMPORT_TAB)
linked = st.query_params.get("section")
st.session_state.setdefault(SECTION_KEY, linked if linked in SECTIONS else "Overview")
show_outcome()

browse_tab, import_tab, mining_tab, typing_tab, public_tab = st.tabs(
    [BROWSE_TAB, IMPORT_TAB, "Mine from notes", "Type in a pair", "Public data"],
    key=TAB_KEY,
    on_change="rerun",
)
if browse_tab.open:
    with browse_tab:
        if datasets:
            dataset = pick_dataset(context)
            headline(context, dataset)
            section = st.segmented_control(
                "Section", SECTIONS, key=SECTION_KEY, required=True, label_visibility="collapsed"
            )
            SECTIONS[section or "Overview"](context, dataset)
        else:
            advice = "Import a file, mine pairs from notes, or load the demo on the Home page."
            empty_state("There are no datasets yet", advice, "home", "Go to Home")
# Drawn even while hidden, so that an upload survives a look at another tab.
with import_tab:
    import_panel(context, datasets)
with mining_tab:
    mining_panel(context, is_open=bool(mining_tab.open))
if typing_tab.open:
    with typing_tab:
        typing_panel(context, datasets)
if public_tab.open:
    with public_tab:
        public_panel(context)
