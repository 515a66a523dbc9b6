"""Queries on datasets."""

from __future__ import annotations

from typing import NamedTuple

from sqlalchemy import delete, exists, func, select

from clinsts_core.errors import NotFoundError
from clinsts_core.store.bulk import large_cache
from clinsts_core.store.database import Session
from clinsts_core.store.identifiers import delete_unused_sentences
from clinsts_core.store.maps import delete_maps_of_pairs
from clinsts_core.store.tables.datasets import Dataset, Pair
from clinsts_core.store.tables.rating import Assignment, Rating
from clinsts_core.store.tables.runs import Run, RunDataset


class PairCounts(NamedTuple):
    """All but `pairs` and `excluded` leave out the excluded pairs."""

    pairs: int
    train: int
    dev: int
    test: int
    scored: int
    excluded: int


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


def count_pairs(session: Session, dataset_id: int) -> PairCounts:
    included = Pair.excluded_reason.is_(None)
    counts = dict.fromkeys(PairCounts._fields, 0)
    for split, is_included, pairs, scored in session.execute(
        select(Pair.split, included, func.count(), func.count(Pair.score))
        .where(Pair.dataset_id == dataset_id)
        .group_by(Pair.split, included)
    ):
        counts["pairs"] += pairs
        counts[(split or "train") if is_included else "excluded"] += pairs
        counts["scored"] += scored if is_included else 0
    return PairCounts(**counts)


def count_ratings(session: Session, dataset_id: int) -> int:
    """A rating counts once, however often it was revised."""
    scored = exists().where(Rating.assignment_id == Assignment.id, Rating.score.is_not(None))
    query = select(func.count()).select_from(Assignment).join(Pair, Pair.id == Assignment.pair_id)
    return session.scalar(query.where(Pair.dataset_id == dataset_id, scored)) or 0


def latest_rating_id(session: Session) -> int:
    return session.scalar(select(func.max(Rating.id))) or 0


def runs_trained_on(session: Session, dataset_id: int) -> list[str]:
    query = select(Run.name).join(RunDataset, RunDataset.run_id == Run.id)
    return list(session.scalars(query.where(RunDataset.dataset_id == dataset_id).order_by(Run.id)))


def delete_with_text(session: Session, dataset: Dataset) -> None:
    """Deletes all that hangs on the dataset, and the sentences that no other dataset has."""
    pairs = session.execute(
        select(Pair.id, Pair.sentence1_id, Pair.sentence2_id).where(Pair.dataset_id == dataset.id)
    ).all()
    delete_maps_of_pairs(session, (pair[0] for pair in pairs))
    with large_cache(session):
        session.execute(delete(Dataset).where(Dataset.id == dataset.id))
        delete_unused_sentences(session, {sentence for pair in pairs for sentence in pair[1:]})
