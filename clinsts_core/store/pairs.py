"""Queries on pairs and their sentences."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import aliased

from clinsts_core.pairs import TextPair
from clinsts_core.store.database import Session, batches
from clinsts_core.store.tables.datasets import Pair, Sentence

First = aliased(Sentence, name="first_sentence")
Second = aliased(Sentence, name="second_sentence")


class StoredPair(NamedTuple):
    """A pair with its text. The score is on its dataset's scale."""

    id: int
    dataset_id: int
    key: str
    sentence1: str
    sentence2: str
    sentence1_id: int
    sentence2_id: int
    hash: str
    source_hash: str | None
    split: str | None
    score: float | None
    score_source: str | None
    excluded_reason: str | None
    details: dict[str, Any]

    @property
    def texts(self) -> TextPair:
        return (self.sentence1, self.sentence2)


def pair_query() -> Select[*tuple[Any, ...]]:
    """Selects the fields of `StoredPair`, in import order."""
    texts = {"sentence1": First.text, "sentence2": Second.text}
    columns = [texts[name] if name in texts else getattr(Pair, name) for name in StoredPair._fields]
    return (
        select(*columns)
        .join(First, First.id == Pair.sentence1_id)
        .join(Second, Second.id == Pair.sentence2_id)
        .order_by(Pair.id)
    )


def pairs_of_dataset(session: Session, dataset_id: int) -> list[StoredPair]:
    """Excluded pairs too."""
    rows = session.execute(pair_query().where(Pair.dataset_id == dataset_id))
    return [StoredPair(*row) for row in rows]


def pairs_by_id(session: Session, pair_ids: Iterable[int]) -> dict[int, StoredPair]:
    return {
        row.id: StoredPair(*row)
        for batch in batches(pair_ids)
        for row in session.execute(pair_query().where(Pair.id.in_(batch)))
    }
