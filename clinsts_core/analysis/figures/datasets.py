"""Histograms of a dataset's scores and lengths, training pairs against test pairs."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate

import plotly.graph_objects as go

from clinsts_core.pairs import Scale
from clinsts_core.palette import CATEGORICAL

# (split, value, pairs)
Counts = Sequence[tuple[str, float, int]]

_SPLITS = {"train": "Training", "test": "Test", "dev": "Development"}
_LENGTH_BINS = 16
_BIN_WIDTHS = (1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000)
# One very long sentence must not squeeze all others into the first bar.
_SHARE_IN_OWN_BINS = 0.99


def score_histogram(counts: Counts, scale: Scale) -> go.Figure:
    """A fraction counts towards the nearest whole score, halves upwards."""
    labels = [str(point) for point in scale.points]
    return _bars(counts, labels, lambda score: math.floor(score + 0.5) - scale.low, "Score")


def length_histogram(counts: Counts) -> go.Figure:
    by_length = sorted(counts, key=lambda count: count[1])
    running = list(accumulate(pairs for _, _, pairs in by_length))
    longest = by_length[bisect_left(running, _SHARE_IN_OWN_BINS * running[-1])][1]
    width = next((w for w in _BIN_WIDTHS if w * _LENGTH_BINS > longest), _BIN_WIDTHS[-1])
    bins = int(longest // width) + 1
    labels = [f"{start}–{start + width - 1}" for start in range(0, bins * width, width)]
    if by_length[-1][1] >= bins * width:
        labels.append(f"{bins * width}+")
    title = "Mean sentence length (characters)"
    return _bars(counts, labels, lambda length: min(int(length // width), bins), title)


def _bars(
    counts: Counts, labels: list[str], bin_of: Callable[[float], int], title: str
) -> go.Figure:
    """Each split sums to 100%, so that splits of any size can be compared."""
    figure = go.Figure()
    for colour, (split, name) in zip(CATEGORICAL, _SPLITS.items(), strict=False):
        bins: Counter[int] = Counter()
        for side, value, pairs in counts:
            if side == split:
                bins[bin_of(value)] += pairs
        if total := bins.total():
            heights = [bins[index] for index in range(len(labels))]
            figure.add_bar(
                name=f"{name} ({total:,})",
                x=labels,
                y=[height / total for height in heights],
                customdata=heights,
                marker_color=colour,
                hovertemplate="%{x}: %{customdata:,} pairs (%{y:.1%})",
            )
    figure.update_layout(
        barmode="group",
        height=340,
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        xaxis={"title": title, "type": "category"},
        yaxis={"title": "Share of the split", "tickformat": ".0%"},
    )
    return figure
