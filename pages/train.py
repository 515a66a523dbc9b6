"""Train: start a model, watch the queue, and read each run's model card."""

import streamlit as st

from clinsts_core.ui.layout import empty_state, page_header
from clinsts_core.ui.session import current_context
from clinsts_core.ui.training import model_card, new_run, papers, queue
from clinsts_core.workflows.datasets.managing import list_datasets
from clinsts_core.workflows.runs.catalog import list_runs

context = current_context()
page_header("Train", "Teach a model to score pairs as your raters do.")

with st.container():
    queue.show_queue(context)

datasets, runs = list_datasets(context), list_runs(context)
new_tab, runs_tab, kades_tab, translate_tab = st.tabs(
    ["New run", queue.RUNS_TAB, "Reproduce a paper", "Translate"],
    key=queue.TAB_KEY,
    on_change="rerun",
)
if new_tab.open:
    with new_tab:
        if datasets:
            new_run.new_run_form(context, datasets, runs)
        else:
            advice = "Import a file of scored pairs, or load the demo on the Home page."
            empty_state("There is nothing to train on yet", advice, "datasets", "Import pairs")
if runs_tab.open:
    with runs_tab:
        model_card.show_runs(context, runs, [dataset.name for dataset in datasets])
if kades_tab.open:
    with kades_tab:
        papers.kades_form(context)
if translate_tab.open:
    with translate_tab:
        papers.translation_form(context)
