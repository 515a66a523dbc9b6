"""Choosing what the Agreement page measures."""

from __future__ import annotations

import streamlit as st

from clinsts_core.agreement import Weighting
from clinsts_core.pairs import Scale
from clinsts_core.ui.pickers import pick_dataset
from clinsts_core.workflows.context import Context

_WEIGHTINGS: tuple[Weighting, ...] = ("quadratic", "linear")


def pick_measure(context: Context) -> tuple[str, Weighting, bool]:
    """The dataset's name, kappa's weights, and whether the scale is relaxed."""
    dataset_column, weights_column, scale_column = st.columns([2, 1, 1])
    dataset = pick_dataset(context, dataset_column)
    weighting = weights_column.selectbox(
        "Weights",
        _WEIGHTINGS,
        format_func=str.capitalize,
        help="Quadratic weights count a gap of two points four times as heavily as a gap of one; "
        "linear weights, twice.",
    )
    relaxed = dataset.scale == Scale() and scale_column.selectbox(
        "Scale",
        (False, True),
        format_func=lambda merged: "Relaxed (0, 1-2, 3-4, 5)" if merged else "Strict (0 to 5)",
    )
    return dataset.name, weighting, relaxed
