"""Maps of a run's pairs, saved slices, and the statistics of comparisons."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from clinsts_core.store.tables.base import Base, Record, now, owned_by


class PairMap(Record):
    """Its vectors and terms derive from text, so it is deleted with any of its pairs."""

    __tablename__ = "maps"

    run_id: Mapped[int] = owned_by("runs", index=True)
    settings: Mapped[dict[str, Any]]
    # The projection that was used: PCA where there were too few pairs for the one asked for.
    projection: Mapped[str]
    size: Mapped[int]
    # Changes when pairs are added to the run's datasets, or excluded from them.
    pairs_fingerprint: Mapped[str]
    # Little-endian 16-bit floats, one row a point, by rising pair id.
    vectors: Mapped[bytes] = mapped_column(deferred=True)
    created_at: Mapped[datetime] = mapped_column(default=now)


class MapPoint(Base):
    __tablename__ = "map_points"

    map_id: Mapped[int] = owned_by("maps", primary_key=True)
    pair_id: Mapped[int] = owned_by("pairs", primary_key=True, index=True)
    vector_row: Mapped[int]
    x: Mapped[float]
    y: Mapped[float]
    cluster: Mapped[int]
    # The flags of analysis.slices.Trait.
    traits: Mapped[int]
    sentence_group: Mapped[int]


class MapCluster(Base):
    __tablename__ = "map_clusters"

    map_id: Mapped[int] = owned_by("maps", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    # Given by a user. Without one, the first terms name the cluster.
    name: Mapped[str | None]
    terms: Mapped[list[Any]]
    typical_pair_ids: Mapped[list[Any]]


class SavedSlice(Record):
    __tablename__ = "slices"

    name: Mapped[str] = mapped_column(unique=True)
    author: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class SlicePair(Base):
    __tablename__ = "slice_pairs"

    slice_id: Mapped[int] = owned_by("slices", primary_key=True)
    pair_id: Mapped[int] = owned_by("pairs", primary_key=True, index=True)


class StoredComparison(Record):
    """Figures alone, found by a digest of the labels and predictions that gave them."""

    __tablename__ = "comparisons"

    digest: Mapped[str] = mapped_column(unique=True)
    statistics: Mapped[dict[str, Any]]
