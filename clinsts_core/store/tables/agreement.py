"""The agreement that a study's lead aims for."""

from __future__ import annotations

from sqlalchemy.orm import Mapped

from clinsts_core.store.tables.base import Record, owned_by


class KappaTarget(Record):
    __tablename__ = "kappa_targets"

    dataset_id: Mapped[int] = owned_by("datasets", unique=True)
    weighting: Mapped[str]
    kappa: Mapped[float]
