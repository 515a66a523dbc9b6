"""Queries for reviewing identifiers, and for replacing the sentences that hold them."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from sqlalchemy import delete, exists, func, select

from clinsts_core.store.database import Session, batches
from clinsts_core.store.pairs import First, Second
from clinsts_core.store.tables.datasets import Pair, Sentence


def last_pair_id(session: Session, dataset_id: int) -> int:
    return session.scalar(select(func.max(Pair.id)).where(Pair.dataset_id == dataset_id)) or 0


def texts_after(session: Session, dataset_id: int, pair_id: int) -> Iterable[tuple[int, str, str]]:
    """The id and sentences of each pair that was added after this one."""
    return session.connection().execute(
        select(Pair.id, First.text, Second.text)
        .join(First, First.id == Pair.sentence1_id)
        .join(Second, Second.id == Pair.sentence2_id)
        .where(Pair.dataset_id == dataset_id, Pair.id > pair_id)
    )


def hashes_in_dataset(session: Session, dataset_id: int, hashes: Collection[str]) -> set[str]:
    query = select(Pair.hash).where(Pair.dataset_id == dataset_id)
    return {
        found
        for batch in batches(hashes)
        for found in session.scalars(query.where(Pair.hash.in_(batch)))
    }


def delete_unused_sentences(session: Session, sentence_ids: Collection[int]) -> int:
    """Returns how many stay because a pair still has them."""
    deleted = 0
    for batch in batches(sorted(sentence_ids)):
        unused = delete(Sentence).where(
            Sentence.id.in_(batch),
            ~exists().where(Pair.sentence1_id == Sentence.id),
            ~exists().where(Pair.sentence2_id == Sentence.id),
        )
        deleted += session.connection().execute(unused).rowcount
    return len(sentence_ids) - deleted
