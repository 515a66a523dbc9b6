"""Medication graph: two drugs, the path between them, and the arithmetic."""

import streamlit as st

from clinsts_core.medication.rules import NOT_ADVICE
from clinsts_core.ui.lag import lag_allowed
from clinsts_core.ui.layout import empty_state, open_tab, page_header
from clinsts_core.ui.medication.covered import TAB_KEY, TABS, covered_tab
from clinsts_core.ui.medication.explorer import graph_tab, open_on_example
from clinsts_core.ui.medication.lexicon import lexicon_tab
from clinsts_core.ui.medication.source import pick_graph
from clinsts_core.ui.session import current_context

context = current_context()
page_header("Medication graph", NOT_ADVICE)

with lag_allowed(context) as context:
    chosen = pick_graph(context, rules_matter=st.session_state.get(TAB_KEY, "Graph") == "Graph")
with open_tab(TABS, TAB_KEY) as tab:
    if tab == "Parser and lexicon":
        lexicon_tab(context)
    elif chosen is None or not chosen[0].own.rated:
        empty_state(
            "There are no rated prescriptions here yet",
            "The graph is made of scored training pairs in which each sentence prescribes one "
            "drug. Import or rate some, or load the demo on the Home page.",
            "datasets",
            "Import pairs",
        )
    else:
        graph, rules = chosen
        open_on_example(context, graph)
        if tab == "Graph":
            graph_tab(context, graph, rules)
        else:
            covered_tab(context, graph)
