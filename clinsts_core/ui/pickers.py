"""Choosing a dataset, a run or a page of rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

import streamlit as st

from clinsts_core.ui.layout import empty_state
from clinsts_core.workflows.context import Context

if TYPE_CHECKING:
    from streamlit.delta_generator import DeltaGenerator

    from clinsts_core.workflows.datasets.managing import DatasetSummary
    from clinsts_core.workflows.runs.catalog import RunSummary

DEMO_NOTE = "synthetic, model-labelled"
_PICKER_WIDTH = 420


def pick_dataset(context: Context, place: DeltaGenerator | None = None) -> DatasetSummary:
    """With no dataset to pick, it says what to do, across the whole page, and ends it."""
    from clinsts_core.workflows.datasets.managing import list_datasets

    datasets = {dataset.name: dataset for dataset in list_datasets(context)}
    if not datasets:
        advice = "Import a file of sentence pairs, or load the demo on the Home page."
        empty_state("There are no datasets yet", advice, "datasets", "Import pairs")
        st.stop()
    titles = {name: with_demo_note(name, dataset.is_demo) for name, dataset in datasets.items()}
    with place or nullcontext():
        return datasets[pick_name("Dataset", list(titles), "dataset", titles.__getitem__)]


def pick_run(context: Context, place: DeltaGenerator | None = None) -> RunSummary:
    """With no run to pick, it says what to do, across the whole page, and ends it."""
    from clinsts_core.workflows.runs.catalog import list_runs

    runs = {run.name: run for run in list_runs(context)}
    if not runs:
        no_runs_yet()
        st.stop()
    titles = {name: with_demo_note(name, run.is_demo) for name, run in runs.items()}
    with place or nullcontext():
        return runs[pick_name("Run", list(titles), "run", titles.__getitem__)]


def no_runs_yet() -> None:
    advice = "Train a model on a labelled dataset, or load the demo on the Home page."
    empty_state("There are no trained runs yet", advice, "train", "Train a model")


def pick_name(
    label: str, names: Sequence[str], key: str, describe: Callable[[str], str] = str
) -> str:
    """The choice holds across pages, and `?key=` in the address keeps it through a reload."""
    widget_key = f"picker.{key}"
    chosen = last_choice(key, names) or names[0]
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


def last_choice(key: str, names: Sequence[str]) -> str | None:
    """The one of these that a link points at, else that was last picked on any page."""
    wishes = (st.query_params.get(key), st.session_state.get(f"picked.{key}"))
    return next((name for name in wishes if name in names), None)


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
