"""Datasets, their pairs, and the sentences that those are made of."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from sqlalchemy import Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from clinsts_core.pairs import Scale
from clinsts_core.store.tables.base import IDS_NEVER_REUSED, Record, keeps, now, owned_by, refers_to

_EXCLUDED = text("excluded_reason IS NOT NULL")


class Sentence(Record):
    """Text as it was typed, stored once."""

    __tablename__ = "sentences"

    hash: Mapped[str] = mapped_column(unique=True)
    text: Mapped[str]


class Dataset(Record):
    __tablename__ = "datasets"

    name: Mapped[str] = mapped_column(unique=True)
    scale_low: Mapped[int] = mapped_column(default=0)
    scale_high: Mapped[int] = mapped_column(default=5)
    language: Mapped[str]
    description: Mapped[str] = mapped_column(default="")
    # Synthetic and model-labelled; removed with the demo.
    is_demo: Mapped[bool] = mapped_column(default=False)
    # Set on a translation: what made it, and the dataset that it was made from.
    translator: Mapped[str | None]
    source_id: Mapped[int | None] = refers_to("datasets")
    # Rises with every change to pairs, splits or reference scores: a key for caches.
    revision: Mapped[int] = mapped_column(default=0)
    # Rises with those changes too, except for the ones that a rater's answer makes.
    edits: Mapped[int] = mapped_column(default=0, server_default="0")
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def scale(self) -> Scale:
        return Scale(self.scale_low, self.scale_high)


class Pair(Record):
    """Ids rise in import order."""

    __tablename__ = "pairs"
    __table_args__ = (
        UniqueConstraint("dataset_id", "key"),
        Index(None, "dataset_id", "id"),
        Index(None, "dataset_id", "split", "score"),
        Index(
            "ix_pairs_excluded", "dataset_id", sqlite_where=_EXCLUDED, postgresql_where=_EXCLUDED
        ),
        IDS_NEVER_REUSED,
    )

    dataset_id: Mapped[int] = owned_by("datasets")
    # The id that users see: their own, or one made from the sentences and their occurrence.
    key: Mapped[str]
    sentence1_id: Mapped[int] = keeps("sentences", index=True)
    sentence2_id: Mapped[int] = keeps("sentences", index=True)
    hash: Mapped[str] = mapped_column(index=True)
    # On a translation, the hash of the pair that was translated.
    source_hash: Mapped[str | None]
    split: Mapped[str | None]
    details: Mapped[dict[str, Any]] = mapped_column(default=dict)
    excluded_reason: Mapped[str | None]
    # The reference score on the dataset's scale. Derived: only store.scores writes these two.
    score: Mapped[float | None]
    score_source: Mapped[str | None]


class ScoreRevision(Record):
    """A score that was imported or adjudicated. Append-only: the latest of each source holds."""

    __tablename__ = "score_revisions"

    pair_id: Mapped[int] = owned_by("pairs", index=True)
    score: Mapped[float]
    source: Mapped[str]
    author: Mapped[str]
    note: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
