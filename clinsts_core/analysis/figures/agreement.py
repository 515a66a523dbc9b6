"""The figures of the Agreement page."""

from __future__ import annotations

from bisect import bisect_right
from datetime import datetime

import numpy as np
import plotly.graph_objects as go

from clinsts_core.agreement import Weighting
from clinsts_core.analysis.figures.grids import heat_map
from clinsts_core.analysis.team_agreement import TeamAgreement
from clinsts_core.palette import ACCENT, CATEGORICAL, MUTED, translucent


def kappa_over_time(
    team: TeamAgreement,
    weighting: Weighting,
    guideline_changes: dict[int, datetime],
    target: float | None,
    by_date: bool,
) -> go.Figure:
    """The pooled kappa so far, with its 95% band."""
    moments = [moment for moment in team.timeline if moment.kappa(weighting).value is not None]
    estimates = [moment.kappa(weighting) for moment in moments]
    x = [moment.time if by_date else moment.n for moment in moments]
    # Kappa holds still while nobody rates; a slope would move it ahead of a guideline change.
    shape = "hv" if by_date else "linear"
    edge = {"x": x, "mode": "lines", "line": {"width": 0, "shape": shape}, "hoverinfo": "skip"}
    figure = go.Figure(
        [
            go.Scatter(y=[estimate.high for estimate in estimates], **edge),
            go.Scatter(
                y=[estimate.low for estimate in estimates],
                fill="tonexty",
                fillcolor=translucent(ACCENT, 0.18),
                **edge,
            ),
            go.Scatter(
                x=x,
                y=[estimate.value for estimate in estimates],
                mode="lines+markers",
                line={"color": ACCENT, "width": 2.5, "shape": shape},
                marker={"size": 5},
                hovertext=[
                    f"{moment.kappa(weighting).describe('.2f')}<br>{moment.n:,} pairs, "
                    f"{moment.time:%Y-%m-%d %H:%M} UTC"
                    for moment in moments
                ],
                hoverinfo="text",
            ),
        ]
    )
    if target is not None:
        figure.add_hline(
            target,
            line={"dash": "dash", "color": CATEGORICAL[5], "width": 1.5},
            annotation_text=f"Target {target:.2f}",
            annotation_position="bottom right",
        )
    cells = team.cell_pairs.values() if guideline_changes and not by_date else ()
    times = sorted(second.time for cell in cells for _, second in cell)
    for version, time in guideline_changes.items():
        place = time if by_date else bisect_right(times, time)
        figure.add_vline(place, line={"dash": "dot", "color": MUTED, "width": 1.5})
        figure.add_annotation(
            x=place, y=1.07, yref="paper", text=f"Guideline v{version}", showarrow=False
        )
    lowest = min([estimate.low or 0 for estimate in estimates] + [0.4, target or 1])
    return figure.update_layout(
        xaxis={
            "title": "Date (UTC)" if by_date else "Pairs rated twice so far",
            # Over a short range, Plotly would mark half pairs.
            "dtick": 1 if not by_date and team.pooled.n < 20 else None,
        },
        yaxis={"title": f"Kappa, {weighting} weights", "range": [lowest - 0.05, 1.02]},
        showlegend=False,
        height=340,
    )


def rater_heat_map(team: TeamAgreement, weighting: Weighting) -> go.Figure:
    names = [rater.name for rater in team.raters if rater.shared]
    grid = np.full((len(names), len(names)), np.nan)
    for raters, figures in team.by_raters.items():
        if (value := figures.kappa(weighting).value) is not None:
            row, column = map(names.index, raters)
            grid[row, column] = grid[column, row] = value
    figure = heat_map(grid, names, names, title=f"Rater against rater: {weighting} kappa")
    return figure.update_traces(zmin=0, zmax=1).update_layout(
        height=max(360, 130 + 34 * len(names))
    )


def confusion_matrix(team: TeamAgreement) -> go.Figure:
    """A click on a cell selects a point whose x and y are the cell's column and row."""
    figure = heat_map(
        team.pooled.table,
        team.labels,
        team.labels,
        title="Click a cell to read its pairs",
        style=",.0f",
        row_title="First rating",
        column_title="Second rating",
    )
    # A heat map's cells can't be selected, so each gets an invisible marker that can.
    cells = sorted(team.cell_pairs)
    figure.update_traces(hoverinfo="skip", hovertemplate=None).add_scatter(
        x=[column for _, column in cells],
        y=[row for row, _ in cells],
        mode="markers",
        marker={"size": 240 / len(team.labels), "symbol": "square", "color": "rgba(0,0,0,0)"},
        hovertext=[f"{len(team.cell_pairs[cell]):,} pairs" for cell in cells],
        hoverinfo="text",
    )
    ends = [-0.5, len(team.labels) - 0.5]
    return figure.update_layout(
        height=360,
        showlegend=False,
        xaxis={"range": ends, "fixedrange": True},
        yaxis={"range": ends[::-1], "autorange": False, "fixedrange": True},
    )
