"""The map of pairs of Kades et al. (2021)."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from clinsts_core.analysis.clusters import UNCLUSTERED
from clinsts_core.analysis.embedding import sample_rows
from clinsts_core.analysis.figures.grids import short_label
from clinsts_core.analysis.points import Cluster, Points
from clinsts_core.analysis.summaries import Mask
from clinsts_core.metrics import Doubles
from clinsts_core.pairs import TextPair
from clinsts_core.palette import CATEGORICAL, INK, MUTED, plot_text, translucent
from clinsts_core.text.language import is_japanese

# More would need WebGL, which crawls on a hospital's virtual desktops, and exports as pixels.
MOST_POINTS = 5000
# The absolute error at which a point is fully opaque, and a signed colour is strongest.
FULL_ERROR = 2.0
_FAINTEST = 0.18
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")
# A point is too small to carry the near-white or near-black end of an ordinary scale.
_RISING = ("#9fb3bd", "#2a8ca5", "#7b52ab", "#d55e00")
_SIGNED = ("#0072b2", "#56b4e9", translucent(MUTED, 0.45), "#e69f00", "#d55e00")
# textwrap would take longer than all the rest of a map.
_HOVER_LINE = re.compile(r"\S.{0,63}(?= |$)|\S{64}")
_JAPANESE_HOVER_LINE = re.compile(r"\S.{0,31}")
_MOST_HOVER_LINES = 3
_LABEL_GRID = 6
_DENSITY_GRID = (300, 170)


@dataclass(frozen=True, eq=False)
class Shading:
    """A value to colour each point by. A scale that starts below 0 diverges."""

    title: str
    values: Doubles
    low: float
    high: float


def cluster_colour(cluster: int) -> str:
    return MUTED if cluster == UNCLUSTERED else CATEGORICAL[cluster % len(CATEGORICAL)]


def cluster_symbol(cluster: int) -> str:
    """Tells apart the clusters that share a colour."""
    if cluster == UNCLUSTERED:
        return "circle-open"
    return _SYMBOLS[cluster // len(CATEGORICAL) % len(_SYMBOLS)]


class PairMap:
    """The `shown` points carry their pair's id, over a grey backdrop of the rest.

    Of more than `MOST_POINTS`, a random sample is drawn. `texts_of` gives the sentences of a list
    of pair ids, to be shown on hover.
    """

    def __init__(
        self,
        points: Points,
        shown: Mask,
        texts_of: Callable[[list[int]], Sequence[TextPair]] | None = None,
    ) -> None:
        rows = np.flatnonzero(shown)
        rows = rows[sample_rows(len(rows), MOST_POINTS, seed=0)]
        self.is_sample = bool(len(rows) < shown.sum())
        self._points = points
        self._shown = shown
        self._drawn = np.isin(np.arange(len(points)), rows)
        self._size = float(np.clip(400 / np.sqrt(len(rows) + 1), 5, 10))
        texts = texts_of(points.pair_ids[rows].tolist()) if texts_of else ()
        self._texts = dict(zip(rows.tolist(), texts, strict=False))

    def by_cluster(self, clusters: Sequence[Cluster]) -> go.Figure:
        """Opacity is the absolute error, and the legend has each cluster's mean error."""
        strength = np.clip(np.abs(self._points.errors) / FULL_ERROR, 0, 1)
        strength = np.nan_to_num(strength, nan=0.6 if np.isnan(strength).all() else 0.0)
        opacity = (_FAINTEST + (1 - _FAINTEST) * strength).astype(np.float32)
        traces, numbers = [], []
        for cluster in clusters:
            members = cluster.members & self._drawn
            if not members.any():
                continue
            error = cluster.summary.mean_abs_error.value
            name = short_label(cluster.title, 28) + (
                "" if error is None else f"  <b>{error:.2f}</b>"
            )
            style = {"color": cluster_colour(cluster.id), "symbol": cluster_symbol(cluster.id)}
            traces += self._with_key(name, members, style, opacity[members])
            if cluster.id != UNCLUSTERED:
                numbers.append(self._number(cluster.id, members))
        title = "Cluster and mean error" if np.isfinite(self._points.errors).any() else "Cluster"
        return self._figure(traces).update_layout(annotations=numbers, legend_title_text=title)

    def by_split(self) -> go.Figure:
        traces = []
        styles = (
            ("train", CATEGORICAL[4], "circle"),
            ("dev", CATEGORICAL[2], "square"),
            ("test", CATEGORICAL[5], "diamond"),
        )
        for split, colour, symbol in styles:
            members = self._shown & (self._points.splits == split)
            if members.any():
                name = f"{split} ({members.sum():,})"
                style = {"color": colour, "symbol": symbol}
                traces += self._with_key(name, members & self._drawn, style, 0.65)
        return self._figure(traces)

    def by_value(self, shading: Shading) -> go.Figure:
        known = self._drawn & ~np.isnan(shading.values)
        marker = {
            "color": shading.values[known].astype(np.float32),
            "colorscale": _SIGNED if shading.low < 0 else _RISING,
            "cmin": shading.low,
            "cmax": shading.high,
            "colorbar": {
                "title": {"text": short_label(shading.title, 80), "side": "right"},
                "thickness": 12,
            },
        }
        unknown = self._trace(self._drawn & ~known, {"color": MUTED, "opacity": 0.12})
        return self._figure([unknown, self._trace(known, marker)])

    def _with_key(self, name: str, members: Mask, style: dict[str, Any], opacity: Any) -> list[Any]:
        # A trace of its own keeps the legend's symbol opaque.
        key = go.Scatter(x=[None], y=[None], mode="markers", marker={**style, "size": 10})
        points = self._trace(members, {**style, "opacity": opacity})
        return [points.update(legendgroup=name), key.update(name=name, legendgroup=name)]

    def _trace(self, members: Mask, marker: dict[str, Any]) -> Any:
        points = self._points
        hover: dict[str, Any] = {"hoverinfo": "none"}
        if self._texts:
            rows: list[int] = np.flatnonzero(members).tolist()
            labels = [self._hover(row, self._texts[row]) for row in rows]
            hover = {"hoverinfo": "text", "hovertext": np.array(labels, dtype=object)}
        return go.Scatter(
            x=points.x[members].astype(np.float32),
            y=points.y[members].astype(np.float32),
            customdata=points.pair_ids[members],
            mode="markers",
            marker={"size": self._size, **marker},
            selected={"marker": {"opacity": 1}},
            unselected={"marker": {"opacity": 0.12}},
            showlegend=False,
            **hover,
        )

    def _hover(self, row: int, pair: TextPair) -> str:
        values = (("score", self._points.truth[row]), ("predicted", self._points.predictions[row]))
        figures = ", ".join(f"{name} {value:.1f}" for name, value in values if not np.isnan(value))
        return f"<b>{figures or 'no score'}</b><br>{hover_pair(pair)}"

    def _number(self, cluster: int, members: Mask) -> dict[str, Any]:
        """Names a cluster on the map, so that colour is never the only clue."""
        x, y = self._points.x[members], self._points.y[members]
        # A cluster can fall into islands, and its centre into the gap between them.
        counts, across, up = np.histogram2d(x, y, bins=_LABEL_GRID)
        column, row = np.unravel_index(counts.argmax(), counts.shape)
        densest = across[column : column + 2].mean(), up[row : row + 2].mean()
        middle = np.argmin(np.hypot(x - densest[0], y - densest[1]))
        return {
            "x": x[middle],
            "y": y[middle],
            "text": f"<b>{cluster}</b>",
            "showarrow": False,
            "font": {"color": INK},
            "bgcolor": "rgba(255,255,255,0.85)",
            "bordercolor": cluster_colour(cluster),
            "borderwidth": 2,
        }

    def _figure(self, traces: Sequence[Any]) -> go.Figure:
        layout = {
            "xaxis": {"visible": False},
            "yaxis": {"visible": False},
            "dragmode": "lasso",
            "height": 600,
            "legend": {"orientation": "h", "y": 0, "yanchor": "top", "title": {"side": "top"}},
            "margin": {"t": 24},
        }
        return go.Figure([self._backdrop(), *traces], layout)

    def _backdrop(self) -> Any:
        x, y = (axis[~self._drawn].astype(np.float32) for axis in (self._points.x, self._points.y))
        if len(x) <= MOST_POINTS:
            marker = {"size": 3, "color": translucent(MUTED, 0.25)}
            return go.Scatter(
                x=x, y=y, mode="markers", marker=marker, hoverinfo="skip", showlegend=False
            )
        counts, across, up = np.histogram2d(x, y, bins=_DENSITY_GRID)
        return go.Heatmap(
            z=np.log1p(counts.T).astype(np.float32),
            x=across,
            y=up,
            colorscale=[translucent(MUTED, 0), translucent(MUTED, 0.8)],
            zsmooth="fast",
            showscale=False,
            hoverinfo="skip",
        )


def hover_pair(pair: TextPair) -> str:
    lines = []
    for text in pair:
        line = _JAPANESE_HOVER_LINE if is_japanese(text) else _HOVER_LINE
        wrapped = line.findall(" ".join(text.split()))
        if len(wrapped) > _MOST_HOVER_LINES:
            wrapped[_MOST_HOVER_LINES - 1 :] = [f"{wrapped[_MOST_HOVER_LINES - 1]}…"]
        lines.append("• " + "<br>  ".join(map(plot_text, wrapped)))
    return "<br>".join(lines)
