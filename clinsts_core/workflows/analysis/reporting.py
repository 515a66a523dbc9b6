"""What is shown beside a comparison, and the files that analyses are exported to."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from clinsts_core.analysis.embedding import sample_rows
from clinsts_core.analysis.entrants import Comparison
from clinsts_core.analysis.summaries import Mask
from clinsts_core.analysis.tables import Table
from clinsts_core.datasets.tables import replacing, write_table
from clinsts_core.metrics import FEWEST_GROUPS, Figures, Scored, measure, true_classes
from clinsts_core.store.datasets import datasets_by_id
from clinsts_core.store.maps import datasets_holding
from clinsts_core.workflows.agreement import measure_agreement
from clinsts_core.workflows.analysis.comparing import measure_comparison
from clinsts_core.workflows.analysis.exploring import open_map, read_pairs
from clinsts_core.workflows.analysis.maps import list_maps
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.lagging import LaggingResults

_MOST_CEILING_PAIRS = 3000

_ceilings: LaggingResults[Figures | None] = LaggingResults(most_kept=8)


@requires(Role.RESEARCHER)
def raters_ceiling(context: Context, comparison: Comparison) -> Figures | None:
    """The second rating scored against the first, in the datasets of the compared pairs."""
    with context.workspace.read() as session:
        ids = datasets_holding(session, comparison.entrants[0].pair_ids.tolist())
        datasets = datasets_by_id(session, ids)
        names = [dataset.name for dataset in datasets]
        return _ceilings.get(
            context, session, datasets, None, lambda: _ceiling(context.without_lag(), names)
        )


@requires(Role.RESEARCHER)
def compared_subsets(
    context: Context, comparison: Comparison, with_terms: bool = True
) -> dict[str, dict[str, Mask]]:
    """The compared pairs by slice and by cluster, from the first run that has a map."""
    for run in comparison.entrants:
        if stored := list_maps(context, run.name):
            view = open_map(context, stored[0].id)
            ids = view.points.pair_ids
            return {
                "Mean absolute error by slice": {
                    one.name: np.isin(run.pair_ids, ids[one.members]) for one in view.slices
                },
                f"By cluster on the map of {run.name}": {
                    one.title if with_terms else f"Cluster {one.id}": np.isin(
                        run.pair_ids, ids[one.members]
                    )
                    for one in view.clusters
                },
            }
    return {}


@requires(Role.RESEARCHER)
def write_comparison_report(
    context: Context,
    comparison: Comparison,
    file: Path,
    metric: str = "pearson",
    with_sentences: bool = False,
) -> None:
    """Without `with_sentences` it holds no sentence and no word of one, so it can be passed on."""
    from clinsts_core.analysis.report import comparison_report

    statistics = measure_comparison(context, comparison)
    ceiling = raters_ceiling(context, comparison)
    subsets = compared_subsets(context, comparison, with_terms=with_sentences)
    if context.lag is not None and context.lag.answers:
        comparison = replace(comparison, notes=[*comparison.notes, context.lag.note])
    page = comparison_report(comparison, statistics, metric, ceiling, subsets, with_sentences)
    with replacing(file) as stream:
        stream.write(page.encode())
    with context.workspace.write() as session:
        context.audit(session, "export", ", ".join(comparison.names), sentences=with_sentences)


@requires(Role.RESEARCHER)
def export_table(context: Context, table: Table, file: Path) -> None:
    """As Markdown (.md), LaTeX (.tex) or any format that datasets are exported in."""
    if file.suffix in (".md", ".tex"):
        with replacing(file) as stream:
            stream.write((table.markdown() if file.suffix == ".md" else table.latex()).encode())
    else:
        write_table(file, table.columns, table.plain_rows())
    with context.workspace.write() as session:
        context.audit(session, "export", table.title, rows=len(table.rows))


def _ceiling(context: Context, names: list[str]) -> Figures | None:
    doubles = []
    for name in names:
        study = measure_agreement(context, name)
        doubles += [
            (first.pair_id, study.scale.to_common(first.score), study.scale.to_common(second.score))
            for cell in study.team.cell_pairs.values()
            for first, second in cell
        ]
    if len(doubles) < FEWEST_GROUPS:
        return None
    doubles.sort()
    drawn = [doubles[row] for row in sample_rows(len(doubles), _MOST_CEILING_PAIRS, seed=0)]
    pair_ids, firsts, seconds = zip(*drawn, strict=True)
    pairs = [pair.texts for pair in read_pairs(context, pair_ids)]
    return measure(pairs, Scored(firsts, seconds, true_classes(seconds)))
