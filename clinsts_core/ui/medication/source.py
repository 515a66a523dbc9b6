"""Choosing whose graph to show and under which rules, and exporting it."""

from __future__ import annotations

from functools import partial

import streamlit as st

from clinsts_core.medication.rules import RULE_SETS, Rules
from clinsts_core.ui.downloads import download_button
from clinsts_core.ui.messages import notice
from clinsts_core.ui.pickers import pick_name, with_demo_note
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import list_datasets
from clinsts_core.workflows.medication import graphs
from clinsts_core.workflows.medication.graphs import OpenGraph
from clinsts_core.workflows.runs.catalog import list_runs

_RULES_HELP = (
    "**Consistent** takes the direct edge, else the strongest chain of edges. **Paper** follows "
    "the published program of Kades et al., which takes the least sum of weights and so passes "
    "through the least similar drugs."
)


def pick_graph(context: Context, rules_matter: bool) -> tuple[OpenGraph, Rules] | None:
    """None if there is neither a run with the graph nor a dataset."""
    runs = [run for run in reversed(list_runs(context)) if run.card.settings.get("graph")]
    titles = {f"run:{run.name}": with_demo_note(run.name, run.is_demo) for run in runs}
    for dataset in list_datasets(context):
        titles[f"dataset:{dataset.name}"] = (
            f"Dataset {with_demo_note(dataset.name, dataset.is_demo)}"
        )
    if not titles:
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind, _, name = pick_name("Graph of", list(titles), "graph", titles.__getitem__).partition(
            ":"
        )
        with st.spinner("Reading the prescriptions"):
            graph = (graphs.open_run_graph if kind == "run" else graphs.open_dataset_graph)(
                context, name
            )
        rules = st.segmented_control(
            "Rules",
            RULE_SETS,
            default=graph.own.rules,
            required=True,
            format_func=str.capitalize,
            help=_RULES_HELP,
            disabled=not rules_matter,
            key=f"medication.rules.{graph.run_id}",
        )
        st.space("stretch")
        if graph.own.rated:
            _export_menu(context, graph, rules)
    if kind == "dataset" and graph.own.rated:
        st.caption("A dataset's graph has λ = 0: only a run learns how directions shift the score.")
    elif graph.fitted and graph.fitted.blend is None and graph.own.rated:
        notice("This run had too few medication pairs to learn λ, so it keeps its base scores.")
    for run in runs:
        if run.id == graph.run_id and run.out_of_date:
            notice(f"{run.out_of_date} This is the graph as it was trained.", "warning")
    return graph, rules


def _export_menu(context: Context, graph: OpenGraph, rules: Rules) -> None:
    write = partial(graphs.export_graph, context, graph, rules)
    with st.popover("Export", icon=":material/download:"):
        download_button("One offline HTML file", f"{graph.name}.html", write, kind="menu")
        download_button("GraphML", f"{graph.name}.graphml", write, kind="menu")
        st.caption("Both hold drug names and scores, and no sentence.")
