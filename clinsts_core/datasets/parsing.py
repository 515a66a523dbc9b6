"""Turns the rows of a table into pairs and ratings, and names each row that it cannot."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import repeat

from clinsts_core.datasets import headings
from clinsts_core.datasets.columns import Columns
from clinsts_core.datasets.gathering import Gatherer
from clinsts_core.datasets.incoming import (
    PURPOSES,
    SCORE_SOURCES,
    BadRowError,
    NewPair,
    NewRating,
    Rejection,
    check_pair,
    clean_text,
)
from clinsts_core.datasets.numbers import parse_number
from clinsts_core.datasets.tables import InputFile, Row, Table
from clinsts_core.datasets.tables.encoding import read_text
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale
from clinsts_core.progress import SILENT, Progress

# How R, Excel, databases and people write a missing value.
_MISSING = frozenset({"na", "n/a", "#n/a", "null", "none", *"-–—－ー"})
_YES, _NO = ("true", "yes", "1"), ("false", "no", "0")
_ROWS_A_REPORT = 5_000


@dataclass
class Parsed:
    pairs: list[NewPair] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def parse_pairs(
    table: Table,
    columns: Columns,
    scale: Scale,
    gold: Sequence[str] | None = None,
    progress: Progress = SILENT,
) -> Parsed:
    """`gold` holds one score a row, from `read_gold`."""
    parsed = Parsed(warnings=[*table.warnings, *columns.warnings])
    reader = _RowReader(columns, scale)
    gatherer = Gatherer(is_long="rater" in columns.roles, has_history="revision" in columns.roles)
    for count, (row, score) in enumerate(zip(table.rows(), gold or repeat(None), strict=False)):
        if count % _ROWS_A_REPORT == 0:
            progress.report(count / table.row_count, "Reading the file")
        try:
            gatherer.add(reader.pair(row, score), reader.cell(row, "rater"))
        except BadRowError as error:
            parsed.rejected.append(Rejection(row.number, str(error)))
    parsed.pairs = gatherer.pairs
    for word, count in reader.missing_words.items():
        parsed.warnings.append(f"A score of '{word}' was read as unrated ({count:,} in all).")
    if repeated := gatherer.repeated_rows:
        parsed.warnings.append(
            f"Rows that repeat an earlier row, id and all, were counted once ({len(repeated):,} "
            f"in all, the first at row {repeated[0]})."
        )
    return parsed


def stated_scale(table: Table, columns: Columns) -> Scale | None:
    """An export names its scale unless that is 0-5."""
    if "score_scale" not in columns.roles:
        return None
    stated = {row.cells[columns.roles["score_scale"]].strip() for row in table.rows()} - {""}
    scales = {Scale.parse(text.replace(" to ", "-")) for text in stated}
    if len(scales) > 1:
        raise InputError(f"{table.name} mixes several scales.", "Import each as its own dataset.")
    return next(iter(scales), None)


def read_gold(file: InputFile, table: Table) -> list[str]:
    """The scores of a table's rows, one a line. An empty line leaves its pair unrated."""
    lines = [line.strip().strip('"') for line in read_text(file).split("\n")]
    if headings.role_of(lines[0]) == "score":
        del lines[0]
    if not lines or lines[-1] == "":
        lines = lines[:-1]
    scores = [line for line in lines if line]
    if len(scores) == table.row_count:
        return scores
    if len(lines) == table.row_count:
        return lines
    raise InputError(
        f"{file.name} holds {len(scores):,} scores, and {table.name} has {table.row_count:,} rows.",
        "Give --gold a text file with one score a line, in the order of the pairs.",
    )


