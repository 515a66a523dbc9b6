"""Writes a dataset's pairs, or its ratings, to a file that `import` reads back."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from clinsts_core.datasets import headings
from clinsts_core.datasets.tables import Cell, format_of, replacing, write_rows
from clinsts_core.datasets.tables.source import cell_text
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.importing import StoredRating, ratings_of_dataset
from clinsts_core.store.pairs import StoredPair, pairs_of_dataset
from clinsts_core.workflows.context import Context, Role, requires

N2C2 = "n2c2"
_NUMBERS = ("score", "reference_score", "seconds", "guideline_version")
_RATING_COLUMNS = (
    *("rater", "score", "time", "comment", "skipped", "seconds"),
    *("purpose", "drawn", "blind", "revision", "latest", "guideline_version"),
)
_BREAKS = re.compile(r"[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")


@dataclass(frozen=True)
class ExportRequest:
    """Without a `format`, the file's extension decides."""

    dataset: str
    ratings: bool = False
    format: str | None = None
    split: str | None = None
    skip_excluded: bool = False


@dataclass(frozen=True)
class ExportReport:
    rows: int
    warnings: list[str]


@requires(Role.RESEARCHER)
def export_dataset(context: Context, request: ExportRequest, file: Path) -> ExportReport:
    file_format = (request.format or format_of(file)).lower()
    if file_format == N2C2 and request.ratings:
        raise InputError("The n2c2 layout has no place for raters.", "Leave out one of the two.")
    split = None if request.split is None else headings.parse_split(request.split)
    with context.workspace.read() as session:
        dataset = get_dataset(session, request.dataset)
        pairs = pairs_of_dataset(session, dataset.id)
        ratings = ratings_of_dataset(session, dataset.id) if request.ratings else []
    pairs = [pair for pair in pairs if split in (None, pair.split or "train")]
    warnings = []
    if excluded := sum(pair.excluded_reason is not None for pair in pairs):
        if request.skip_excluded or file_format == N2C2:
            pairs = [pair for pair in pairs if pair.excluded_reason is None]
            warnings.append(f"Excluded pairs were left out: {excluded:,}.")
        else:
            warnings.append(
                f"The file holds excluded pairs ({excluded:,}); --skip-excluded leaves them out."
            )
    if dataset.is_demo:
        warnings.append("These pairs are synthetic and model-labelled, and their raters simulated.")
    kept = {pair.id for pair in pairs}
    ratings = [rating for rating in ratings if rating.pair_id in kept]
    count = len(ratings) if request.ratings else len(pairs)
    if not count:
        warnings.append(f"There were no {'ratings' if request.ratings else 'pairs'} to write.")
    with replacing(file) as stream:
        if file_format == N2C2:
            stream.writelines(_n2c2_lines(pairs))
            warnings += _n2c2_losses(pairs, dataset.scale)
        else:
            layout = _Layout(pairs, dataset.scale, request.ratings)
            rows = layout.rating_rows(ratings) if request.ratings else layout.pair_rows()
            write_rows(
                stream, file_format, layout.header, rows, folder=file.parent, numbers=layout.numbers
            )
        # Inside the block, so that no file appears without its entry.
        with context.workspace.write() as session:
            contents = "ratings" if request.ratings else "pairs"
            context.audit(
                session, "export", dataset.name, contents=contents, format=file_format, rows=count
            )
    return ExportReport(count, warnings)


class _Layout:
    """The columns that most datasets leave empty are written only where they are needed."""

    def __init__(self, pairs: Sequence[StoredPair], scale: Scale, with_ratings: bool) -> None:
        self._pairs = pairs
        # Excel would turn 1-5 into a date.
        self._scale = [] if scale == Scale() else [f"{scale.low} to {scale.high}"]
        self._optional = [
            name
            for name in ("excluded_reason", "source_hash")
            if any(getattr(pair, name) is not None for pair in pairs)
        ]
        self._metadata = list(dict.fromkeys(name for pair in pairs for name in pair.details))
        own = [
            *("id", "sentence1", "sentence2"),
            *((*_RATING_COLUMNS, "reference_score") if with_ratings else ("score",)),
            *("score_source", "split", *self._optional),
            *(["score_scale"] if self._scale else []),
        ]
        self.numbers = [name for name in own if name in _NUMBERS]
        self.header = own + [headings.exported_name(name, own) for name in self._metadata]

    def pair_rows(self) -> Iterator[list[Cell]]:
        return (self._row(pair, []) for pair in self._pairs)

    def rating_rows(self, ratings: Sequence[StoredRating]) -> Iterator[list[Cell]]:
        by_id = {pair.id: pair for pair in self._pairs}
        for _, group in groupby(ratings, key=lambda rating: rating.assignment_id):
            revisions = list(group)
            for number, rating in enumerate(revisions, start=1):
                cells: list[Cell] = [
                    *(rating.rater, rating.score, rating.time.isoformat(), rating.comment),
                    *(rating.score is None, rating.seconds, rating.purpose, rating.drawn),
                    *(rating.blind, number, number == len(revisions), rating.guideline_version),
                ]
                yield self._row(by_id[rating.pair_id], cells)

    def _row(self, pair: StoredPair, rating: list[Cell]) -> list[Cell]:
        return [
            *(pair.key, pair.sentence1, pair.sentence2, *rating),
            *(pair.score, pair.score_source, pair.split),
            *(getattr(pair, name) for name in self._optional),
            *self._scale,
            *(cell_text(pair.details.get(name)) or None for name in self._metadata),
        ]


def _n2c2_lines(pairs: Sequence[StoredPair]) -> Iterator[bytes]:
    any_scored = any(pair.score is not None for pair in pairs)
    for pair in pairs:
        cells = [_BREAKS.sub(" ", text) for text in pair.texts]
        yield ("\t".join(cells + [cell_text(pair.score)] * any_scored) + "\n").encode()


def _n2c2_losses(pairs: Sequence[StoredPair], scale: Scale) -> list[str]:
    losses = []
    if changed := sum(any(map(_BREAKS.search, pair.texts)) for pair in pairs):
        losses.append(f"Tabs and line breaks became spaces (in {changed:,} of the pairs).")
    if len({pair.split or "train" for pair in pairs}) > 1:
        losses.append("The n2c2 layout does not keep the split; --split writes one at a time.")
    if scale != Scale():
        losses.append(f"The scores are on the scale {scale}, which the file does not say.")
    return losses
