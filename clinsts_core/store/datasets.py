"""Queries on datasets."""

from __future__ import annotations

from sqlalchemy import select

from clinsts_core.errors import NotFoundError
from clinsts_core.store.database import Session
from clinsts_core.store.tables.datasets import Dataset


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
