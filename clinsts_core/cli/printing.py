"""What commands print. Results go to standard output, and all else to standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from clinsts_core.errors import InputError
from clinsts_core.progress import Progress


def print_json(document: object) -> None:
    # ASCII survives any console's encoding.
    print(json.dumps(document, indent=2, allow_nan=False))


def say(text: str) -> None:
    print(_printable(text))


def warn(*texts: str) -> None:
    for text in texts:
        print(f"Warning: {_printable(text)}", file=sys.stderr)


def print_error(text: str) -> None:
    print(f"Error: {_printable(text)}", file=sys.stderr)


def print_outcome(as_json: bool, document: object, sentence: str) -> None:
    if as_json:
        print_json(document)
    else:
        say(sentence)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are printed as text, never read as markup."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for title in header:
        table.add_column(Text(title), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else _printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 500).print(table)


def print_records(records: Sequence[Mapping[str, object]]) -> None:
    """A table whose header is the first record's keys."""
    print_table(list(records[0]), [list(record.values()) for record in records])


def confirm(question: str, yes: bool) -> None:
    """Returns only if the user agrees."""
    if yes:
        return
    print(f"{_printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("That was not confirmed, so nothing changed.", "Answer y, or add --yes.")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Drawn on standard error, and only on a terminal."""
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as display:
        task = display.add_task("", total=1.0)

        def show(fraction: float, message: str, _loss: float | None) -> None:
            display.update(task, completed=fraction, description=message or None)

        yield Progress(show)


def _printable(text: str) -> str:
    # An escape character in a name or a sentence would be obeyed by the terminal.
    return text.replace("\x1b", "\\x1b")
