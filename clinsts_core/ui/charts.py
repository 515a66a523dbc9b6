"""Shows a Plotly figure in the app's light or dark theme."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import streamlit as st

from clinsts_core.palette import CATEGORICAL

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

# A page may set this to "svg", for the button that saves a figure.
FIGURE_FORMAT_KEY = "figure_format"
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
    image_format = st.session_state.get(FIGURE_FORMAT_KEY) or "png"
    config = {
        "displaylogo": False,
        "modeBarButtons": [buttons],
        "toImageButtonOptions": {"format": image_format, "scale": 3, "filename": "figure"},
    }
    return st.plotly_chart(figure, key=key, config=config, **options)
