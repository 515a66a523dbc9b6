"""A table of results as Markdown, LaTeX or HTML. Its cells stay text in each."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|$&~!#]")
# An interval in brackets, which should not be broken over two lines.
INTERVAL = re.compile(r"\([+-]?[\d.]+%?(?:–| to )[+-]?[\d.]+%?\)")
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's \\, a bracket or a star would be read as part of that command.
        "[": "{[}",
        "*": "{*}",
    }
)


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def records(self) -> list[dict[str, str]]:
        """A repeated heading, as of a run named Score, gains a space so that it hides nothing."""
        keys: list[str] = []
        for key in self.columns:
            while key in keys:
                key += " "
            keys.append(key)
        return [dict(zip(keys, row, strict=True)) for row in self.rows]

    def plain_rows(self) -> list[list[str]]:
        """With each cell on one line."""
        return self._cells(str)[1:]

    def markdown(self) -> str:
        head, *body = self._cells(lambda cell: _MARKDOWN_SPECIAL.sub(r"\\\g<0>", cell))
        return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))

    def latex(self) -> str:
        """Needs the booktabs package."""
        head, *body = (
            " & ".join(row) + r" \\" for row in self._cells(lambda cell: cell.translate(_LATEX))
        )
        begin = r"\begin{tabular}{" + "l" * len(self.columns) + "}"
        lines = (begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}")
        return "\n".join(lines) + "\n"

    def html(self) -> str:
        head, *body = self._cells(html.escape)
        rows = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in body)
        rows = INTERVAL.sub(r'<span style="white-space: nowrap">\g<0></span>', rows)
        return f"<table><tr><th>{'</th><th>'.join(head)}</th></tr>{rows}</table>"

    def _cells(self, escape: Callable[[str], str]) -> list[list[str]]:
        return [
            [escape(" ".join(cell.splitlines())) for cell in row]
            for row in (self.columns, *self.rows)
        ]
