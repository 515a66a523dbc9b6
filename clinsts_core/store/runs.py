"""Queries on runs, their predictions and experiments."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import delete, insert, or_, select

from clinsts_core.errors import NotFoundError
from clinsts_core.pairs import TextPair
from clinsts_core.store.database import Session, batches
from clinsts_core.store.pairs import StoredPair, pair_query
from clinsts_core.store.tables.datasets import Dataset, Pair
from clinsts_core.store.tables.runs import Experiment, Prediction, Run, RunDataset, TrainedPair

PREDICTED_FIELDS = ("split", "label", "score", "predicted_class", "low", "high", "spread")


def find_run(session: Session, name: str) -> Run | None:
    return session.scalar(select(Run).where(Run.name == name))


def get_run(session: Session, name: str) -> Run:
    run = find_run(session, name)
    if run is None:
        raise NotFoundError(
            f"There is no run named '{name}'.",
            "See the names on the Train page or with `clinsts runs`.",
        )
    return run


def run_in_folder(session: Session, folder: str) -> Run | None:
    return session.scalar(select(Run).where(Run.folder == folder))


def all_runs(session: Session) -> list[Run]:
    return list(session.scalars(select(Run).order_by(Run.id)))


def add_run(
    session: Session,
    run: Run,
    datasets: Iterable[RunDataset],
    trained_hashes: Iterable[str],
    predictions: Iterable[dict[str, Any]],
) -> None:
    """Datasets and pairs that were deleted during the training are passed over."""
    session.add(run)
    session.flush()
    for link in datasets:
        link.run_id = run.id
        if session.get(Dataset, link.dataset_id) is None:
            link.dataset_id = None
        session.add(link)
    for hashes in batches(sorted(trained_hashes)):
        session.execute(insert(TrainedPair), [{"run_id": run.id, "hash": key} for key in hashes])
    for batch in batches(predictions):
        wanted = [row["pair_id"] for row in batch]
        present = set(session.scalars(select(Pair.id).where(Pair.id.in_(wanted))))
        if rows := [{**row, "run_id": run.id} for row in batch if row["pair_id"] in present]:
            session.execute(insert(Prediction), rows)


def datasets_of_run(session: Session, run_id: int) -> list[tuple[RunDataset, Dataset | None]]:
    query = (
        select(RunDataset, Dataset)
        .outerjoin(Dataset, Dataset.id == RunDataset.dataset_id)
        .where(RunDataset.run_id == run_id)
        .order_by(RunDataset.id)
    )
    return [(link, dataset) for link, dataset in session.execute(query)]


def labels_of_dataset(session: Session, dataset_id: int) -> list[tuple[str, str, float]]:
    """The hash, split and score of each pair that a model could be trained or tested on."""
    query = select(Pair.hash, Pair.split, Pair.score).where(
        Pair.dataset_id == dataset_id, Pair.score.is_not(None), Pair.excluded_reason.is_(None)
    )
    rows = session.execute(query)
    return [(key, split or "train", score) for key, split, score in rows if score is not None]


def training_sample(session: Session, dataset_id: int, size: int) -> list[TextPair]:
    """The text of the first few labelled training pairs."""
    usable = (
        Pair.dataset_id == dataset_id,
        or_(Pair.split.is_(None), Pair.split == "train"),
        Pair.score.is_not(None),
        Pair.excluded_reason.is_(None),
    )
    rows = session.execute(pair_query().where(*usable).limit(size))
    return [StoredPair(*row).texts for row in rows]


def trained_hashes(session: Session, run_id: int) -> frozenset[str]:
    return frozenset(session.scalars(select(TrainedPair.hash).where(TrainedPair.run_id == run_id)))


def runs_trained_on(session: Session, pair_hashes: Iterable[str]) -> list[str]:
    """The names of the runs that learnt from any of these pairs or from a translation of one."""
    names: set[str] = set()
    for batch in batches(pair_hashes):
        trained = select(TrainedPair.run_id).where(
            TrainedPair.run_id == Run.id, TrainedPair.hash.in_(batch)
        )
        names.update(session.scalars(select(Run.name).where(trained.exists())))
    return sorted(names)


def predictions_of_run(
    session: Session, run_id: int, splits: Collection[str] | None = None
) -> list[tuple[StoredPair, dict[str, Any]]]:
    """Each pair as it stands now, unless it is excluded, with its `PREDICTED_FIELDS`."""
    query = (
        pair_query()
        .add_columns(*(getattr(Prediction, name) for name in PREDICTED_FIELDS))
        .join(Prediction, Prediction.pair_id == Pair.id)
        .where(Prediction.run_id == run_id, Pair.excluded_reason.is_(None))
    )
    if splits is not None:
        query = query.where(Prediction.split.in_(splits))
    width = len(StoredPair._fields)
    return [
        (StoredPair(*row[:width]), dict(zip(PREDICTED_FIELDS, row[width:], strict=True)))
        for row in session.execute(query)
    ]


def sample_of_predicted(session: Session, run_id: int, split: str, size: int) -> list[TextPair]:
    """The same few pairs each time, from all over the split: hashes are in no other order."""
    query = (
        pair_query()
        .join(Prediction, Prediction.pair_id == Pair.id)
        .where(Prediction.run_id == run_id, Prediction.split == split)
        .order_by(None)
        .order_by(Pair.hash, Pair.id)
    )
    return [StoredPair(*row).texts for row in session.execute(query.limit(size))]


def scores_of_pair(session: Session, pair_id: int) -> dict[str, float]:
    """Each run's held-out score for the pair, else for a copy of it in any dataset, by run name."""
    same_sentences = select(Pair.hash).where(Pair.id == pair_id).correlate(None).scalar_subquery()
    query = (
        select(Run.name, Prediction.score)
        .join(Prediction, Prediction.run_id == Run.id)
        .join(Pair, Pair.id == Prediction.pair_id)
        .where(Pair.hash == same_sentences)
        .order_by(Run.id, Pair.id == pair_id)
    )
    return {row.name: row.score for row in session.execute(query)}


def experiments_of_kind(session: Session, kind: str) -> list[Experiment]:
    """The newest first."""
    query = select(Experiment).where(Experiment.kind == kind).order_by(Experiment.id.desc())
    return list(session.scalars(query))


def delete_experiment(session: Session, experiment_id: int) -> None:
    session.execute(delete(Experiment).where(Experiment.id == experiment_id))


def delete_demo_experiments(session: Session) -> None:
    session.execute(delete(Experiment).where(Experiment.is_demo))
