"""Figures that set runs beside each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from clinsts_core.analysis.comparison import Difference
from clinsts_core.analysis.embedding import sample_rows
from clinsts_core.analysis.entrants import Comparison, Entrant
from clinsts_core.analysis.figures.grids import (
    error_bars,
    forest,
    heat_map,
    named_axis,
    short_label,
)
from clinsts_core.analysis.figures.pair_map import MOST_POINTS
from clinsts_core.analysis.summaries import SMALL_SET, Mask, summarize
from clinsts_core.estimate import Estimate
from clinsts_core.metrics import METRIC_TITLES, metric_style, true_classes
from clinsts_core.pairs import TOP_SCORE, Scale
from clinsts_core.palette import ACCENT, CATEGORICAL, MUTED

SCORES = Scale().points
_JITTER = 0.18


def difference_plot(names: Sequence[str], differences: Sequence[Difference]) -> go.Figure:
    """The differences in one metric. Those that are not clear are hollow."""
    metric = differences[0].metric
    figure = forest(
        [f"{names[one.first]} minus {names[one.second]}" for one in differences],
        [one.estimate for one in differences],
        filled=[one.better is not None for one in differences],
        axis_title=f"Difference in {METRIC_TITLES[metric]}, with its 95% interval",
        reference=0.0,
        colour=ACCENT,
    )
    return figure.update_xaxes(rangemode="tozero", tickformat=_tick_format(metric))


def predicted_against_true(run: Entrant) -> go.Figure:
    """Points are spread a little sideways, since most true scores are whole numbers."""
    rows = sample_rows(len(run.scored), MOST_POINTS, seed=0)
    truth = run.scored.truth[rows]
    cloud = go.Scatter(
        x=truth + np.random.default_rng(0).uniform(-_JITTER, _JITTER, len(rows)),
        y=run.scored.scores[rows],
        customdata=truth,
        mode="markers",
        marker={"color": ACCENT, "size": 5, "opacity": 0.4},
        hovertemplate="true %{customdata:.2f}, predicted %{y:.2f}<extra></extra>",
    )
    figure = go.Figure(cloud)
    perfect = {"x0": 0, "y0": 0, "x1": TOP_SCORE, "y1": TOP_SCORE}
    figure.add_shape(type="line", line={"color": MUTED, "dash": "dash", "width": 1}, **perfect)
    axis = {"range": [-0.3, TOP_SCORE + 0.3], "dtick": 1, "zeroline": False}
    sampled = f", {len(rows):,} pairs drawn at random" if len(rows) < len(run.scored) else ""
    return figure.update_layout(
        title=f"{short_label(run.name)}: predicted against true{sampled}",
        xaxis={"title": "True score", **axis},
        yaxis={"title": "Predicted score", **axis},
        height=334,
    )


def confusion_matrix(run: Entrant) -> go.Figure:
    counts = np.zeros((len(SCORES), len(SCORES)))
    np.add.at(counts, (true_classes(run.scored.truth), run.scored.classes), 1)
    labels = [str(score) for score in SCORES]
    return heat_map(
        counts,
        labels,
        labels,
        title=f"{run.name}: classes",
        style=",.0f",
        row_title="True class",
        column_title="Predicted class",
    )


def error_by_true_score(comparison: Comparison) -> go.Figure:
    groups = np.array(comparison.grouping.groups)
    classes = true_classes(comparison.entrants[0].scored.truth)
    ticks = [f"{score} (n = {(classes == score).sum():,})" for score in SCORES]
    figure = go.Figure()
    for place, run in enumerate(comparison.entrants):
        errors = run.scored.scores - run.scored.truth
        estimates = [
            summarize(errors[classes == score], groups[classes == score]).mean_abs_error
            for score in SCORES
        ]
        figure.add_bar(
            x=list(SCORES),
            y=[estimate.value for estimate in estimates],
            error_y={**error_bars(estimates), "color": MUTED},
            name=short_label(run.name),
            marker_color=CATEGORICAL[place % len(CATEGORICAL)],
            hovertext=[estimate.describe(".2f") for estimate in estimates],
            hoverinfo="text+name",
        )
    return figure.update_layout(
        title="Error by true score",
        xaxis=named_axis(ticks, title="True score"),
        yaxis_title="Mean absolute error",
        showlegend=True,
        height=340,
    )


def runs_by_subset(comparison: Comparison, subsets: Mapping[str, Mask], title: str) -> go.Figure:
    """Each run's mean absolute error on each named set of the common pairs."""
    everything = np.ones(len(comparison.pairs), dtype=bool)
    held = [("All pairs", everything), *(item for item in subsets.items() if item[1].any())]
    errors = np.array([np.abs(run.scored.scores - run.scored.truth) for run in comparison.entrants])
    labels = [
        f"{name[:26]} ({members.sum():,}{', small' if members.sum() < SMALL_SET else ''})"
        for name, members in held
    ]
    means = [errors[:, members].mean(axis=1) for _, members in held]
    return heat_map(means, labels, comparison.names, title=title)


def learning_curve(sizes: Sequence[int], estimates: Sequence[Estimate], metric: str) -> go.Figure:
    line = go.Scatter(
        x=list(sizes),
        y=[estimate.value for estimate in estimates],
        error_y=error_bars(estimates),
        mode="lines+markers",
        marker={"color": ACCENT, "size": 8},
        hovertext=[estimate.describe(metric_style(metric)) for estimate in estimates],
        hoverinfo="x+text",
    )
    return go.Figure(line).update_layout(
        xaxis={"title": "Training pairs", "rangemode": "tozero"},
        yaxis={"title": METRIC_TITLES[metric], "tickformat": _tick_format(metric)},
        height=340,
    )


def _tick_format(metric: str) -> str:
    """With as many decimals as the range needs."""
    return "~%" if metric_style(metric).endswith("%") else "~f"
