"""Works out what an import would do to a dataset, and changes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from clinsts_core.datasets.incoming import NewPair, NewRating, Rejection
from clinsts_core.datasets.merging import (
    Changes,
    KnownAssignment,
    Matching,
    match_pairs,
    repetition_warnings,
    spelling_warnings,
)
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale, pair_hash
from clinsts_core.store import importing as store
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import find_dataset, get_dataset
from clinsts_core.store.rating.studies import real_raters
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import checked_name
from clinsts_core.workflows.datasets.storing import NewRows, prepare_rows


@dataclass(frozen=True)
class ImportReport:
    """`updated` counts known pairs whose score, split or metadata changed."""

    added: int = 0
    unchanged: int = 0
    updated: int = 0
    ratings: int = 0
    rejected: list[Rejection] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def describe(self) -> str:
        parts = [f"{self.added:,} added", f"{self.unchanged:,} unchanged"]
        others = {"updated": self.updated, "skipped": len(self.rejected)}
        parts += [f"{count:,} {what}" for what, count in others.items() if count]
        ratings = f" Ratings: {self.ratings:,} added." if self.ratings else ""
        return f"Pairs: {', '.join(parts)}.{ratings}"

    def to_json(self) -> dict[str, object]:
        return vars(self) | {"rejected": [rejection._asdict() for rejection in self.rejected]}


@dataclass(frozen=True)
class Destination:
    """The dataset to add to. `description`, `is_demo` and `translator` apply only to a new one."""

    name: str
    scale: Scale | None = None
    description: str = ""
    is_demo: bool = False
    translation_of: str | None = None
    translator: str = "imported"


@dataclass(frozen=True)
class ImportPlan:
    """What an import would do to the dataset as it stood at `state`."""

    report: ImportReport
    state: tuple[int, int] | None
    scale: Scale
    source_id: int | None
    rows: NewRows
    changes: Changes


def plan_in(
    workspace: Workspace,
    destination: Destination,
    pairs: Sequence[NewPair],
    earlier: ImportReport | None = None,
) -> ImportPlan:
    with workspace.read() as session:
        return plan_import(session, destination, pairs, earlier)


def scale_of(session: Session, destination: Destination) -> Scale:
    """A dataset keeps its scale, and a translation has that of its source."""
    dataset = find_dataset(session, checked_name(destination.name, "dataset"))
    if dataset is None and destination.translation_of is not None:
        dataset = get_dataset(session, destination.translation_of)
    if dataset is None:
        return destination.scale or Scale()
    if destination.scale not in (None, dataset.scale):
        raise InputError(
            f"The dataset '{dataset.name}' has the scale {dataset.scale}, not {destination.scale}.",
            "Import pairs on another scale into a dataset of their own.",
        )
    return dataset.scale


def state_of(dataset: Dataset | None) -> tuple[int, int] | None:
    return None if dataset is None else (dataset.id, dataset.revision)


def plan_import(
    session: Session,
    destination: Destination,
    pairs: Sequence[NewPair],
    earlier: ImportReport | None,
) -> ImportPlan:
    dataset = find_dataset(session, checked_name(destination.name, "dataset"))
    scale = scale_of(session, destination)
    earlier = earlier or ImportReport()
    rejected, warnings = list(earlier.rejected), list(earlier.warnings)
    source = _source(session, destination, dataset)
    if source is not None:
        pairs = _as_translations(session, source, pairs, rejected, warnings)
    hashes = [pair_hash(pair.texts) for pair in pairs]
    stored = [] if dataset is None else store.pair_states(session, dataset.id)
    matching = match_pairs(pairs, hashes, stored)
    changes = Changes() if dataset is None else _changes(session, dataset, matching)
    warnings += spelling_warnings(pairs, real_raters(session))
    warnings += repetition_warnings(pairs, hashes) + changes.warnings()
    if dataset is not None and dataset.is_demo and not destination.is_demo:
        warnings.append("This dataset belongs to the demo, and is removed with it.")
    report = ImportReport(
        added=len(matching.new),
        unchanged=len(matching.known) - changes.updated,
        updated=changes.updated,
        ratings=changes.ratings + sum(len(pair.ratings) for pair, _, _ in matching.new),
        rejected=sorted(rejected + matching.rejected),
        warnings=warnings,
    )
    rows = prepare_rows(matching.new, pairs_before=len(stored))
    source_id = None if source is None else source.id
    return ImportPlan(report, state_of(dataset), scale, source_id, rows, changes)


def _changes(session: Session, dataset: Dataset, matching: Matching) -> Changes:
    changes = Changes()
    if not matching.known:
        return changes
    recorded = store.recorded_scores(session, dataset.id)
    assignments: dict[int, dict[int, KnownAssignment]] = {}
    if any(pair.ratings for pair, _ in matching.known):
        for row in store.ratings_of_dataset(session, dataset.id):
            known = assignments.setdefault(row.pair_id, {})
            known.setdefault(row.assignment_id, KnownAssignment(row.assignment_id, []))
            known[row.assignment_id].ratings.append(
                NewRating(row.rater, row.score, row.comment, row.time, purpose=row.purpose)
            )
    for pair, stored in matching.known:
        changes.compare_fields(pair, stored)
        changes.compare_score(pair, stored, recorded.get(stored.id, {}))
        changes.compare_ratings(pair, stored, list(assignments.get(stored.id, {}).values()))
    return changes


def _source(session: Session, destination: Destination, dataset: Dataset | None) -> Dataset | None:
    if destination.translation_of is None:
        return None
    source = get_dataset(session, destination.translation_of)
    if dataset is not None and dataset.source_id != source.id:
        raise InputError(
            f"The dataset '{dataset.name}' exists and is not a translation of '{source.name}'.",
            "Give the translation a new name.",
        )
    return source


def _as_translations(
    session: Session,
    source: Dataset,
    pairs: Sequence[NewPair],
    rejected: list[Rejection],
    warnings: list[str],
) -> list[NewPair]:
    originals = {pair.key: pair for pair in store.pair_states(session, source.id)}
    translations = []
    for pair in pairs:
        original = originals.get(pair.key or "")
        if original is None:
            reason = f"The dataset '{source.name}' has no pair with the id '{pair.key}'."
            if pair.key is None:
                reason = "It has no id. Translate an export of the source, and keep its id column."
            rejected.append(Rejection(pair.row, reason))
            continue
        translation = replace(
            pair,
            split=original.split,
            source_hash=original.source_hash or original.hash,
            details=original.details | pair.details,
            excluded_reason=pair.excluded_reason or original.excluded_reason,
        )
        if pair.score is None and not pair.ratings:
            translation.score = original.score
            translation.score_source = original.score_source or "imported"
        translations.append(translation)
    if missing := len(originals) - len(translations):
        warnings.append(f"Pairs of '{source.name}' with no translation here: {missing:,}.")
    return translations
