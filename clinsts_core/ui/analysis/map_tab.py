"""The map, and the ways of selecting pairs on it: lasso, click, search, cluster and slice."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import streamlit as st

from clinsts_core.analysis.figures.pair_map import FULL_ERROR, MOST_POINTS, PairMap, Shading
from clinsts_core.analysis.points import Points
from clinsts_core.analysis.summaries import Mask
from clinsts_core.pairs import TOP_SCORE
from clinsts_core.ui.analysis.selection import selection_panel
from clinsts_core.ui.charts import figure_format_control, show_chart
from clinsts_core.workflows.analysis import exploring
from clinsts_core.workflows.analysis.exploring import MapView
from clinsts_core.workflows.analysis.suspects import rater_disagreement
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.runs.catalog import list_runs

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

TAB_KEY = "errors.tab"
TABS = ("Map", "Clusters", "Slices", "Suspect labels")
_COLOURINGS = {
    "cluster": "Cluster, with error as opacity",
    "error": "Signed error",
    "truth": "True score",
    "split": "Train against test",
    "raters": "Rater disagreement",
}
_TOOLS = {"lasso": ":material/lasso_select: Lasso", "pan": ":material/ads_click: Click"}
_SEARCH_KEY = "errors.search"


@dataclass
class _Lasso:
    """A chart forgets its selection when its figure changes, so it is first kept as a filter."""

    live: list[int] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)
    times_cleared: int = 0

    def keep(self) -> None:
        self.kept = self.live or self.kept


def show_on_map(view: MapView, subset: str) -> None:
    """A button's callback: opens the map with a cluster or a slice selected."""
    _clear(view)
    st.session_state[_subset_key(view)] = subset
    st.session_state[TAB_KEY] = TABS[0]


def cluster_option(number: int) -> str:
    return f"cluster {number}"


def slice_option(name: str) -> str:
    return f"slice {name}"


def map_tab(context: Context, run: str, view: MapView) -> None:
    points, lasso = view.points, _lasso(view)
    others = {f"run {one.name}": one.name for one in list_runs(context) if one.name != run}
    titles = _COLOURINGS | {key: f"Error beside that of {name}" for key, name in others.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        colouring = st.selectbox(
            "Colour by", list(titles), format_func=titles.__getitem__, on_change=lasso.keep
        )
        shown = _filters(context, view)
        tool = st.segmented_control(
            "Select with",
            list(_TOOLS),
            default="lasso",
            required=True,
            format_func=_TOOLS.__getitem__,
            on_change=lasso.keep,
        )
        figure_format_control(lasso.keep)
    if lasso.kept:
        shown &= points.among(lasso.kept)

    drawing = PairMap(
        points, shown, lambda ids: [pair.texts for pair in exploring.read_pairs(context, ids)]
    )
    figure = _figure(context, run, view, drawing, colouring, others)
    chart = show_chart(
        figure.update_layout(dragmode=tool),
        key=f"errors.chart.{lasso.times_cleared}",
        on_select="rerun",
    )
    if drawing.is_sample:
        st.caption(
            f"{MOST_POINTS:,} of these {shown.sum():,} pairs are drawn, at random; the rest are "
            "grey. A lasso selects every pair inside it, drawn or not."
        )
    picked = shown & _picked(points, chart.selection, drawing.is_sample)
    lasso.live = points.pair_ids[picked].tolist()
    selected = picked if lasso.live else shown
    narrowed = bool(lasso.live) or not shown.all()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Selection" if narrowed else "All pairs", anchor=False, width="stretch")
        if narrowed:
            st.button("Clear the selection", icon=":material/close:", on_click=_clear, args=(view,))
    selection_panel(context, run, view, selected, narrowed)


def _picked(points: Points, selection: Mapping[str, Any], undrawn_too: bool) -> Mask:
    picked = points.among([one["customdata"] for one in selection["points"] if "customdata" in one])
    if undrawn_too:
        for outline in selection["lasso"]:
            picked |= points.inside(outline["x"], outline["y"])
        for box in selection["box"]:
            (left, right), (bottom, top) = box["x"], box["y"]
            picked |= points.inside([left, right, right, left], [bottom, bottom, top, top])
    return picked


def _filters(context: Context, view: MapView) -> Mask:
    points = view.points
    subsets = {cluster_option(one.id): (one.title, one.members) for one in view.clusters}
    subsets |= {slice_option(one.name): (one.name, one.members) for one in view.slices}
    for split in ("train", "dev", "test"):
        subsets[split] = (f"{split.capitalize()} pairs", points.splits == split)
    subsets["unscored"] = ("Pairs with no score", np.isnan(points.truth))
    subset = st.selectbox(
        "Show",
        [key for key, (_, members) in subsets.items() if members.any()],
        index=None,
        format_func=lambda key: subsets[key][0],
        placeholder="Every cluster and slice",
        key=_subset_key(view),
    )
    shown = np.ones(len(points), dtype=bool) if subset is None else subsets[subset][1].copy()
    if text := st.text_input("Search", placeholder="A word or an id", key=_SEARCH_KEY).strip():
        shown &= points.among(exploring.search_map(context, view.summary.id, text))
    return shown


def _figure(
    context: Context,
    run: str,
    view: MapView,
    drawing: PairMap,
    colouring: str,
    others: dict[str, str],
) -> Figure:
    points = view.points
    if colouring == "cluster":
        return drawing.by_cluster(view.clusters)
    if colouring == "split":
        return drawing.by_split()
    if colouring == "error":
        shading = Shading("Predicted minus true", points.errors, -FULL_ERROR, FULL_ERROR)
    elif colouring == "truth":
        shading = Shading("True score", points.truth, 0, TOP_SCORE)
    elif colouring == "raters":
        ranges = points.at_points(rater_disagreement(context, run))
        shading = Shading("Highest rating minus lowest", ranges, 0, 3)
    else:
        other = others[colouring]
        theirs = points.at_points(exploring.scores_on_map(context, view.summary.id, other))
        excess = np.abs(points.errors) - np.abs(theirs - points.truth)
        shading = Shading(f"Absolute error, minus that of {other}", excess, -1, 1)
    if np.isnan(shading.values).all():
        lacking = {"raters": "been rated by two people", "truth": "a score"}
        st.caption(f"No pair here has {lacking.get(colouring, 'the predictions')} to colour by.")
    return drawing.by_value(shading)


def _clear(view: MapView) -> None:
    lasso = _lasso(view)
    lasso.live, lasso.kept = [], []
    lasso.times_cleared += 1
    st.session_state[_subset_key(view)] = None
    st.session_state[_SEARCH_KEY] = ""


def _lasso(view: MapView) -> _Lasso:
    lasso: _Lasso = st.session_state.setdefault(f"errors.lasso.{view.summary.id}", _Lasso())
    return lasso


def _subset_key(view: MapView) -> str:
    return f"errors.subset.{view.summary.id}"
