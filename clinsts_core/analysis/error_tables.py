"""Clusters and slices as tables, in the order given."""

from __future__ import annotations

from collections.abc import Sequence

from clinsts_core.analysis.points import Cluster, Slice
from clinsts_core.analysis.summaries import ErrorSummary
from clinsts_core.analysis.tables import Table

_FIGURES = ("Pairs", "Scored", "Mean absolute error", "Bias")


def cluster_table(clusters: Sequence[Cluster]) -> Table:
    rows = [[one.title, *_cells(one.summary), ", ".join(one.terms)] for one in clusters]
    return Table("Clusters", ["Cluster", *_FIGURES, "Distinctive terms"], rows)


def slice_table(slices: Sequence[Slice]) -> Table:
    rows = [[one.name, *_cells(one.summary), one.rule] for one in slices]
    return Table("Slices", ["Slice", *_FIGURES, "Rule"], rows)


def _cells(summary: ErrorSummary) -> list[str]:
    if not summary.n:
        return [f"{summary.size:,}", "0", "–", "–"]
    return [
        f"{summary.size:,}",
        f"{summary.n:,} (small)" if summary.small else f"{summary.n:,}",
        summary.mean_abs_error.describe(".2f"),
        summary.bias.describe("+z.2f"),
    ]
