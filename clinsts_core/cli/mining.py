"""The `mine` command."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clinsts_core.cli import file_options
from clinsts_core.cli.common import DatasetOption, JsonOption, WorkspaceOption, open_workspace
from clinsts_core.cli.flag_groups import with_flag_groups
from clinsts_core.cli.printing import print_json, print_table, progress_bar, say, warn

if TYPE_CHECKING:
    from clinsts_core.workflows.mining.drawing import MiningReport

commands = typer.Typer()


@commands.command()
@with_flag_groups
def mine(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="txt, PDF, docx, tables of notes, or folders."),
    ],
    dataset: DatasetOption,
    pairs: Annotated[int, typer.Option(metavar="N", help="How many pairs to draw.")],
    text_column: Annotated[
        str | None, typer.Option(metavar="C", help="A table's column of notes: name or position.")
    ] = None,
    patient_column: Annotated[
        str | None, typer.Option(metavar="C", help="Pair each note with this patient's next one.")
    ] = None,
    date_column: Annotated[
        str | None, typer.Option(metavar="C", help="The dates that order a patient's notes.")
    ] = None,
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy|ymd", help="For dates such as 03/04/2024.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed draws the same pairs.")] = 0,
    meaning_pairs: Annotated[
        int, typer.Option(metavar="N", help="Add N pairs close in meaning and far in wording.")
    ] = 0,
    encoder: Annotated[
        str | None, typer.Option(metavar="ID|DIR", help="The sentence encoder that judges meaning.")
    ] = None,
    dropped: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write all that was dropped to this table.")
    ] = None,
    skip_unreadable: Annotated[
        bool, typer.Option("--skip-unreadable", help="Leave out bad files and rows, and list them.")
    ] = False,
    *,
    file_flags: file_options.FileFlags,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw pairs worth rating from notes or papers."""
    from clinsts_core.datasets.mining.documents import NoteOptions
    from clinsts_core.datasets.mining.identifiers import CAUTION
    from clinsts_core.workflows.mining.drawing import MiningRequest, mine_pairs

    table = file_flags.read_options()
    notes = NoteOptions(
        text_column, patient_column, date_column, date_order, skip_unreadable, table
    )
    request = MiningRequest(dataset, pairs, seed, meaning_pairs, encoder, notes)
    context = open_workspace(workspace)
    with progress_bar() as progress:
        report, _ = mine_pairs(context, files, request, progress, dropped)
    warn(*report.warnings)
    if report.flagged:
        warn(
            f"Pairs with a likely identifier: {report.flagged:,}. Review them before rating, with "
            f"`clinsts identifiers --dataset {shlex.quote(dataset)}`. {CAUTION}"
        )
    if as_json:
        print_json(report.to_json())
    else:
        _print_report(report, dropped)


def _print_report(report: MiningReport, dropped: Path | None) -> None:
    from clinsts_core.datasets.mining.cleaning import REASONS

    say(
        f"Documents: {report.documents:,}. Sentences: {report.sentences:,}. "
        f"Pairs added: {report.added:,}.\n"
    )
    rows = [(f"{band['low']:.1f}-{band['high']:.1f}", band["pairs"]) for band in report.bins]
    rows += [("close in meaning", report.meaning_pairs)] if report.meaning_pairs else []
    print_table(["n-gram cosine", "pairs"], rows)
    if report.dropped:
        say("")
        print_table(["dropped", "count"], [(REASONS[r], n) for r, n in report.dropped.items()])
        say(f"\nListed in {dropped}." if dropped else "\n--dropped FILE lists this text.")
