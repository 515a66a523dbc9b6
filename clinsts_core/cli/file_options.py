"""The flags that say how to read a table, for every command that takes one."""

from __future__ import annotations

from typing import Annotated

import typer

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
