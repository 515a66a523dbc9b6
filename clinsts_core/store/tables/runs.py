"""Trained runs, their held-out predictions, and experiments made of several trainings."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from clinsts_core.store.tables.base import IDS_NEVER_REUSED, Base, Record, now, owned_by, refers_to


class Run(Record):
    """Written once, after its folder is complete."""

    __tablename__ = "runs"

    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    # The name of its folder under runs/, never made from users' text.
    folder: Mapped[str] = mapped_column(unique=True)
    # Settings, data, figures and versions: a `RunCard`.
    card: Mapped[dict[str, Any]]
    is_demo: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)


class RunDataset(Record):
    """A dataset that a run was trained on, and the state that its labels were in."""

    __tablename__ = "run_datasets"

    run_id: Mapped[int] = owned_by("runs", index=True)
    dataset_id: Mapped[int | None] = refers_to("datasets", index=True)
    revision: Mapped[int]
    label_fingerprint: Mapped[str]
    # The number of labels plus their sum: most changes show in it, and it is quick to check.
    label_total: Mapped[float | None]


class TrainedPair(Base):
    """The hash of a pair that a run was trained on, or of that pair's untranslated source."""

    __tablename__ = "trained_pairs"

    run_id: Mapped[int] = owned_by("runs", primary_key=True)
    hash: Mapped[str] = mapped_column(primary_key=True)


class Prediction(Record):
    """On 0-5, with the label as it stood when the run was made. It goes when its pair goes."""

    __tablename__ = "predictions"
    __table_args__ = (Index(None, "run_id", "split"), IDS_NEVER_REUSED)

    run_id: Mapped[int] = owned_by("runs")
    pair_id: Mapped[int] = owned_by("pairs", index=True)
    # out-of-fold, dev or test
    split: Mapped[str]
    label: Mapped[float | None]
    score: Mapped[float]
    predicted_class: Mapped[int]
    low: Mapped[float | None]
    high: Mapped[float | None]
    spread: Mapped[float | None]


class Experiment(Record):
    """A finished training matrix, learning curve or reproduction. Holds figures, never text."""

    __tablename__ = "experiments"

    kind: Mapped[str] = mapped_column(index=True)
    request: Mapped[dict[str, Any]]
    result: Mapped[dict[str, Any]]
    is_demo: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
