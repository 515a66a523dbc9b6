"""Pairs that come from no file of the user's: typed in, or fetched from a public dataset."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.datasets.public import PUBLIC_DATASETS
from clinsts_core.datasets.tables import InputFile
from clinsts_core.ui.datasets.arrivals import open_dataset
from clinsts_core.ui.datasets.wording import CONTROLS, in_page_words, input_errors_shown
from clinsts_core.ui.messages import flash
from clinsts_core.ui.pickers import last_choice, remember_choice
from clinsts_core.ui.text import plain
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.datasets.fetching import fetch_dataset
from clinsts_core.workflows.datasets.managing import DatasetSummary

_TYPED_KEY = "typing.round"


def typing_panel(context: Context, datasets: Sequence[DatasetSummary]) -> None:
    names = [dataset.name for dataset in datasets]
    # Removing the demo would remove a pair that was typed into it.
    picked = last_choice("dataset", [dataset.name for dataset in datasets if not dataset.is_demo])
    # The form is emptied by a new key, and only on success: a refused pair is not lost.
    key = f"typing.{st.session_state.get(_TYPED_KEY, 0)}"
    with st.form(key):
        name = st.selectbox(
            "Add it to",
            names,
            index=names.index(picked) if picked else None,
            accept_new_options=True,
            placeholder="Choose a dataset, or type a new name",
            width=420,
        )
        left, right = st.columns(2)
        first, second = left.text_area("First sentence"), right.text_area("Second sentence")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            score = st.number_input("Score", value=None, step=1.0, placeholder="Unrated", width=200)
            split = st.selectbox(
                "Split", ("train", "dev", "test"), None, placeholder="None", width=200
            )
            submitted = st.form_submit_button("Add the pair", type="primary", icon=":material/add:")
    if submitted:
        with input_errors_shown():
            pair = NewPair(first.strip(), second.strip(), score=score, split=split)
            report = add_pairs(context, name or "", [pair])
            flash("The pair was added." if report.added else "The dataset already had this pair.")
            for warning in report.warnings:
                flash(in_page_words(warning))
            remember_choice("dataset", (name or "").strip())
            st.session_state[_TYPED_KEY] = st.session_state.get(_TYPED_KEY, 0) + 1
            st.rerun()


def public_panel(context: Context) -> None:
    for name, public in PUBLIC_DATASETS.items():
        with st.container(border=True):
            st.subheader(plain(name), anchor=False)
            st.markdown(plain(public.description))
            st.caption(plain(f"Terms: {public.terms}"))
            upload = st.file_uploader(
                CONTROLS["--from"],
                help=plain(f"Without internet access, bring a copy of {public.url}"),
                key=f"fetch.{name}",
            )
            label = "Download from GitHub and import" if upload is None else "Import your copy"
            if st.button(label, key=f"fetch.{name}.start", icon=":material/cloud_download:"):
                copy = None if upload is None else InputFile(upload.name, upload.getvalue())
                with input_errors_shown(), st.spinner("Fetching"):
                    report = fetch_dataset(context, name, copy)
                    open_dataset(name, report.describe(), report.warnings)
