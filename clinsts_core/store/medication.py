"""Queries on the added lexicon, and on the pairs that the medication graph refers to."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from sqlalchemy import select

from clinsts_core.store.database import Session, batches
from clinsts_core.store.pairs import StoredPair, pair_query
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.medication import LexiconFile
from clinsts_core.store.tables.runs import Prediction


def lexicon_files(session: Session) -> list[LexiconFile]:
    """The oldest first."""
    return list(session.scalars(select(LexiconFile).order_by(LexiconFile.id)))


def pairs_by_hash(
    session: Session, dataset_ids: Collection[int], hashes: Iterable[str]
) -> dict[str, StoredPair]:
    return {
        row.hash: StoredPair(*row)
        for batch in batches(set(hashes))
        for row in session.execute(pair_query().where(Pair.hash.in_(batch)))
        if row.dataset_id in dataset_ids
    }


def predicted_pairs(
    session: Session, run_id: int, hashes: Iterable[str]
) -> list[tuple[StoredPair, str, float | None]]:
    """Those of the run's held-out pairs, each with its split and its label at training."""
    query = (
        pair_query()
        .join(Prediction, Prediction.pair_id == Pair.id)
        .add_columns(Prediction.split, Prediction.label)
        .where(Prediction.run_id == run_id, Pair.excluded_reason.is_(None))
    )
    found = [
        (StoredPair(*row[:-2]), row[-2], row[-1])
        for batch in batches(hashes)
        for row in session.execute(query.where(Pair.hash.in_(batch)))
    ]
    return sorted(found, key=lambda entry: entry[0].id)
