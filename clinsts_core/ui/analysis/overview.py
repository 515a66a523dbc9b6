"""The Errors page's tabs of clusters, slices and suspect labels."""

from __future__ import annotations

import streamlit as st

from clinsts_core.analysis.error_tables import cluster_table, slice_table
from clinsts_core.analysis.figures.errors import cluster_boxes, slice_errors
from clinsts_core.analysis.points import Cluster
from clinsts_core.analysis.summaries import SMALL_SET
from clinsts_core.ui.analysis import map_tab
from clinsts_core.ui.analysis.actions import selection_actions
from clinsts_core.ui.analysis.common import export_menu, figure_format_control, show_table
from clinsts_core.ui.analysis.pair_detail import pair_detail
from clinsts_core.ui.analysis.selection import MOST_ROWS, as_table, pair_table
from clinsts_core.ui.charts import show_chart
from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.messages import errors_shown, notice
from clinsts_core.ui.text import plain, sentence_pair
from clinsts_core.workflows.analysis import exploring
from clinsts_core.workflows.analysis.exploring import MapView
from clinsts_core.workflows.analysis.suspects import DEFAULT_TOP, find_suspects
from clinsts_core.workflows.context import LONGEST_NAME, Context

_HOW_TO_READ = (
    "The largest error first, with 95% intervals. Bias is predicted minus true. A set with under "
    f"{SMALL_SET} scored pairs is marked small: one or two pairs can decide its figures. "
    "One in which nearly all pairs are linked by shared sentences gets no interval."
)


def clusters_tab(context: Context, view: MapView) -> None:
    show_table(context, cluster_table(view.clusters), _HOW_TO_READ)
    if view.overall.n:
        show_chart(cluster_boxes(view.points, view.clusters), key="errors.boxes")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                "A notch is a rough 95% interval of the median, as if all pairs were unrelated. "
                "The dashed line is the mean; outliers are not drawn.",
                width="stretch",
            )
            figure_format_control()
    st.subheader("Typical pairs", anchor=False)
    by_id = {cluster.id: cluster for cluster in view.clusters}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.selectbox(
            "Cluster",
            list(by_id),
            format_func=lambda key: by_id[key].title,
            key=f"errors.cluster.{view.summary.id}",
        )
        _rename(context, view, by_id[number])
        _show_button(view, map_tab.cluster_option(number))
    on_map = set(view.points.pair_ids[by_id[number].members].tolist())
    typical = [pair_id for pair_id in by_id[number].typical_pair_ids if pair_id in on_map]
    for pair in exploring.read_pairs(context, typical):
        score = "no score" if pair.score is None else f"score {pair.score:.3g}"
        sentence_pair(*pair.texts, caption=f"{pair.key} · {score}")


def slices_tab(context: Context, view: MapView) -> None:
    show_table(context, slice_table(view.slices), _HOW_TO_READ)
    by_name = {one.name: one for one in view.slices if one.summary.size}
    if not by_name:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Slice", list(by_name))
        _show_button(view, map_tab.slice_option(name))
        if by_name[name].saved:
            confirm_button(
                "Delete the slice",
                f"Delete the slice '{name}' for every run? Its pairs stay.",
                lambda: exploring.delete_slice(context, name),
                key="errors.delete_slice",
            )
        figure_format_control()
    if view.overall.n:
        show_chart(
            slice_errors(view.slices, view.overall.mean_abs_error.value), key="errors.slices"
        )
        st.caption("The dashed line is the error over all pairs. Small slices are hollow.")


def suspects_tab(context: Context, run: str, view: MapView | None) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        top = st.number_input("How many", 1, MOST_ROWS, DEFAULT_TOP, step=10, width=160)
        st.caption(
            "Training pairs whose label may be wrong, the likeliest first: repeats with different "
            "scores, confident out-of-fold misses, and split raters."
        )
    found = find_suspects(context, run, top)
    for note in found.notes:
        notice(note)
    if not found.pairs:
        notice("Nothing casts doubt on any training label.", "success")
        return
    records: list[dict[str, object]] = [
        {
            "Id": one.pair.key,
            "Score": one.score,
            "Predicted": one.prediction,
            "Reason": one.reason,
            "Sentence 1": one.pair.sentence1,
            "Sentence 2": one.pair.sentence2,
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


def _show_button(view: MapView, option: str) -> None:
    st.button(
        "Show its pairs",
        icon=":material/scatter_plot:",
        on_click=map_tab.show_on_map,
        args=(view, option),
    )


def _rename(context: Context, view: MapView, cluster: Cluster) -> None:
    with st.popover("Rename", icon=":material/edit:"), st.form("errors.rename", border=False):
        name = st.text_input(
            plain(f"A name for cluster {cluster.id}"),
            cluster.name,
            max_chars=LONGEST_NAME,
            help="Leave it empty to go back to the distinctive terms.",
        )
        if st.form_submit_button("Save the name", type="primary"):
            with errors_shown():
                exploring.rename_cluster(context, view.summary.id, cluster.id, name)
                st.rerun()
