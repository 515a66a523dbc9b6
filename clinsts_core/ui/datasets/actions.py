"""Splitting, exporting, renaming and deleting a dataset."""

from __future__ import annotations

import streamlit as st

from clinsts_core.datasets.splitting import DEFAULT_TEST_SHARE, UNITS
from clinsts_core.ui.datasets.arrivals import open_dataset
from clinsts_core.ui.datasets.wording import CONTROLS, input_errors_shown
from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.downloads import download_button
from clinsts_core.ui.messages import notice
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets import managing
from clinsts_core.workflows.datasets.exporting import N2C2, ExportRequest, export_dataset
from clinsts_core.workflows.datasets.managing import DatasetSummary
from clinsts_core.workflows.datasets.splitting import split_dataset

_UNIT_CAPTIONS = (
    "Copies of a pair stay together.",
    "No test sentence is seen in training.",
    "Needs each pair's documents, as mining records them.",
    "Needs each pair's patient. The strictest test.",
)
_FORMATS = {
    "xlsx": "Excel workbook",
    "csv": "CSV",
    "tsv": "TSV",
    "jsonl": "JSON Lines",
    "parquet": "Parquet",
    N2C2: "n2c2 layout (sentences and score only)",
}


def split_form(context: Context, dataset: DatasetSummary) -> None:
    with st.form("datasets.split"):
        left, right = st.columns(2, gap="large")
        by = left.radio(
            CONTROLS["--by"], UNITS, format_func="Each {}".format, captions=_UNIT_CAPTIONS
        )
        percent = right.slider(
            CONTROLS["--test"], 5, 95, round(DEFAULT_TEST_SHARE * 100), format="%d%%"
        )
        seed = right.number_input("Seed", 0, help="The same seed gives the same split.", width=160)
        if dataset.test or dataset.dev:
            notice("This replaces the present split. To keep a record of it, export first.")
        submitted = st.form_submit_button("Split the pairs", type="primary")
    if submitted:
        with input_errors_shown():
            report = split_dataset(context, dataset.name, percent / 100, seed, by)
            open_dataset(dataset.name, report.describe(), report.warnings)


def export_form(context: Context, dataset: DatasetSummary) -> None:
    with st.container(border=True):
        left, right = st.columns(2, gap="large")
        ratings = left.radio(
            "Contents",
            (False, True),
            format_func=lambda ratings: "Every rating" if ratings else "Pairs",
            captions=("With their reference scores.", "With its rater, time and comment."),
        )
        formats = [name for name in _FORMATS if not (ratings and name == N2C2)]
        file_format = right.selectbox("Format", formats, format_func=_FORMATS.__getitem__)
        split = right.selectbox("Split", ("train", "dev", "test"), None, placeholder="All pairs")
        skip = bool(dataset.excluded) and left.checkbox(CONTROLS["--skip-excluded"], value=True)
        request = ExportRequest(dataset.name, ratings, file_format, split, skip)
        stem = "-".join(filter(None, (dataset.name, split, "ratings" * ratings)))
        download_button(
            "Download",
            f"{stem}.{'txt' if file_format == N2C2 else file_format}",
            lambda path: export_dataset(context, request, path),
            kind="primary",
        )
        st.caption("The file holds the sentences in full. Each export is noted in the audit log.")


def settings(context: Context, dataset: DatasetSummary) -> None:
    with st.form(f"datasets.rename.{dataset.id}"):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        new_name = row.text_input("Name", dataset.name, width=420)
        submitted = row.form_submit_button("Rename")
    if submitted:
        with input_errors_shown():
            new_name = managing.rename_dataset(context, dataset.name, new_name)
            open_dataset(new_name, f"The dataset is now called {new_name}.", [])
    with st.container(border=True):
        st.markdown("Deleting a dataset removes its pairs, ratings and studies for good.")
        confirm_button(
            "Delete the dataset",
            managing.deletion_question(context, dataset.name),
            lambda: managing.delete_dataset(context, dataset.name),
            key="datasets.delete",
            done="The dataset was deleted.",
            icon=":material/delete:",
        )
