"""Labelled heat maps, and estimates drawn with their intervals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from clinsts_core.estimate import Estimate
from clinsts_core.palette import INK, MUTED, SEQUENTIAL, plot_text

_LONGEST_LABEL = 42


def short_label(text: str, longest: int = _LONGEST_LABEL) -> str:
    return plot_text(text if len(text) <= longest else f"{text[: longest - 1]}…")


def named_axis(names: Sequence[str], **options: Any) -> dict[str, Any]:
    """Names at 0, 1, 2... As categories, equal names would merge and "2024" become a number."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [short_label(name) for name in names],
        "showgrid": False,
        "zeroline": False,
        "automargin": True,
        **options,
    }


def heat_map(
    values: ArrayLike | Sequence[Sequence[float | None]],
    rows: Sequence[str],
    columns: Sequence[str],
    *,
    title: str,
    style: str = ".2f",
    row_title: str = "",
    column_title: str = "",
) -> go.Figure:
    """Each cell shows its value in the format `style`; NaN or None leaves it empty."""
    grid = np.asarray(values, dtype=np.float64)
    labels = [["" if np.isnan(value) else format(value, style) for value in row] for row in grid]
    cells = go.Heatmap(
        z=grid,
        text=labels,
        texttemplate="%{text}",
        textfont={"color": INK},
        colorscale=SEQUENTIAL,
        showscale=False,
        xgap=2,
        ygap=2,
        hoverongaps=False,
        hovertemplate="%{y}<br>%{x}<br>%{text}<extra></extra>",
    )
    return go.Figure(cells).update_layout(
        title=plot_text(title),
        xaxis=named_axis(columns, title=column_title),
        yaxis=named_axis(rows, title=row_title, autorange="reversed"),
        height=130 + 34 * len(rows),
    )


def error_bars(estimates: Sequence[Estimate]) -> dict[str, Any]:
    def reach(bound: float | None, value: float | None) -> float | None:
        return None if bound is None or value is None else abs(bound - value)

    return {
        "array": [reach(estimate.high, estimate.value) for estimate in estimates],
        "arrayminus": [reach(estimate.low, estimate.value) for estimate in estimates],
        "thickness": 1.5,
        "width": 0,
    }


def forest(
    names: Sequence[str],
    estimates: Sequence[Estimate],
    *,
    filled: Sequence[bool],
    axis_title: str,
    reference: float | None,
    colour: str,
) -> go.Figure:
    """One row an estimate, beside a dashed line at `reference`."""
    figure = go.Figure(
        go.Scatter(
            x=[estimate.value for estimate in estimates],
            y=list(range(len(names))),
            error_x=error_bars(estimates),
            mode="markers",
            marker={
                "size": 10,
                "color": colour,
                "symbol": ["circle" if full else "circle-open" for full in filled],
            },
            hovertext=[estimate.describe() for estimate in estimates],
            hoverinfo="text",
        )
    )
    if reference is not None:
        figure.add_vline(reference, line={"dash": "dash", "color": MUTED, "width": 1})
    return figure.update_layout(
        xaxis={"title": axis_title, "showgrid": True},
        yaxis=named_axis(names, range=[len(names) - 0.5, -0.5]),
        height=120 + 32 * len(names),
    )
