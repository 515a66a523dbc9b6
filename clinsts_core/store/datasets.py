"""Queries on datasets."""

from __future__ import annotations

from collections.abc import Collection

from sqlalchemy import delete, func, select, update

from clinsts_core.errors import NotFoundError
from clinsts_core.store.bulk import large_cache
from clinsts_core.store.database import Session
from clinsts_core.store.identifiers import delete_unused_sentences
from clinsts_core.store.maps import delete_maps_of_pairs
from clinsts_core.store.scores import mark_changed
from clinsts_core.store.tables.datasets import Dataset, Pair
from clinsts_core.store.tables.rating import KnownAnswer, Study
from clinsts_core.store.tables.runs import Run, RunDataset


def find_dataset(session: Session, name: str) -> Dataset | None:
    return session.scalar(select(Dataset).where(Dataset.name == name))


def get_dataset(session: Session, name: str) -> Dataset:
    dataset = find_dataset(session, name)
    if dataset is None:
        raise NotFoundError(
            f"There is no dataset named '{name}'.",
            "See the names on the Datasets page or with `clinsts datasets`.",
        )
    return dataset


def all_datasets(session: Session) -> list[Dataset]:
    return list(session.scalars(select(Dataset).order_by(Dataset.id)))


def translations_of(session: Session, dataset_id: int) -> list[Dataset]:
    return list(session.scalars(select(Dataset).where(Dataset.source_id == dataset_id)))


def name_of(session: Session, dataset_id: int | None) -> str | None:
    return session.scalar(select(Dataset.name).where(Dataset.id == dataset_id))


def datasets_by_id(session: Session, dataset_ids: Collection[int]) -> list[Dataset]:
    query = select(Dataset).where(Dataset.id.in_(dataset_ids))
    return list(session.scalars(query.order_by(Dataset.id)))


def unreached_edits(session: Session) -> int:
    """A count of edits that no dataset has reached."""
    return session.scalar(select(func.max(Dataset.edits) + 1)) or 0


def add_edits(session: Session, count: int) -> None:
    """To every dataset."""
    session.execute(update(Dataset).values(edits=Dataset.edits + count))


def runs_trained_on(session: Session, dataset_id: int) -> list[str]:
    query = select(Run.name).join(RunDataset, RunDataset.run_id == Run.id)
    return list(session.scalars(query.where(RunDataset.dataset_id == dataset_id).order_by(Run.id)))


def delete_with_text(session: Session, dataset: Dataset) -> None:
    """Deletes all that hangs on the dataset, and the sentences that no other dataset has."""
    pairs = session.execute(
        select(Pair.id, Pair.sentence1_id, Pair.sentence2_id).where(Pair.dataset_id == dataset.id)
    ).all()
    delete_maps_of_pairs(session, (pair[0] for pair in pairs))
    # Its studies' ratings of other datasets' pairs, as practice or gold, go with it.
    lenders = (
        select(Pair.dataset_id)
        .join(KnownAnswer, KnownAnswer.pair_id == Pair.id)
        .join(Study, Study.id == KnownAnswer.study_id)
        .where(Study.dataset_id == dataset.id)
    )
    for lender_id in set(session.scalars(lenders)):
        mark_changed(session, lender_id)
    with large_cache(session):
        session.execute(delete(Dataset).where(Dataset.id == dataset.id))
        delete_unused_sentences(session, {sentence for pair in pairs for sentence in pair[1:]})
