"""A selection of pairs: its figures, its table, and the pair that is open."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import streamlit as st

from clinsts_core.analysis.summaries import ErrorSummary, Integers, Mask
from clinsts_core.analysis.tables import Table
from clinsts_core.ui.analysis.actions import selection_actions
from clinsts_core.ui.analysis.pair_detail import pair_detail
from clinsts_core.ui.analysis.tables import export_menu
from clinsts_core.ui.text import WRAPPING_ROW_HEIGHT
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.workflows.analysis.exploring import MapView, read_pairs
from clinsts_core.workflows.context import Context

MOST_ROWS = 300
_ROWS_IN_SIGHT = 5
_SENTENCES = ("Sentence 1", "Sentence 2")


def error_tiles(summary: ErrorSummary, overall: ErrorSummary | None = None) -> None:
    notes = ["" if summary.n == summary.size else f"{summary.n:,} with a score and a prediction"]
    if summary.n and summary.small:
        notes.append("few, so read with care")
    usual = overall and overall.mean_abs_error.value
    tiles(
        [
            Tile("Pairs", summary.size, "; ".join(filter(None, notes))),
            Tile(
                "Mean absolute error",
                summary.mean_abs_error,
                f"all pairs: {usual:.2f}" if usual else "",
                help="In points of the 0-5 scale, from models that never saw these labels.",
            ),
            Tile(
                "Bias",
                summary.bias,
                help="Predicted minus true. Above 0, the run scores these pairs too high.",
                style="+z.2f",
            ),
        ]
    )


@st.fragment
def selection_panel(
    context: Context, run: str, view: MapView, selected: Mask, narrowed: bool
) -> None:
    points = view.points
    rows = points.worst_first(selected)
    if not len(rows):
        st.caption("No pair matches. Clear the selection, or search for a shorter word.")
        return
    pair_ids = points.pair_ids[rows].tolist()
    error_tiles(points.summary(selected), view.overall if narrowed else None)
    with st.container(horizontal=True, vertical_alignment="center"):
        if narrowed:
            selection_actions(context, run, pair_ids)
        export_menu(context, "Pairs", lambda: as_table("Pairs", _records(context, view, rows)))
        if not narrowed:
            st.caption("Select pairs to send them to be rated, or to save them.")
    opened = pair_table(_records(context, view, rows[:MOST_ROWS]), pair_ids)
    if len(rows) > MOST_ROWS:
        st.caption(f"The {MOST_ROWS} largest errors of {len(rows):,} pairs. The export has all.")
    pair_detail(context, run, opened, view)


def pair_table(records: Sequence[Mapping[str, object]], pair_ids: Sequence[int]) -> int:
    """The id of the pair to open: the one in which a cell was clicked, else the first."""
    widths = {**dict.fromkeys(_SENTENCES, 300), "Reason": 260}
    columns = {name: st.column_config.TextColumn(width=width) for name, width in widths.items()}
    columns |= {
        name: st.column_config.NumberColumn(format=style)
        for name, style in (("Score", "%.3g"), ("Predicted", "%.2f"), ("Error", "%+.2f"))
    }
    table = st.dataframe(
        records,
        column_config=columns,
        hide_index=True,
        placeholder="–",
        row_height=WRAPPING_ROW_HEIGHT,
        height=38 + WRAPPING_ROW_HEIGHT * min(len(records), _ROWS_IN_SIGHT),
        key=f"errors.table.{hash(tuple(pair_ids))}",
        on_select="rerun",
        selection_mode="single-cell",
    )
    return pair_ids[next((row for row, _ in table.selection.cells), 0)]


def as_table(title: str, records: Sequence[Mapping[str, object]]) -> Table:
    def cell(value: object) -> str:
        return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

    return Table(title, list(records[0]), [[cell(value) for value in r.values()] for r in records])


def _records(context: Context, view: MapView, rows: Integers) -> list[dict[str, object]]:
    points = view.points
    numbers = {"Score": points.truth, "Predicted": points.predictions, "Error": points.errors}
    return [
        {
            "Id": pair.key,
            **{name: None if np.isnan(all_[row]) else all_[row] for name, all_ in numbers.items()},
            **dict(zip(_SENTENCES, pair.texts, strict=True)),
            "Split": str(points.splits[row]),
            "Cluster": int(points.clusters[row]),
        }
        for row, pair in zip(rows, read_pairs(context, points.pair_ids[rows].tolist()), strict=True)
    ]
