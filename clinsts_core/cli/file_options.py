"""The flags that say how to read a table, for every command that takes one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from clinsts_core.datasets.tables import ReadOptions

ColumnsOption = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="ROLE=COLUMN,...",
        help="Columns by name or position from 1, as in sentence1=6,sentence2=7,score=5.",
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="Such as utf-8, utf-16, cp932 or cp1252."),
]
SheetOption = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME", help="A workbook's sheet, by name or position from 1."),
]
DelimiterOption = Annotated[
    str | None,
    typer.Option("--delimiter", metavar="D", help="comma, semicolon, tab or any one character."),
]
HeaderOption = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether the first row names the columns."),
]
QuotesOption = Annotated[
    bool | None,
    typer.Option("--quotes/--no-quotes", help="Whether quotation marks enclose cells or are text."),
]


@dataclass(frozen=True)
class FileFlags:
    encoding: EncodingOption = None
    sheet: SheetOption = None
    delimiter: DelimiterOption = None
    header: HeaderOption = None
    quotes: QuotesOption = None

    def read_options(self) -> ReadOptions:
        from clinsts_core.datasets.tables import ReadOptions

        return ReadOptions(**vars(self))
