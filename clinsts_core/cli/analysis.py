"""The commands `clusters`, `suspects` and `compare`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import typer

from clinsts_core.cli.common import JsonOption, RunArgument, WorkspaceOption, open_workspace
from clinsts_core.cli.printing import print_json, print_table, progress_bar, say, warn
from clinsts_core.errors import InputError

commands = typer.Typer()


@commands.command()
def clusters(
    run: RunArgument,
    k: Annotated[int, typer.Option("--k", help="How many clusters k-means makes.")] = 10,
    projection: Annotated[
        Literal["umap", "tsne", "pca"], typer.Option(help="Places the points; for display only.")
    ] = "umap",
    clustering: Annotated[
        Literal["kmeans", "hdbscan"], typer.Option(help="HDBSCAN finds the number of clusters.")
    ] = "kmeans",
    embedding: Annotated[
        Literal["encoder", "run", "lexical"] | None,
        typer.Option(help="Default: the sentence encoder if it is on this machine, else lexical."),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="ID|DIR", help="The sentence encoder to embed with.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same map.")] = 0,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Cluster a run's pairs by topic, and rank the clusters by error."""
    from clinsts_core.analysis.error_tables import cluster_table, slice_table
    from clinsts_core.workflows.analysis import exploring, maps
    from clinsts_core.workflows.analysis.map_settings import MapSettings

    settings = MapSettings(embedding, encoder, projection, clustering, k, seed)
    context = open_workspace(workspace)
    with progress_bar() as progress:
        view = exploring.open_map(context, maps.make_map(context, run, settings, progress))
    warn(*view.notes)
    if as_json:
        print_json(exploring.map_document(context, view.summary.id))
        return
    say(view.summary.title)
    for table in (cluster_table(view.clusters), slice_table(view.slices)):
        say("")
        print_table(table.columns, table.rows)


@commands.command()
def suspects(
    run: RunArgument,
    top: Annotated[int, typer.Option(metavar="N", help="How many pairs to list.")] = 50,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the training pairs whose labels are likeliest to be wrong."""
    from clinsts_core.workflows.analysis.suspects import find_suspects

    found = find_suspects(open_workspace(workspace), run, top)
    warn(*found.notes)
    if as_json:
        documents = [suspect.to_json() for suspect in found.pairs]
        print_json({"pairs": documents, "warnings": found.notes})
        return
    rows = [
        (
            one.pair.key,
            f"{one.score:.3g}",
            None if one.prediction is None else f"{one.prediction:.2f}",
            one.reason,
        )
        for one in found.pairs
    ]
    print_table(("Id", "Score", "Predicted", "Reason"), rows)


@commands.command()
def compare(
    runs: Annotated[list[str], typer.Argument(metavar="RUN RUN...", help="Two or more runs.")],
    split: Annotated[
        Literal["test", "dev", "out-of-fold"] | None,
        typer.Option(help="Default: the first of these that every run has."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write it all as one HTML file.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test whether runs really differ, on the held-out pairs that they share."""
    from clinsts_core.analysis.leaderboard import difference_table, leaderboard
    from clinsts_core.workflows.analysis import comparing, reporting

    if len(runs) < 2:
        raise InputError("Only one run was named.", "Name two or more, or use `clinsts evaluate`.")
    context = open_workspace(workspace)
    comparison = comparing.match_runs(context, runs, split)
    with progress_bar() as progress:
        statistics = comparing.measure_comparison(context, comparison, progress)
    if report is not None:
        reporting.write_comparison_report(context, comparison, report)
    warn(*comparison.notes)
    if as_json:
        if comparison.trained_on or comparison.not_shared:
            warn(comparison.description)
        print_json(comparing.comparison_document(comparison, statistics))
        return
    say(comparison.description)
    ceiling = reporting.raters_ceiling(context, comparison)
    for table in (
        leaderboard(comparison, statistics, "pearson", ceiling),
        difference_table(comparison.names, statistics.differences),
    ):
        say("")
        print_table(table.columns, table.rows)
