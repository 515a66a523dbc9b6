"""Shows a Plotly figure in the app's light or dark theme."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import streamlit as st

from clinsts_core.palette import CATEGORICAL

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_FORMAT_KEY = "figure_format"
_MARGINS = {"l": 8, "r": 8, "t": 36, "b": 8}


def show_chart(figure: Figure, *, key: str | None = None, **options: Any) -> Any:
    """Takes st.plotly_chart's options, and returns the selection if `on_select` is among them."""
    layout = figure.layout
    layout.colorway = layout.colorway or CATEGORICAL
    layout.margin = {**_MARGINS, **layout.margin.to_plotly_json()}
    layout.hoverlabel.align = "left"
    # Naming the buttons leaves out those that link or upload to Plotly's site.
    buttons = ["zoom2d", "pan2d", "resetScale2d", "toImage"]
    if options.get("on_select", "ignore") != "ignore":
        buttons = ["lasso2d", "select2d", *buttons]
        # Left unset, these are added after the first drawing, whose end can undo them again.
        layout.dragmode = layout.dragmode or "pan"
        layout.hovermode = layout.hovermode or "closest"
        layout.clickmode = "event" if layout.dragmode == "lasso" else "event+select"
    image_format = st.session_state.get(_FORMAT_KEY) or "png"
    config = {
        "displaylogo": False,
        "modeBarButtons": [buttons],
        "toImageButtonOptions": {"format": image_format, "scale": 3, "filename": "figure"},
    }
    return st.plotly_chart(figure, key=key, config=config, **options)


def figure_format_control(on_change: Callable[[], None] | None = None) -> None:
    st.segmented_control(
        "Save figures as",
        ("png", "svg"),
        default="png",
        required=True,
        format_func=str.upper,
        key=_FORMAT_KEY,
        on_change=on_change or "rerun",
        help="Point at a figure and press the camera above it.",
    )
