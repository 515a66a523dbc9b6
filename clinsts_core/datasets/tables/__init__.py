"""Any table file as a header and rows of text, and back."""

from clinsts_core.datasets.tables.reading import READABLE_EXTENSIONS, Table, read_table
from clinsts_core.datasets.tables.source import InputFile, ReadOptions, Row
from clinsts_core.datasets.tables.workbook import sheet_names
from clinsts_core.datasets.tables.writing import (
    TABLE_FORMATS,
    Cell,
    format_of,
    replacing,
    write_rows,
    write_table,
)

__all__ = [
    "READABLE_EXTENSIONS",
    "TABLE_FORMATS",
    "Cell",
    "InputFile",
    "ReadOptions",
    "Row",
    "Table",
    "format_of",
    "read_table",
    "replacing",
    "sheet_names",
    "write_rows",
    "write_table",
]
