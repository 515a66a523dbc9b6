"""Listing, renaming and deleting datasets."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale
from clinsts_core.store import datasets as store
from clinsts_core.store.database import Session
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.store.vectors import forget_vectors
from clinsts_core.workflows.context import Context, Role, checked_name, requires
from clinsts_core.workflows.datasets.remembering import pair_totals, rating_total


@dataclass(frozen=True)
class DatasetSummary:
    """`pairs` counts every pair; `train`, `dev`, `test` and `scored` leave out the excluded."""

    id: int
    name: str
    language: str
    scale: Scale
    description: str
    is_demo: bool
    translator: str | None
    translation_of: str | None
    revision: int
    created_at: datetime
    pairs: int
    train: int
    dev: int
    test: int
    scored: int
    excluded: int

    @property
    def note(self) -> str:
        """What a reader must know before quoting anything from it."""
        notes = ["demo: synthetic, model-labelled"] if self.is_demo else []
        if self.translator is not None:
            notes.append(f"translation of {self.translation_of or 'a deleted dataset'}")
        return "; ".join(notes)

    def to_json(self) -> dict[str, object]:
        public = {key: value for key, value in vars(self).items() if key not in ("id", "revision")}
        return public | {"scale": str(self.scale), "created_at": self.created_at.isoformat()}


@requires(Role.RESEARCHER)
def list_datasets(context: Context) -> list[DatasetSummary]:
    """Oldest first."""
    with context.workspace.read() as session:
        return [_summary(session, dataset) for dataset in store.all_datasets(session)]


@requires(Role.RESEARCHER)
def describe_dataset(context: Context, name: str) -> DatasetSummary:
    with context.workspace.read() as session:
        return _summary(session, store.get_dataset(session, name))


@requires(Role.RESEARCHER)
def count_ratings(context: Context, name: str) -> int:
    with context.workspace.read() as session:
        return rating_total(session, store.get_dataset(session, name))


@requires(Role.RESEARCHER)
def rename_dataset(context: Context, name: str, new_name: str) -> str:
    new_name = checked_name(new_name, "dataset")
    with context.workspace.write() as session:
        dataset = store.get_dataset(session, name)
        if store.find_dataset(session, new_name) not in (None, dataset):
            raise InputError(f"A dataset named '{new_name}' exists.", "Choose another name.")
        dataset.name = new_name
        context.audit(session, "rename dataset", name, new_name=new_name)
    return new_name


@requires(Role.RESEARCHER)
def deletion_question(context: Context, name: str) -> str:
    """Says what would be lost."""
    summary = describe_dataset(context, name)
    with context.workspace.read() as session:
        runs = store.runs_trained_on(session, summary.id)
    question = (
        f"Delete '{name}' for good, with its {summary.pairs:,} pairs, "
        f"{count_ratings(context, name):,} ratings and any studies?"
    )
    if runs:
        question += f" These runs stay, without their predictions for it: {', '.join(runs)}."
    return question


@requires(Role.RESEARCHER)
def delete_dataset(context: Context, name: str) -> None:
    """Ask first. Sentences that no other dataset has go too."""
    with context.workspace.write() as session:
        dataset = store.get_dataset(session, name)
        pairs = pair_totals(session, dataset).pairs
        ratings = rating_total(session, dataset)
        store.delete_with_text(session, dataset)
        context.audit(session, "delete dataset", name, pairs=pairs, ratings=ratings)
    forget_vectors(context.workspace.cache_folder)


def _summary(session: Session, dataset: Dataset) -> DatasetSummary:
    counts = pair_totals(session, dataset)
    return DatasetSummary(
        id=dataset.id,
        name=dataset.name,
        language=dataset.language,
        scale=dataset.scale,
        description=dataset.description,
        is_demo=dataset.is_demo,
        translator=dataset.translator,
        translation_of=store.name_of(session, dataset.source_id),
        revision=dataset.revision,
        created_at=dataset.created_at,
        pairs=counts.pairs,
        train=counts.train,
        dev=counts.dev,
        test=counts.test,
        scored=counts.scored,
        excluded=counts.excluded,
    )
