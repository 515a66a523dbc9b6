"""Train: start a model, watch the queue, and read each run's model card."""

import streamlit as st

from clinsts_core.ui.layout import empty_state, open_tab, page_header
from clinsts_core.ui.session import current_context
from clinsts_core.ui.training import model_card, new_run, papers, queue, translation
from clinsts_core.workflows.datasets.managing import list_datasets
from clinsts_core.workflows.runs.catalog import list_runs

TABS = ("New run", queue.RUNS_TAB, "Reproduce a paper", "Translate")

context = current_context()
page_header("Train", "Teach a model to score pairs as your raters do.")

with st.container():
    queue.show_queue(context)

datasets, runs = list_datasets(context), list_runs(context)
with open_tab(TABS, queue.TAB_KEY) as tab:
    if tab == queue.RUNS_TAB:
        model_card.show_runs(context, runs, [dataset.name for dataset in datasets])
    elif tab == "Reproduce a paper":
        papers.kades_form(context)
    elif tab == "Translate":
        translation.translation_form(context)
    elif datasets:
        new_run.new_run_form(context, datasets, runs)
    else:
        advice = "Import a file of scored pairs, or load the demo on the Home page."
        empty_state("There is nothing to train on yet", advice, "datasets", "Import pairs")
