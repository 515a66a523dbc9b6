"""The rows that an import writes. All that can be prepared is, before the write begins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from clinsts_core.datasets.incoming import SCORE_SOURCES, NewPair, NewRating
from clinsts_core.datasets.merging import Changes, assignments_of
from clinsts_core.pairs import text_hash
from clinsts_core.store import importing as store
from clinsts_core.store.bulk import Columns, insert_rows, large_cache
from clinsts_core.store.database import Session
from clinsts_core.store.raters import find_or_add_rater
from clinsts_core.store.scores import mark_changed, record_scores, refresh_scores
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.store.tables.rating import Assignment, Rating
from clinsts_core.text.language import MINORITY_SHARE, detect_language

_PAIRS_FOR_LANGUAGE = 2_000


@dataclass(frozen=True)
class NewRows:
    pairs: Sequence[tuple[NewPair, str, str]]
    texts_by_hash: dict[str, str]
    # Each with the position of its pair.
    assignments: list[tuple[int, list[NewRating]]]
    language: str
    # Of the dataset, once they are in it.
    share: float


def prepare_rows(new: Sequence[tuple[NewPair, str, str]], pairs_before: int) -> NewRows:
    texts = {text for pair, _, _ in new for text in pair.texts}
    sample = new[:: 1 + len(new) // _PAIRS_FOR_LANGUAGE]
    return NewRows(
        new,
        dict(sorted((text_hash(text), text) for text in texts)),
        [
            (index, ratings)
            for index, (pair, _, _) in enumerate(new)
            for ratings in assignments_of(pair.ratings)
        ],
        detect_language(text for pair, _, _ in sample for text in pair.texts),
        len(new) / max(1, len(new) + pairs_before),
    )


class Provenance(NamedTuple):
    author: str
    origin: str
    # Whether raters that the workspace has yet to meet are the demo's.
    simulated: bool


def store_import(
    session: Session, dataset: Dataset, rows: NewRows, changes: Changes, provenance: Provenance
) -> None:
    with large_cache(session):
        _store(session, dataset, rows, changes, provenance)
    if rows.language != dataset.language and rows.share > MINORITY_SHARE:
        dataset.language = rows.language if rows.share >= 1 - MINORITY_SHARE else "mixed"
    if rows.pairs or changes.ratings or changes.updated:
        mark_changed(session, dataset.id)


def _store(
    session: Session, dataset: Dataset, rows: NewRows, changes: Changes, provenance: Provenance
) -> None:
    author, origin, simulated = provenance
    sentence_ids = store.add_sentences(session, rows.texts_by_hash)
    pairs = [pair for pair, _, _ in rows.pairs]
    columns: Columns = {
        "dataset_id": [dataset.id] * len(pairs),
        "key": [key for _, key, _ in rows.pairs],
        "hash": [pair_hash for _, _, pair_hash in rows.pairs],
        "sentence1_id": [sentence_ids[pair.sentence1] for pair in pairs],
        "sentence2_id": [sentence_ids[pair.sentence2] for pair in pairs],
        "score_source": [None if pair.score is None else pair.score_source for pair in pairs],
        **_fields(pairs, "source_hash", "split", "details", "excluded_reason", "score"),
    }
    pair_ids = store.add_pairs(session, columns, author, origin)
    assignments = changes.assignments + [
        (pair_ids[index], ratings) for index, ratings in rows.assignments
    ]
    _store_ratings(session, assignments, changes, simulated)
    store.update_pairs(session, changes.fields.items())
    for source in SCORE_SOURCES:
        scores = {pair: score for pair, (score, kind) in changes.scores.items() if kind == source}
        record_scores(session, scores, source, author, origin)
    rated = {pair_id for pair_id, _ in assignments} | {
        pair_id for pair_id, _, _ in changes.revisions
    }
    refresh_scores(session, sorted(rated))


def _store_ratings(
    session: Session,
    assignments: list[tuple[int, list[NewRating]]],
    changes: Changes,
    simulated: bool,
) -> None:
    latest = [ratings[-1] for _, ratings in assignments]
    names = dict.fromkeys(rating.rater for rating in latest)
    rater_ids = {name: find_or_add_rater(session, name, simulated).id for name in names}
    columns: Columns = {
        "pair_id": [pair_id for pair_id, _ in assignments],
        "rater_id": [rater_ids[rating.rater] for rating in latest],
        "state": ["skipped" if rating.score is None else "rated" for rating in latest],
        **_fields([ratings[0] for _, ratings in assignments], "purpose", "drawn"),
    }
    ids = insert_rows(session, Assignment, columns)
    given = [(key, r) for key, (_, group) in zip(ids, assignments, strict=True) for r in group]
    given += [(assignment_id, rating) for _, assignment_id, rating in changes.revisions]
    time = now()
    columns = {
        "assignment_id": [assignment_id for assignment_id, _ in given],
        "created_at": [rating.time or time for _, rating in given],
        **_fields([rating for _, rating in given], "score", "comment", "seconds", "blind"),
    }
    insert_rows(session, Rating, columns)


def _fields(items: Sequence[object], *names: str) -> Columns:
    return {name: list(map(attrgetter(name), items)) for name in names}
