"""Trained runs and their held-out predictions."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from clinsts_core.store.tables.base import Record, keeps, now, owned_by, refers_to


class Run(Record):
    __tablename__ = "runs"

    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    # The name of its folder under runs/, never made from users' text.
    folder: Mapped[str] = mapped_column(unique=True)
    settings: Mapped[dict[str, Any]]
    label_fingerprint: Mapped[str]
    seconds: Mapped[float]
    is_demo: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Prediction(Record):
    """On 0-5, with the label as it stood when the run was made."""

    __tablename__ = "predictions"

    run_id: Mapped[int] = owned_by("runs", index=True)
    pair_id: Mapped[int | None] = refers_to("pairs", index=True)
    sentence1_id: Mapped[int] = keeps("sentences", index=True)
    sentence2_id: Mapped[int] = keeps("sentences", index=True)
    split: Mapped[str]
    label: Mapped[float | None]
    score: Mapped[float]
    predicted_class: Mapped[int]
