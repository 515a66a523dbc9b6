"""Errors by cluster, as in the box plots of Kades et al. (2021), and by slice."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from clinsts_core.analysis.clusters import UNCLUSTERED
from clinsts_core.analysis.figures.grids import forest, named_axis, short_label
from clinsts_core.analysis.figures.pair_map import cluster_colour
from clinsts_core.analysis.points import Cluster, Points, Slice
from clinsts_core.palette import ACCENT


def cluster_boxes(points: Points, clusters: Sequence[Cluster]) -> go.Figure:
    """Notched box plots of absolute error. The dashed line is the mean; outliers are left out."""
    drawn = [cluster for cluster in clusters if cluster.summary.n]
    figure = go.Figure()
    for place, cluster in enumerate(drawn):
        errors = np.abs(points.errors[cluster.members & ~np.isnan(points.errors)])
        lower, median, upper = np.quantile(errors, [0.25, 0.5, 0.75])
        spread = upper - lower
        within = errors[(errors >= lower - 1.5 * spread) & (errors <= upper + 1.5 * spread)]
        figure.add_box(
            x=[place],
            q1=[lower],
            median=[median],
            q3=[upper],
            lowerfence=[within.min()],
            upperfence=[within.max()],
            mean=[errors.mean()],
            # The 95% interval of a median (McGill, Tukey and Larsen 1978).
            notchspan=[1.57 * spread / np.sqrt(len(errors))],
            notched=True,
            name=short_label(cluster.title),
            marker_color=cluster_colour(cluster.id),
            hoverinfo="y",
        )
    names = ["none" if cluster.id == UNCLUSTERED else str(cluster.id) for cluster in drawn]
    axis = named_axis(names, title="Cluster, with its number of scored pairs")
    axis["ticktext"] = [
        f"<b>{name}</b><br>{cluster.summary.n:,}"
        for name, cluster in zip(names, drawn, strict=True)
    ]
    yaxis = {"title": "Absolute error", "rangemode": "tozero", "hoverformat": ".2f"}
    return figure.update_layout(xaxis=axis, yaxis=yaxis, showlegend=False, height=360)


def slice_errors(slices: Sequence[Slice], overall: float | None) -> go.Figure:
    """Small slices are hollow, and the dashed line is the error over all pairs."""
    drawn = [one for one in slices if one.summary.n]
    return forest(
        [one.name for one in drawn],
        [one.summary.mean_abs_error for one in drawn],
        filled=[not one.summary.small for one in drawn],
        axis_title="Mean absolute error, with its 95% interval",
        reference=overall,
        colour=ACCENT,
    )