class _RowReader:
    def __init__(self, columns: Columns, scale: Scale) -> None:
        self._columns = columns
        self._scale = scale
        self.missing_words: Counter[str] = Counter()

    def cell(self, row: Row, role: str) -> str:
        index = self._columns.roles.get(role)
        return "" if index is None else clean_text(row.cells[index]).strip()

    def pair(self, row: Row, gold: str | None) -> NewPair:
        if row.problem is not None:
            raise BadRowError(row.problem)
        is_long = "rater" in self._columns.roles
        score = self._score(self.cell(row, "reference_score" if is_long else "score"))
        if gold is not None:
            if score is not None:
                raise BadRowError("It has a score of its own, and another from --gold.")
            score = self._score(gold, "The score from --gold")
        pair = NewPair(
            clean_text(row.cells[self._columns.sentence1]),
            clean_text(row.cells[self._columns.sentence2]),
            key=self.cell(row, "id") or None,
            score=score,
            score_source=self._word(row, "score_source", SCORE_SOURCES) or "imported",
            split=self._split(row),
            details={
                name: text
                for name, index in self._columns.metadata.items()
                if (text := clean_text(row.cells[index]).strip())
            },
            ratings=self._long_rating(row) if is_long else self._wide_ratings(row),
            excluded_reason=self.cell(row, "excluded_reason") or None,
            source_hash=self.cell(row, "source_hash") or None,
            row=row.number,
        )
        check_pair(pair, self._scale)
        return pair

    def _score(self, text: str, subject: str = "The score") -> float | None:
        if not text:
            return None
        score = parse_number(text)
        if score is None:
            if text.lower() not in _MISSING:
                raise BadRowError(f"{subject} is {_quoted(text)}, which is not a number.")
            self.missing_words[text] += 1
        return score

    def _split(self, row: Row) -> str | None:
        text = self.cell(row, "split")
        if not text or text.lower() in _MISSING:
            return None
        if (split := headings.split_named(text)) is None:
            raise BadRowError(f"The split is {_quoted(text)}, not train, dev or test.")
        return split

    def _word(self, row: Row, role: str, allowed: Collection[str]) -> str:
        word = self.cell(row, role).lower()
        if word and word not in allowed:
            raise BadRowError(
                f"The {role} is {_quoted(word)}, not one of {', '.join(allowed)} "
                f"(--columns {role}= keeps that column as metadata)."
            )
        return word

    def _wide_ratings(self, row: Row) -> list[NewRating]:
        scores = {
            rater: self._score(row.cells[index].strip(), f"The score of rater {rater}")
            for rater, index in self._columns.raters.items()
        }
        return [NewRating(rater, score) for rater, score in scores.items() if score is not None]

    def _long_rating(self, row: Row) -> list[NewRating]:
        score = self._score(self.cell(row, "score"))
        comment = self.cell(row, "comment") or None
        # A comment beside an empty score is worth keeping, and a skip is where it can be kept.
        if score is None and not comment and self._word(row, "skipped", _YES + _NO) not in _YES:
            return []
        if not (rater := self.cell(row, "rater")):
            raise BadRowError("It has a rating but no rater.")
        purpose = self._word(row, "purpose", PURPOSES)
        return [
            NewRating(
                rater,
                score,
                comment,
                _time(self.cell(row, "time")),
                parse_number(self.cell(row, "seconds")),
                blind=self._word(row, "blind", _YES + _NO) not in _NO,
                # A study does not travel with its ratings.
                purpose="imported" if purpose in ("", "study") else purpose,
                drawn=self.cell(row, "drawn") or "imported",
                is_revision=(parse_number(self.cell(row, "revision")) or 1) > 1,
            )
        ]


def _quoted(text: str) -> str:
    """A long value is probably a sentence in the wrong column, and messages may be logged."""
    return f"'{text}'" if len(text) <= 20 and text.isprintable() else "a longer text"


def _time(text: str) -> datetime | None:
    """Year first, so that day and month cannot be confused. Without a zone, it is local time."""
    if not text:
        return None
    written = unicodedata.normalize("NFKC", text).replace("/", "-")
    for layout in (None, "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d"):
        try:
            time = datetime.strptime(written, layout) if layout else datetime.fromisoformat(written)
            return time.astimezone(UTC)
        except (ValueError, OverflowError, OSError):
            continue
    raise BadRowError(
        f"The time is {_quoted(text)}. Write it year first, as in 2024-03-31 14:05 "
        "(--columns time= keeps that column as metadata)."
    )
