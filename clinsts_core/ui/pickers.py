"""Choosing a dataset, a run or a page of rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import streamlit as st

from clinsts_core.ui.layout import empty_state
from clinsts_core.workflows.context import Context

if TYPE_CHECKING:
    from clinsts_core.workflows.datasets.managing import DatasetSummary
    from clinsts_core.workflows.runs.catalog import RunSummary

DEMO_NOTE = "synthetic, model-labelled"
_PICKER_WIDTH = 420


def pick_dataset(context: Context, label: str = "Dataset") -> DatasetSummary:
    """With no dataset to pick, it says what to do and ends the page."""
    from clinsts_core.workflows.datasets.managing import list_datasets

    datasets = {dataset.name: dataset for dataset in list_datasets(context)}
    if not datasets:
        advice = "Import a file of sentence pairs, or load the demo on the Home page."
        empty_state("There are no datasets yet", advice, "datasets", "Import pairs")
        st.stop()
    name = pick_name(
        label, list(datasets), "dataset", lambda name: with_demo_note(name, datasets[name].is_demo)
    )
    return datasets[name]


def pick_run(context: Context, label: str = "Run") -> RunSummary:
    """With no run to pick, it says what to do and ends the page."""
    from clinsts_core.workflows.runs.catalog import list_runs

    runs = {run.name: run for run in list_runs(context)}
    if not runs:
        advice = "Train a model on a labelled dataset, or load the demo on the Home page."
        empty_state("There are no trained runs yet", advice, "train", "Train a model")
        st.stop()
    return runs[
        pick_name(label, list(runs), "run", lambda name: with_demo_note(name, runs[name].is_demo))
    ]


def pick_name(
    label: str, names: Sequence[str], key: str, describe: Callable[[str], str] = str
) -> str:
    """The choice holds across pages, and `?key=` in the address keeps it through a reload."""
    widget_key, memory_key = f"picker.{key}", f"picked.{key}"
    wishes = (st.query_params.get(key), st.session_state.get(memory_key), names[0])
    chosen = next(name for name in wishes if name is not None and name in names)
    st.session_state[widget_key] = chosen
    remember_choice(key, chosen)
    st.selectbox(
        label,
        names,
        format_func=describe,
        key=widget_key,
        on_change=lambda: remember_choice(key, st.session_state[widget_key]),
        width=_PICKER_WIDTH,
    )
    return chosen


def remember_choice(key: str, name: str) -> None:
    """Makes a picker show this name next, such as that of a dataset just imported."""
    st.session_state[f"picked.{key}"] = name
    if st.query_params.get(key) != name:
        st.query_params[key] = name


def pick_page(total: int, key: str, size: int = 50) -> int:
    """The offset of the first row to show."""
    pages = math.ceil(total / size)
    if pages <= 1:
        return 0
    st.session_state[key] = min(st.session_state.get(key, 1), pages)
    with st.container(horizontal=True, vertical_alignment="center"):
        page = st.number_input("Page", 1, pages, key=key, label_visibility="collapsed", width=140)
        offset = (page - 1) * size
        rows = f"{offset + 1:,}–{min(offset + size, total):,} of {total:,}"
        st.caption(f"Page {page:,} of {pages:,} · {rows}")
    return offset


def with_demo_note(name: str, is_demo: bool) -> str:
    return f"{name} ({DEMO_NOTE})" if is_demo else name
