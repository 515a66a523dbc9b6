"""The table that `make bench` prints, and how a benchmark's table gets into the docs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    must: str
    aim: str
    measured: str
    met: bool


def render(rows: Sequence[Row]) -> str:
    lines = [
        [row.work, row.peer, row.must, row.aim, ("" if row.met else "**Missed:** ") + row.measured]
        for row in rows
    ]
    return markdown_table(["work", "peer", "must reach", "aim", "measured"], lines)


def markdown_table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    width = len(header)
    rows = [header, ["---"] * width, *([*line, *[""] * width][:width] for line in lines)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def write_into(page: Path, name: str, text: str) -> None:
    """Replaces what stands between the page's two comments for `name`."""
    start, end = f"<!-- {name} -->", f"<!-- end of the {name} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise SystemExit(f"{page} needs the lines {start} and {end}.")
    page.write_text(f"{before}{start}\n\n{text}\n\n{end}{after}", encoding="utf-8")
