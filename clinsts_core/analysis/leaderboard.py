"""The tables that compare runs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from clinsts_core.analysis.comparison import Difference, Statistics
from clinsts_core.analysis.entrants import Comparison
from clinsts_core.analysis.tables import Table
from clinsts_core.metrics import METRIC_TITLES, METRICS, Figures, metric_style
from clinsts_core.progress import duration

CEILING_TITLE = "One rater against another"
CEILING_NOTE = (
    "The raters' row is from pairs of any split that were rated twice. A model can pass it: there "
    "both sides carry a rater's noise, and in a model's row only the label does."
)


def leaderboard(
    comparison: Comparison, statistics: Statistics, metric: str, ceiling: Figures | None = None
) -> Table:
    """The best at `metric` first."""

    def standing(place: int) -> float:
        value = statistics.figures[place][metric].value
        return np.inf if value is None else value if metric == "mse" else -value

    rows = []
    for place in sorted(range(len(comparison.entrants)), key=standing):
        run = comparison.entrants[place]
        rows.append(
            [
                f"{run.name} (older than its labels)" if run.out_of_date else run.name,
                *figure_cells(statistics.figures[place]),
                "–" if run.seconds is None else duration(run.seconds),
                "–" if run.pairs_per_second is None else f"{run.pairs_per_second:,.0f}",
            ]
        )
    if ceiling is not None:
        rows.append([f"{CEILING_TITLE} ({ceiling.n:,} pairs)", *figure_cells(ceiling), "–", "–"])
    return Table(
        "Leaderboard", ["Run", *METRIC_TITLES.values(), "Training", "Pairs a second"], rows
    )


def figure_cells(figures: Figures, metrics: Sequence[str] = METRICS) -> list[str]:
    """Each value above its interval."""
    cells = []
    for name in metrics:
        figure, style = figures[name], metric_style(name)
        cell = "–" if figure.value is None else format(figure.value, style)
        if figure.low is not None and figure.high is not None:
            low = format(figure.low, style).removesuffix("%")
            cell += f"\n({low}{'–' if figure.low >= 0 else ' to '}{figure.high:{style}})"
        cells.append(cell)
    return cells


def difference_table(names: Sequence[str], differences: Sequence[Difference]) -> Table:
    rows = [
        [
            f"{names[one.first]} minus {names[one.second]}",
            METRIC_TITLES[one.metric],
            one.estimate.describe(f"+{metric_style(one.metric)}"),
            "–" if one.p is None else "< 0.001" if one.p < 0.001 else f"{one.p:.3f}",
            one.verdict(names),
        ]
        for one in differences
    ]
    p_title = "p (Holm)" if len(names) > 2 else "p"
    return Table("Differences", ["Runs", "Metric", "Difference", p_title, "Verdict"], rows)


def differing_settings(comparison: Comparison) -> Table:
    settings = [entrant.settings for entrant in comparison.entrants]
    rows = [
        [name.replace("_", " "), *cells]
        for name in dict.fromkeys(name for own in settings for name in own)
        if len(set(cells := [_setting(own.get(name)) for own in settings])) > 1
    ]
    return Table("Settings that differ", ["Setting", *comparison.names], rows)


def widest_gaps(comparison: Comparison, first: int, second: int, count: int = 20) -> Table:
    """The pairs on which two runs' predictions are furthest apart."""
    one, other = comparison.entrants[first], comparison.entrants[second]
    gaps = np.abs(one.scored.scores - other.scored.scores)
    columns = (one.scored.truth, one.scored.scores, other.scored.scores)
    rows = [
        [*comparison.pairs[row], *(f"{values[row]:.2f}" for values in columns)]
        for row in np.argsort(-gaps, kind="stable")[:count]
        if gaps[row]
    ]
    header = ["Sentence 1", "Sentence 2", "Score", one.name, other.name]
    return Table("Pairs where the runs differ most", header, rows)


def _setting(value: object) -> str:
    return "–" if value is None else str(value)
