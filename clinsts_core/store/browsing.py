"""Queries that describe a dataset, and that find pairs in it a page at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from sqlalchemy import ColumnElement, Select, bindparam, case, func, or_, select, union_all
from sqlalchemy.orm import aliased

from clinsts_core.store.database import Session, batches
from clinsts_core.store.pairs import First, Second, StoredPair, pair_query, pairs_by_id
from clinsts_core.store.tables.datasets import Pair, ScoreRevision

Kind = Literal["all", "scored", "unscored", "conflicting", "shared", "excluded"]

_SPLIT = case((Pair.split.is_(None), "train"), else_=Pair.split).label("side")


@dataclass(frozen=True)
class PairFilter:
    """`text` is looked for in both sentences, and as a whole id."""

    text: str = ""
    split: str | None = None
    scores: tuple[float, float] | None = None
    kind: Kind = "all"

    @property
    def reads_scores(self) -> bool:
        return self.scores is not None or self.kind not in ("all", "shared", "excluded")


def count_matching(session: Session, dataset_id: int, wanted: PairFilter) -> int:
    matching = _matching(dataset_id, wanted).subquery()
    return session.scalar(select(func.count()).select_from(matching)) or 0


def matching_pairs(
    session: Session, dataset_id: int, wanted: PairFilter, offset: int, limit: int
) -> list[StoredPair]:
    """In import order, except that the copies of a conflicting pair stand together."""
    order = (Pair.hash, Pair.id) if wanted.kind == "conflicting" else (Pair.id,)
    query = _matching(dataset_id, wanted).order_by(*order).offset(offset).limit(limit)
    pair_ids = list(session.scalars(query))
    pairs = pairs_by_id(session, pair_ids)
    return [pairs[pair_id] for pair_id in pair_ids]


def find_pair(session: Session, dataset_id: int, key: str) -> StoredPair | None:
    row = session.execute(
        pair_query().where(Pair.dataset_id == dataset_id, Pair.key == key)
    ).first()
    return None if row is None else StoredPair(*row)


def score_history(session: Session, pair_id: int) -> list[ScoreRevision]:
    query = select(ScoreRevision).where(ScoreRevision.pair_id == pair_id)
    return list(session.scalars(query.order_by(ScoreRevision.id)))


def length_counts(session: Session, dataset_id: int) -> list[tuple[str, float, int]]:
    """(split, mean characters of the two sentences, pairs)"""
    side, total = (
        select(_SPLIT, (func.length(First.text) + func.length(Second.text)).label("total"))
        .join(First, First.id == Pair.sentence1_id)
        .join(Second, Second.id == Pair.sentence2_id)
        .where(*_included(dataset_id))
        .subquery()
        .c
    )
    rows = session.execute(select(side, total, func.count()).group_by(side, total))
    return [(split, characters / 2, count) for split, characters, count in rows]


def repeated_pair_ids(session: Session, dataset_id: int) -> list[list[int]]:
    """The copies of each pair that occurs more than once."""
    repeated = select(Pair.hash).where(*_included(dataset_id)).group_by(Pair.hash)
    hashes = session.scalars(repeated.having(func.count() > 1)).all()
    copies = defaultdict(list)
    for batch in batches(hashes):
        query = select(Pair.hash, Pair.id, Pair.dataset_id).where(Pair.hash.in_(batch))
        for key, pair_id, owner in session.execute(query.where(Pair.excluded_reason.is_(None))):
            if owner == dataset_id:
                copies[key].append(pair_id)
    return list(copies.values())


def count_conflicts(session: Session, copies: Sequence[Sequence[int]]) -> int:
    """Among the `repeated_pair_ids`. A pair counts once, however often it occurs."""
    scores: dict[int, float | None] = {}
    query = select(Pair.id, Pair.score).where(Pair.id.in_(bindparam("ids", expanding=True)))
    for batch in batches(chain.from_iterable(copies)):
        scores.update(session.connection().execute(query, {"ids": batch}).all())
    return sum(len({scores[pair_id] for pair_id in ids} - {None}) > 1 for ids in copies)


def _included(dataset_id: int) -> list[ColumnElement[bool]]:
    return [Pair.dataset_id == dataset_id, Pair.excluded_reason.is_(None)]


def _conflicting_hashes(dataset_id: int) -> Select[str]:
    copy = aliased(Pair)
    return (
        select(copy.hash)
        .where(copy.dataset_id == dataset_id, copy.excluded_reason.is_(None))
        .group_by(copy.hash)
        .having(func.min(copy.score) < func.max(copy.score))
    )


def _shares_with_training(dataset_id: int) -> ColumnElement[bool]:
    other = aliased(Pair)
    trained = union_all(
        *(
            select(sentence).where(
                other.dataset_id == dataset_id,
                other.excluded_reason.is_(None),
                or_(other.split.is_(None), other.split == "train"),
            )
            for sentence in (other.sentence1_id, other.sentence2_id)
        )
    )
    return (Pair.split == "test") & (
        Pair.sentence1_id.in_(trained) | Pair.sentence2_id.in_(trained)
    )


def _matching(dataset_id: int, wanted: PairFilter) -> Select[int]:
    query = select(Pair.id).where(Pair.dataset_id == dataset_id)
    if wanted.text:
        query = (
            query.join(First, First.id == Pair.sentence1_id)
            .join(Second, Second.id == Pair.sentence2_id)
            .where(
                First.text.icontains(wanted.text, autoescape=True)
                | Second.text.icontains(wanted.text, autoescape=True)
                | (Pair.key == wanted.text)
            )
        )
    if wanted.split is not None:
        query = query.where(_SPLIT.in_([wanted.split]))
    if wanted.scores is not None:
        query = query.where(Pair.score.between(*wanted.scores))
    included = Pair.excluded_reason.is_(None)
    match wanted.kind:
        case "scored":
            return query.where(included, Pair.score.is_not(None))
        case "unscored":
            return query.where(included, Pair.score.is_(None))
        case "conflicting":
            return query.where(included, Pair.hash.in_(_conflicting_hashes(dataset_id)))
        case "shared":
            return query.where(included, _shares_with_training(dataset_id))
        case "excluded":
            return query.where(~included)
    return query
