"""A whole comparison as one HTML file that needs no network."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from itertools import combinations, islice

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from clinsts_core.analysis import leaderboard as tables
from clinsts_core.analysis.comparison import Statistics
from clinsts_core.analysis.entrants import Comparison
from clinsts_core.analysis.figures import comparison as figures
from clinsts_core.analysis.summaries import Mask
from clinsts_core.analysis.tables import Table
from clinsts_core.metrics import Figures

METHOD = (
    "Intervals are 95%, from resampling groups of pairs that share a sentence. Differences are "
    "paired: every run is measured on the same resamples. With more than two runs, each metric's "
    "p-values are corrected by Holm's method; the intervals are not."
)
_MOST_GAP_TABLES = 6
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src blob: data:"
)
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #16232b; max-width: 76rem; margin: 2rem auto;
  padding: 0 1rem }
table { border-collapse: collapse; font-size: 0.85rem; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 0.35rem 0.7rem; border-bottom: 1px solid #d5d9dc }
.figures { display: grid; grid-template-columns: 1fr 1fr } .figures > div { min-width: 0 }
"""


def comparison_report(
    comparison: Comparison,
    statistics: Statistics,
    metric: str,
    ceiling: Figures | None,
    subsets: Mapping[str, Mapping[str, Mask]],
    with_sentences: bool,
) -> str:
    """`subsets` has a heat map's title, then each of its sets of pairs by name."""
    parts = [
        f"<p>{escape(text)}</p>" for text in (comparison.description, *comparison.notes, METHOD)
    ]
    parts.append(_table(tables.leaderboard(comparison, statistics, metric, ceiling)))
    if ceiling is not None:
        parts.append(f"<p>{escape(tables.CEILING_NOTE)}</p>")
    if statistics.differences:
        chosen = [one for one in statistics.differences if one.metric == metric]
        parts.append(_table(tables.difference_table(comparison.names, statistics.differences)))
        parts.append(_figure(figures.difference_plot(comparison.names, chosen)))
    parts.append(_table(tables.differing_settings(comparison)))
    parts.append(f"<h2>Errors</h2>{_figure(figures.error_by_true_score(comparison))}")
    side_by_side = [
        figures.runs_by_subset(comparison, sets, title) for title, sets in subsets.items()
    ]
    for run in comparison.entrants:
        side_by_side += [figures.predicted_against_true(run), figures.confusion_matrix(run)]
    parts.append(f'<div class="figures">{"".join(map(_figure, side_by_side))}</div>')
    if with_sentences:
        couples = islice(combinations(range(len(comparison.entrants)), 2), _MOST_GAP_TABLES)
        parts += [_table(tables.widest_gaps(comparison, *couple)) for couple in couples]
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>Comparison of runs</title><style>{_STYLE}</style>"
        f"<script>{get_plotlyjs()}</script></head>"
        f"<body><h1>Comparison of runs</h1>{''.join(parts)}</body></html>"
    )


def _table(table: Table) -> str:
    return f"<h2>{escape(table.title)}</h2>{table.html()}" if table.rows else ""


def _figure(figure: go.Figure) -> str:
    figure.update_layout(template="plotly_white", margin={"l": 8, "r": 24, "t": 44, "b": 8})
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"format": "svg"},
    }
    return str(figure.to_html(config=config, include_plotlyjs=False, full_html=False))
