"""The `meds` commands: the prescription parser and the medication graph."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clinsts_core.cli.common import JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.file_options import EncodingOption
from clinsts_core.cli.lexicon import lexicon
from clinsts_core.cli.printing import print_json, print_outcome, print_records, print_table, say
from clinsts_core.errors import InputError

if TYPE_CHECKING:
    from clinsts_core.workflows.context import Context
    from clinsts_core.workflows.medication.graphs import OpenGraph

commands = typer.Typer()
meds = typer.Typer(help="Parse prescriptions and query the medication graph.", no_args_is_help=True)
commands.add_typer(meds, name="meds")
meds.add_typer(lexicon, name="lexicon")

GraphDatasetOption = Annotated[
    str | None,
    typer.Option("--dataset", metavar="D", help="The dataset whose training pairs make the edges."),
]
RunOption = Annotated[
    str | None,
    typer.Option("--run", metavar="RUN", help="A run with the graph, for its learnt weights."),
]
RulesOption = Annotated[
    str | None,
    typer.Option(
        "--rules", metavar="R", help="consistent or paper. Default: the run's, else consistent."
    ),
]


@meds.command()
def parse(
    text: Annotated[str | None, typer.Argument(metavar="TEXT", help="One text.")] = None,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="F", help="A file with one text a line.")
    ] = None,
    encoding: EncodingOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Read the drug, strength, dose, route and frequency from prescriptions."""
    from clinsts_core.workflows.medication.lexicon import parse_texts

    if (text is None) == (file is None):
        raise InputError("This needs a text or a file, and not both.", "Give TEXT or --file F.")
    texts = [text or ""] if file is None else _lines(file, encoding)
    parsed = list(zip(texts, parse_texts(open_workspace(workspace), texts), strict=True))
    if as_json:
        entries = [{"text": t, "mentions": [m.to_json() for m in found]} for t, found in parsed]
        print_json({"texts": entries})
        return
    rows = [
        {**({"text": str(number)} if file else {}), **mention.describe()}
        for number, (_, mentions) in enumerate(parsed, start=1)
        for mention in mentions
    ]
    if rows:
        print_records(rows)
    else:
        say("No prescription was found.")


@meds.command()
def path(
    first: Annotated[str, typer.Argument(metavar="DRUG", help="An ingredient or a brand.")],
    second: Annotated[str, typer.Argument(metavar="DRUG", help="The drug to compare it with.")],
    dataset: GraphDatasetOption = None,
    run: RunOption = None,
    rules: RulesOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the graph's path between two drugs, and their similarity."""
    from clinsts_core.medication.explanation import explain_drugs
    from clinsts_core.medication.rules import NOT_ADVICE, rule_set

    graph = _open_graph(open_workspace(workspace), dataset, run)
    chosen = graph.under(rule_set(rules or graph.own.rules))
    found = explain_drugs(chosen, graph.lexicon, (first, second))
    route = found.route
    if as_json:
        print_json(
            {
                "covered": route is not None,
                "path": list(route.path) if route else [],
                "agent_similarity": route.similarity if route else None,
                "weights": list(route.weights) if route else [],
                "priors": list(route.priors) if route else [],
                "rules": chosen.rules,
                "reason": found.reason,
            }
        )
    elif route is None:
        say(f"Not covered. {found.reason}")
    else:
        edges = zip(
            route.path, route.path[1:] or route.path, route.weights, route.priors, strict=False
        )
        print_table(
            ["from", "to", "weight"],
            [(a, b, f"{weight:.3f}{' (prior)' * prior}") for a, b, weight, prior in edges],
        )
        say(f"Similarity of the two drugs: {route.similarity:.3f} of 5 ({chosen.rules} rules).")
        say(NOT_ADVICE)


@meds.command()
def export(
    output: Annotated[
        Path, typer.Option("--output", metavar="FILE", help="Ends in .graphml or .html.")
    ],
    dataset: GraphDatasetOption = None,
    run: RunOption = None,
    rules: RulesOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the graph as GraphML, or as one HTML file that works offline."""
    from clinsts_core.medication.rules import rule_set
    from clinsts_core.workflows.medication.graphs import export_graph

    context = open_workspace(workspace)
    graph = _open_graph(context, dataset, run)
    export_graph(context, graph, rule_set(rules or graph.own.rules), output)
    network = graph.own.graph.network
    print_outcome(
        as_json,
        {"agents": len(network), "edges": network.number_of_edges()},
        f"Wrote {len(network):,} agents and {network.number_of_edges():,} edges to {output}.",
    )


def _lines(file: Path, encoding: str | None) -> list[str]:
    from clinsts_core.datasets.tables import InputFile
    from clinsts_core.datasets.tables.encoding import read_text
    from clinsts_core.workflows.medication.lexicon import lines_of

    return lines_of(read_text(InputFile.at(file), encoding))


def _open_graph(context: Context, dataset: str | None, run: str | None) -> OpenGraph:
    from clinsts_core.workflows.medication.graphs import open_dataset_graph, open_run_graph

    if dataset is not None:
        return open_dataset_graph(context, dataset, run)
    if run is None:
        raise InputError("No graph was chosen.", "Give --dataset D, --run RUN or both.")
    return open_run_graph(context, run)
