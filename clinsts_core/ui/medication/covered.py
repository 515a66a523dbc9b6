"""What the graph did to the pairs that it covers, as in Table 2 of Kades et al."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.layout import empty_state
from clinsts_core.ui.medication.explorer import compare_texts
from clinsts_core.ui.text import WRAPPING_ROW_HEIGHT
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.medication.graphs import OpenGraph, covered_errors, covered_pairs

TAB_KEY = "medication.tab"
TABS = ("Graph", "Before and after", "Parser and lexicon")
_TABLE = "medication.covered"
_SPLITS = {"test": "Test pairs", "dev": "Dev pairs", "out-of-fold": "Training pairs, out-of-fold"}
_ROWS_IN_SIGHT = 7
_SCORES = ("True", "Before", "Graph", "After")


def covered_tab(context: Context, graph: OpenGraph) -> None:
    pairs = covered_pairs(context, graph)
    if not pairs:
        empty_state(
            "No predictions to compare",
            "A run that was trained with the medication graph, on enough prescription pairs, "
            "shows here how the graph changed its scores.",
            "train",
            "Train a model",
        )
        return
    splits = [split for split in _SPLITS if any(pair.split == split for pair in pairs)]
    split = st.segmented_control(
        "Pairs",
        splits,
        default=splits[0],
        required=True,
        format_func=_SPLITS.__getitem__,
        label_visibility="collapsed",
    )
    shown = [pair for pair in pairs if pair.split == split]
    before, after, change = covered_errors(shown)
    tiles(
        [
            Tile("Covered pairs", len(shown), "one drug on each side, and a path"),
            Tile("MSE before the graph", before),
            Tile("MSE after the graph", after),
            Tile("Change", change, "below 0 is better", style="+z.2f"),
        ]
    )

    def show_working() -> None:
        if rows := st.session_state[_TABLE].selection.rows:
            compare_texts(shown[rows[0]].texts)
            st.session_state[TAB_KEY] = TABS[0]

    columns = (*_SCORES, "Sentence 1", "Sentence 2")
    st.dataframe(
        [
            dict(zip(columns, (p.label, p.base, p.graph, p.final, *p.texts), strict=True))
            for p in shown
        ],
        column_config={name: st.column_config.NumberColumn(format="%.2f") for name in _SCORES}
        | {name: st.column_config.TextColumn(width=340) for name in columns[-2:]},
        row_height=WRAPPING_ROW_HEIGHT,
        hide_index=True,
        height=38 + WRAPPING_ROW_HEIGHT * min(len(shown), _ROWS_IN_SIGHT),
        key=_TABLE,
        on_select=show_working,
        selection_mode="single-row",
    )
    st.caption(
        "Before is the base model's score, and After joins it with the graph's, under "
        f"the run's own {graph.own.rules} rules. No pair's own rating is in the graph that scored "
        "it here. Tick a row to see its path."
    )
