"""Queries on stored maps."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import case, delete, func, insert, or_, select
from sqlalchemy.orm import aliased

from clinsts_core.errors import NotFoundError
from clinsts_core.store.database import Session, batches
from clinsts_core.store.pairs import First, Second, pair_query
from clinsts_core.store.tables.analysis import MapCluster, MapPoint, PairMap
from clinsts_core.store.tables.datasets import Dataset, Pair
from clinsts_core.store.tables.runs import Prediction


def get_map(session: Session, map_id: int) -> PairMap:
    found = session.get(PairMap, map_id)
    if found is None:
        raise NotFoundError("This map no longer exists.", "Make it again on the Errors page.")
    return found


def maps_of_run(session: Session, run_id: int) -> list[PairMap]:
    """The newest first."""
    query = select(PairMap).where(PairMap.run_id == run_id).order_by(PairMap.id.desc())
    return list(session.scalars(query))


def add_map(
    session: Session,
    new: PairMap,
    points: Iterable[Mapping[str, Any]],
    clusters: Iterable[MapCluster],
) -> None:
    session.add(new)
    session.flush()
    session.execute(insert(MapPoint), [{"map_id": new.id, **point} for point in points])
    for cluster in clusters:
        cluster.map_id = new.id
        session.add(cluster)


def delete_maps_of_pairs(session: Session, pair_ids: Iterable[int]) -> None:
    """Call before deleting pairs: a map holds words and vectors that came from their text."""
    for batch in batches(pair_ids):
        holding = select(MapPoint.map_id).where(MapPoint.pair_id.in_(batch))
        session.execute(delete(PairMap).where(PairMap.id.in_(holding)))


def clusters_of(session: Session, map_id: int) -> list[MapCluster]:
    return list(session.scalars(select(MapCluster).where(MapCluster.map_id == map_id)))


def included_pair_ids(session: Session, dataset_ids: Collection[int]) -> list[int]:
    query = select(Pair.id).where(Pair.dataset_id.in_(dataset_ids), Pair.excluded_reason.is_(None))
    return list(session.scalars(query.order_by(Pair.id)))


def point_columns(session: Session, pair_map: PairMap) -> dict[str, Sequence[Any]]:
    """The points beside today's labels on 0-5, by rising pair id, without excluded pairs."""
    split = case((Prediction.split == "out-of-fold", "train"), else_=Prediction.split)
    truth = (Pair.score - Dataset.scale_low) * 5.0 / (Dataset.scale_high - Dataset.scale_low)
    # Adding 0 makes SQLite look each prediction up by its pair, not among all of the run's.
    of_this_run = Prediction.run_id + 0 == pair_map.run_id
    query = (
        select(
            *(column for column in MapPoint.__table__.columns if column.name != "map_id"),
            func.coalesce(split, Pair.split, "train").label("split"),
            truth.label("truth"),
            Prediction.score.label("prediction"),
        )
        .join(Pair, Pair.id == MapPoint.pair_id)
        .join(Dataset, Dataset.id == Pair.dataset_id)
        .outerjoin(Prediction, (Prediction.pair_id == Pair.id) & of_this_run)
        .where(MapPoint.map_id == pair_map.id, Pair.excluded_reason.is_(None))
        .order_by(MapPoint.pair_id)
    )
    result = session.connection().execute(query)
    names, rows = list(result.keys()), result.all()
    return dict(zip(names, zip(*rows, strict=True) if rows else [()] * len(names), strict=True))


def pairs_containing(session: Session, map_id: int, text: str) -> list[int]:
    """The map's pairs that have this id, or this text in a sentence."""
    holds = [sentence.text.icontains(text, autoescape=True) for sentence in (First, Second)]
    query = (
        pair_query()
        .with_only_columns(Pair.id)
        .join(MapPoint, MapPoint.pair_id == Pair.id)
        .where(MapPoint.map_id == map_id, or_(Pair.key == text, *holds))
    )
    return list(session.scalars(query))


def scores_on_map(session: Session, map_id: int, run_id: int) -> dict[int, float]:
    """The run's score for each of the map's pairs: for the pair itself, else for a copy of it."""
    predicted = aliased(Pair)
    query = (
        select(Pair.id, Prediction.score)
        .select_from(Prediction)
        .join(predicted, predicted.id == Prediction.pair_id)
        .join(Pair, Pair.hash == predicted.hash)
        .join(MapPoint, MapPoint.pair_id == Pair.id)
        .where(Prediction.run_id == run_id, MapPoint.map_id == map_id)
        .order_by(Pair.id == predicted.id)
    )
    return {row.id: row.score for row in session.connection().execute(query)}


def datasets_holding(session: Session, pair_ids: Iterable[int]) -> set[int]:
    query = select(Pair.dataset_id).distinct()
    return {
        dataset_id
        for batch in batches(pair_ids)
        for dataset_id in session.scalars(query.where(Pair.id.in_(batch)))
    }
