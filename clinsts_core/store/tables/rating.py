"""Studies, the work that they hand out, and its ratings."""

from __future__ import annotations

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from clinsts_core.store.tables.base import Record, keeps, now, owned_by


class Study(Record):
    __tablename__ = "studies"

    dataset_id: Mapped[int] = owned_by("datasets", index=True)
    name: Mapped[str]
    overlap_share: Mapped[float] = mapped_column(default=0.1)
    overlap_raters: Mapped[int] = mapped_column(default=2)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Guideline(Record):
    """One version of a dataset's guideline. Version 0, the built-in one, has no row."""

    __tablename__ = "guidelines"

    dataset_id: Mapped[int] = owned_by("datasets", index=True)
    version: Mapped[int]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Assignment(Record):
    """One rater asked about one pair."""

    __tablename__ = "assignments"

    study_id: Mapped[int | None] = owned_by("studies", index=True)
    rater_id: Mapped[int] = keeps("raters", index=True)
    pair_id: Mapped[int] = owned_by("pairs", index=True)
    # study, practice, gold, repeat, re-rate or imported
    purpose: Mapped[str]
    # How the pair was drawn: overlap (the random sample), random, spread, active, picked, imported
    drawn: Mapped[str]
    swapped: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Rating(Record):
    """Append-only: a change is a new row in the same assignment. No score means a skip."""

    __tablename__ = "ratings"

    assignment_id: Mapped[int] = owned_by("assignments", index=True)
    score: Mapped[float | None]
    comment: Mapped[str | None]
    seconds: Mapped[float | None]
    guideline_version: Mapped[int | None]
    blind: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
