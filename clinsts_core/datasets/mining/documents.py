"""Reads files, folders and tables of notes as documents."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from clinsts_core.datasets import limits
from clinsts_core.datasets.columns import find_column
from clinsts_core.datasets.mining import notes_table
from clinsts_core.datasets.mining.dates import UnclearDatesError, read_dates
from clinsts_core.datasets.mining.word import read_docx
from clinsts_core.datasets.tables import READABLE_EXTENSIONS, InputFile, ReadOptions, Row, Table
from clinsts_core.datasets.tables.encoding import read_text
from clinsts_core.errors import InputError
from clinsts_core.progress import SILENT, Progress
from clinsts_core.text.normalize import normalize

TEXT_EXTENSIONS = ("txt", "md")
TABLE_EXTENSIONS = tuple(kind for kind in READABLE_EXTENSIONS if kind not in TEXT_EXTENSIONS)
EXTENSIONS = (*TEXT_EXTENSIONS, "pdf", "docx", *TABLE_EXTENSIONS)
MOST_DOCUMENT_BYTES = 100 * limits.MEGABYTE

_OTHER_STARTS = (
    b"PK\x03\x04",
    b"\xd0\xcf\x11\xe0",
    b"{\\rtf",
    b"\x89PNG",
    b"\xff\xd8",
    b"\x1f\x8b",
)
_SAVE_AS = "Save it as txt, PDF or docx, or as a table of notes (CSV or xlsx)."
_SKIP = "Or leave out whatever cannot be read with --skip-unreadable."
_MOST_WARNINGS = 20


class _UnreadableError(InputError):
    """A file or row that the user may choose to leave out."""


@dataclass(frozen=True)
class Document:
    name: str
    text: str = field(repr=False)
    patient: str | None = None
    date: datetime | None = None
    page_edges: Sequence[str] = ()


@dataclass(frozen=True)
class NoteOptions:
    """How to read the files. Columns are names, or positions from 1."""

    text_column: str | None = None
    patient_column: str | None = None
    date_column: str | None = None
    date_order: str | None = None
    skip_unreadable: bool = False
    table: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        if (self.patient_column is None) != (self.date_column is None):
            raise InputError(
                "Pairing each note with the patient's next one needs both a patient and a date.",
                "Give --patient-column and --date-column together, or neither.",
            )

    @property
    def by_patient(self) -> bool:
        return self.patient_column is not None

    @property
    def columns(self) -> tuple[str | None, ...]:
        return (self.text_column, self.patient_column, self.date_column)


class DocumentReader:
    """Gives documents one at a time, and gathers what the user should know about them."""

    def __init__(self, options: NoteOptions) -> None:
        self._options = options
        self._warnings: list[str] = []

    @property
    def warnings(self) -> list[str]:
        distinct = list(dict.fromkeys(self._warnings))
        more = len(distinct) - _MOST_WARNINGS
        return distinct[:_MOST_WARNINGS] + [f"There are {more:,} more such notices."] * (more > 0)

    def read(self, paths: Sequence[Path], progress: Progress = SILENT) -> Iterator[Document]:
        files = self._files(paths)
        for number, file in enumerate(files):
            step = progress.part(number / len(files), (number + 1) / len(files))
            step.report(0, "Reading documents")
            try:
                yield from self._documents(file, step)
            except (UnclearDatesError, _UnreadableError):
                # Leaving the file out would hide a question that the user has to answer.
                raise
            except InputError as error:
                if len(files) == 1:
                    raise
                self._skip(error)

    def _files(self, paths: Sequence[Path]) -> list[InputFile]:
        """Each file once, under a name that no other has."""
        found: dict[Path, InputFile] = {}
        for path in paths:
            for file in self._folder(path) if path.is_dir() else [InputFile.at(path)]:
                place = file.content if isinstance(file.content, Path) else path
                found.setdefault(place.resolve(), file)
        seen: Counter[str] = Counter()
        files = []
        for file in found.values():
            # A name that is not valid Unicode could not be stored.
            name = file.name.encode("utf-8", "replace").decode()
            seen[name] += 1
            files.append(
                InputFile(f"({seen[name]}) {name}" if seen[name] > 1 else name, file.content)
            )
        return files

    def _folder(self, folder: Path) -> list[InputFile]:
        names = {path.relative_to(folder): path for path in sorted(folder.rglob("*"))}
        # Hidden files, and the lock files that Word leaves beside an open document.
        files = [
            InputFile(name.as_posix(), path)
            for name, path in names.items()
            if path.is_file() and not any(part.startswith((".", "~$")) for part in name.parts)
        ]
        readable = [file for file in files if file.extension in EXTENSIONS]
        if not readable:
            raise InputError(
                f"The folder {folder} holds no documents.",
                f"Put files of these kinds in it: {', '.join(EXTENSIONS)}.",
            )
        if others := [file.name for file in files if file.extension not in EXTENSIONS]:
            self._warnings.append(
                f"Files of other kinds were passed over: {len(others):,}, such as {others[0]}."
            )
        return readable

    def _documents(self, file: InputFile, progress: Progress) -> Iterator[Document]:
        start = file.start(1024)
        if not start:
            self._warnings.append(f"{file.name} is empty.")
            return
        is_pdf = start.lstrip().startswith(b"%PDF") or file.extension == "pdf"
        if not is_pdf and (table := self._table(file)):
            yield from self._notes(table, progress)
            return
        if self._options.by_patient:
            raise InputError(
                f"{file.name} is not a table with those columns, so it has no patient or date.",
                "Mine it apart from the tables, without --patient-column and --date-column.",
            )
        if is_pdf:
            from clinsts_core.datasets.mining.pdf import read_pdf

            text, page_edges, warnings = read_pdf(file, progress)
            self._warnings += warnings
        else:
            text = read_docx(file) if file.extension == "docx" else self._text(file, start)
            page_edges = []
        if not text.strip():
            self._warnings.append(f"{file.name} holds no text.")
        yield Document(file.name, text, page_edges=page_edges)

    def _text(self, file: InputFile, start: bytes) -> str:
        is_markup = start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml"))
        not_text = InputError(f"{file.name} is not a kind of file that can be mined.", _SAVE_AS)
        if start.startswith(_OTHER_STARTS) or is_markup:
            raise not_text
        with file.open() as stream:
            if stream.seek(0, 2) > MOST_DOCUMENT_BYTES:
                raise InputError(
                    f"{file.name} is above the limit of "
                    f"{MOST_DOCUMENT_BYTES // limits.MEGABYTE} MB for one text.",
                    limits.DIVIDE_THE_FILE,
                )
        text = read_text(file, self._options.table.encoding)
        if "\0" in text.rstrip("\0"):
            raise not_text
        return text

    def _table(self, file: InputFile) -> Table | None:
        options = self._options
        if file.extension in TABLE_EXTENSIONS:
            return notes_table.open_notes(file, options.table, options.columns)
        if file.extension == "docx" or not any(options.columns):
            return None
        # Excel saves a table as .txt too. It is one if it has the columns that were named.
        try:
            table = notes_table.open_notes(file, options.table, options.columns)
            for name in filter(None, options.columns):
                find_column(table, name)
        except InputError:
            return None
        return table

    def _notes(self, table: Table, progress: Progress) -> Iterator[Document]:
        options = self._options
        self._warnings += [f"{table.name}: {warning}" for warning in table.warnings]
        if options.text_column is not None:
            text = find_column(table, options.text_column, "--text-column")
        else:
            text = notes_table.text_column(table)
            if len(table.header) > 1:
                self._warnings.append(
                    f"The notes were read from the column '{table.header[text]}'; "
                    "--text-column names another."
                )
        patient = date = text
        dates: dict[str, datetime | None] = {}
        if options.patient_column is not None and options.date_column is not None:
            patient = find_column(table, options.patient_column, "--patient-column")
            date = find_column(table, options.date_column, "--date-column")
            if len({text, patient, date}) < 3:
                raise InputError(
                    "One column was chosen for two roles.",
                    "Give --text-column, --patient-column and --date-column one each.",
                )
            cells = (row.cells[date].strip() for row in table.rows() if not row.problem)
            dates = read_dates(cells, options.date_order)
        for count, row in enumerate(table.rows()):
            if count % 100 == 0:
                progress.report(count / max(table.row_count, 1), "Reading notes")
            name, note = f"{table.name}, row {row.number}", row.cells[text]
            if row.problem:
                self._skip_row(table, row, row.problem)
            elif not note.strip():
                continue
            elif not options.by_patient:
                yield Document(name, note)
            elif not (who := normalize(row.cells[patient])):
                self._skip_row(table, row, "It names no patient.")
            elif not (when := dates[cell := row.cells[date].strip()]):
                problem = f"'{cell[:40]}' is not a date." if cell else "It has no date."
                self._skip_row(table, row, problem)
            else:
                yield Document(name, note, who, when)

    def _skip_row(self, table: Table, row: Row, problem: str) -> None:
        self._skip(InputError(f"Row {row.number} of {table.name}: {problem}", "Mend that row."))

    def _skip(self, error: InputError) -> None:
        if not self._options.skip_unreadable:
            raise _UnreadableError(error.cause, f"{error.remedy} {_SKIP}") from error
        self._warnings.append(f"Left out. {error.cause}")
