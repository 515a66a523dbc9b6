"""The Errors page's tab of training labels that may be wrong."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.analysis.actions import selection_actions
from clinsts_core.ui.analysis.pair_detail import pair_detail
from clinsts_core.ui.analysis.selection import MOST_ROWS, as_table, pair_table
from clinsts_core.ui.analysis.tables import export_menu
from clinsts_core.ui.messages import notice, notices
from clinsts_core.workflows.analysis.exploring import MapView
from clinsts_core.workflows.analysis.suspects import DEFAULT_TOP, find_suspects
from clinsts_core.workflows.context import Context


def suspects_tab(context: Context, run: str, view: MapView | None) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        top = st.number_input("How many", 1, MOST_ROWS, DEFAULT_TOP, step=10, width=160)
        st.caption(
            "Training pairs whose label may be wrong, the likeliest first: repeats with different "
            "scores, confident out-of-fold misses, and split raters."
        )
    found = find_suspects(context, run, top)
    notices(found.notes)
    if not found.pairs:
        notice("Nothing casts doubt on any training label.", "success")
        return
    records: list[dict[str, object]] = [
        {
            "Id": one.pair.key,
            "Score": one.score,
            "Predicted": one.prediction,
            "Sentence 1": one.pair.sentence1,
            "Sentence 2": one.pair.sentence2,
            "Reason": one.reason,
        }
        for one in found.pairs
    ]
    _suspects_panel(context, run, view, records, [one.pair.id for one in found.pairs])


@st.fragment
def _suspects_panel(
    context: Context,
    run: str,
    view: MapView | None,
    records: list[dict[str, object]],
    pair_ids: list[int],
) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        selection_actions(context, run, pair_ids)
        export_menu(context, "Suspects", lambda: as_table("Suspects", records))
    opened = pair_table(records, pair_ids)
    pair_detail(context, run, opened, view, str(records[pair_ids.index(opened)]["Reason"]))
