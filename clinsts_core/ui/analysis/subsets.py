"""The Errors page's tabs of clusters and of slices."""

from __future__ import annotations

import streamlit as st

from clinsts_core.analysis.error_tables import cluster_table, slice_table
from clinsts_core.analysis.figures.errors import cluster_boxes, slice_errors
from clinsts_core.analysis.points import Cluster
from clinsts_core.analysis.summaries import SMALL_SET
from clinsts_core.ui.analysis import map_tab
from clinsts_core.ui.analysis.tables import show_table
from clinsts_core.ui.charts import figure_format_control, show_chart
from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.messages import errors_shown
from clinsts_core.ui.text import plain, sentence_pair
from clinsts_core.workflows.analysis import exploring
from clinsts_core.workflows.analysis.exploring import MapView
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
