"""Studies, the work that they hand out, and its ratings."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from sqlalchemy import CheckConstraint, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from clinsts_core.store.tables.base import IDS_NEVER_REUSED, Base, Record, keeps, now, owned_by


class Study(Record):
    """A study of a whole dataset, or a round in which chosen pairs are rated again."""

    __tablename__ = "studies"

    dataset_id: Mapped[int] = owned_by("datasets", index=True)
    name: Mapped[str] = mapped_column(unique=True)
    # That of its ordinary assignments: study or re-rate.
    purpose: Mapped[str] = mapped_column(default="study")
    overlap_share: Mapped[float] = mapped_column(default=0.1)
    overlap_raters: Mapped[int] = mapped_column(default=2)
    gold_share: Mapped[float] = mapped_column(default=0.0)
    repeat_share: Mapped[float] = mapped_column(default=0.0)
    # Of the pairs outside the overlap sample: random, spread, active or picked.
    order: Mapped[str] = mapped_column(default="random")
    # The name of the run that set the order, or by whose errors a round's pairs were picked.
    run: Mapped[str | None]
    unscored_only: Mapped[bool] = mapped_column(default=False)
    # Pairs with higher ids were added to the dataset after the pool was last filled.
    last_pair_id: Mapped[int] = mapped_column(default=0)
    is_open: Mapped[bool] = mapped_column(default=True)
    author: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)


class Member(Base):
    __tablename__ = "members"

    study_id: Mapped[int] = owned_by("studies", primary_key=True)
    rater_id: Mapped[int] = owned_by("raters", primary_key=True, index=True)
    active: Mapped[bool] = mapped_column(default=True)


class PoolEntry(Base):
    """A pair that a study wants rated."""

    __tablename__ = "pool_entries"
    __table_args__ = (
        CheckConstraint("taken <= wanted", name="limit"),
        Index(None, "study_id", "stage", "taken", "priority"),
        Index(None, "study_id", "stage", "taken", "draw"),
    )

    study_id: Mapped[int] = owned_by("studies", primary_key=True)
    pair_id: Mapped[int] = owned_by("pairs", primary_key=True, index=True)
    # single, or in the overlap sample: reserved until its turn comes, then open.
    stage: Mapped[str] = mapped_column(default="single")
    # Uniform in 0-1 and never changed. It alone chooses and orders the overlap sample.
    draw: Mapped[float]
    # Single pairs are handed out from the lowest.
    priority: Mapped[float]
    wanted: Mapped[int] = mapped_column(default=1)
    # Assignments that are rated, or still on a rater's screen.
    taken: Mapped[int] = mapped_column(default=0)
    # Flagged instead of rated, and offered to nobody until the lead has looked.
    held: Mapped[bool] = mapped_column(default=False)
    # In a round: adjudication has changed the pair's reference score since it was sent.
    corrected: Mapped[bool] = mapped_column(default=False)


class Offer(Base):
    """An open overlap pair that this rater could take. Derived, to make that one look-up."""

    __tablename__ = "offers"
    __table_args__ = (Index(None, "study_id", "rater_id", "partner_id", "draw"),)

    pair_id: Mapped[int] = owned_by("pairs", primary_key=True)
    study_id: Mapped[int] = owned_by("studies", primary_key=True)
    rater_id: Mapped[int] = owned_by("raters", primary_key=True)
    # Who has the pair already; the rater themselves if nobody does.
    partner_id: Mapped[int]
    draw: Mapped[float]


class KnownAnswer(Record):
    __tablename__ = "known_answers"
    __table_args__ = (UniqueConstraint("study_id", "pair_id"), IDS_NEVER_REUSED)

    study_id: Mapped[int] = owned_by("studies")
    pair_id: Mapped[int] = owned_by("pairs", index=True)
    # practice, gold, or retired: no longer shown, and kept out of the pool all the same.
    purpose: Mapped[str]
    score: Mapped[float]
    explanation: Mapped[str] = mapped_column(default="")


class Guideline(Record):
    """One version of a dataset's guideline. Version 0, the built-in one, has no row."""

    __tablename__ = "guidelines"
    __table_args__ = (UniqueConstraint("dataset_id", "version"), IDS_NEVER_REUSED)

    dataset_id: Mapped[int] = owned_by("datasets")
    version: Mapped[int]
    content: Mapped[dict[str, Any]] = mapped_column(default=dict)
    note: Mapped[str] = mapped_column(default="")
    author: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)


class Assignment(Record):
    """One rater asked about one pair."""

    __tablename__ = "assignments"
    __table_args__ = (
        UniqueConstraint("study_id", "rater_id", "pair_id", "purpose"),
        Index(None, "study_id", "rater_id", "turn"),
        Index(None, "study_id", "state", "rater_id", "purpose"),
        IDS_NEVER_REUSED,
    )

    study_id: Mapped[int | None] = owned_by("studies")
    rater_id: Mapped[int] = keeps("raters", index=True)
    pair_id: Mapped[int] = owned_by("pairs", index=True)
    # study, practice, gold, repeat, re-rate or imported
    purpose: Mapped[str]
    # How the pair was drawn: overlap (the random sample), random, spread, active, picked, imported
    drawn: Mapped[str]
    swapped: Mapped[bool] = mapped_column(default=False)
    # open, rated, skipped, or lapsed: back in the pool.
    state: Mapped[str] = mapped_column(default="rated")
    # All that the rater's browser knows the pair by.
    token: Mapped[str | None] = mapped_column(unique=True)
    # Counts this rater's pairs in this study.
    turn: Mapped[int] = mapped_column(default=0)
    renewed_at: Mapped[datetime | None]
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


class InboxItem(Record):
    """A skip, or a flag if its rating has a comment."""

    __tablename__ = "inbox_items"
    __table_args__ = (Index(None, "study_id", "outcome"), IDS_NEVER_REUSED)

    study_id: Mapped[int] = owned_by("studies")
    assignment_id: Mapped[int] = owned_by("assignments", index=True)
    rating_id: Mapped[int] = owned_by("ratings", index=True)
    # waiting, answered, excluded, put back, or withdrawn: the rater gave a score after all.
    outcome: Mapped[str] = mapped_column(default="waiting")
    reply: Mapped[str | None]
    closed_by: Mapped[str | None]


class Dispute(Base):
    """A pair that awaits adjudication. Derived from its ratings and its reference score."""

    __tablename__ = "disputes"
    __table_args__ = (Index(None, "dataset_id", "width", "pair_id"),)

    pair_id: Mapped[int] = owned_by("pairs", primary_key=True)
    dataset_id: Mapped[int] = owned_by("datasets")
    width: Mapped[float]
    rerated: Mapped[bool]
