"""Erasing a sentence, and whatever may quote it. Scores and ratings stay."""

from __future__ import annotations

import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing

from sqlalchemy import Select, delete, func, or_, select, update
from sqlalchemy.orm import aliased

from clinsts_core.store.database import Database, Session, batches
from clinsts_core.store.pairs import StoredPair
from clinsts_core.store.tables.analysis import MapCluster
from clinsts_core.store.tables.datasets import Dataset, Pair, ScoreRevision, Sentence
from clinsts_core.store.tables.operations import Job
from clinsts_core.store.tables.rating import Assignment, Guideline, InboxItem, KnownAnswer, Rating
from clinsts_core.store.tables.runs import TrainedPair

ERASED = "[erased]"
REASON = "A sentence was erased."
SECONDS_TO_WAIT_FOR_READERS = 30
# Where people can type or import text of their own.
_FREE_TEXT = {
    "other sentences": (Sentence.text,),
    "other pairs' metadata": (Pair.details,),
    "comments and notes on other pairs": (
        Rating.comment,
        InboxItem.reply,
        ScoreRevision.note,
        KnownAnswer.explanation,
        Pair.excluded_reason,
    ),
    "pair ids": (Pair.key,),
    "guidelines": (Guideline.content, Guideline.note),
    "descriptions of datasets": (Dataset.description,),
    "names of clusters": (MapCluster.name,),
}


def sentences_containing(session: Session, text: str, limit: int) -> dict[int, str]:
    query = select(Sentence.id, Sentence.text).where(
        Sentence.text.icontains(text, autoescape=True), Sentence.text != ERASED
    )
    return dict(session.execute(query.order_by(Sentence.id).limit(limit)).all())


def texts_of(session: Session, sentence_ids: Collection[int]) -> set[str]:
    return set(session.scalars(select(Sentence.text).where(Sentence.id.in_(sentence_ids))))


def places_holding(session: Session, texts: Iterable[str]) -> list[str]:
    """In words, the kinds of place that hold any of these texts, in any case."""
    wanted = {text.casefold() for text in texts} - {"", ERASED}
    places = []
    for place, columns in _FREE_TEXT.items():
        values = (session.scalars(select(c).where(c.is_not(None))).all() for c in columns)
        held = "\n".join(_strings_in(list(values))).casefold()
        if any(text in held for text in wanted):
            places.append(place)
    return places


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from _strings_in(part)
    else:
        yield str(value)


def erased_since_read(session: Session, pairs: Iterable[StoredPair]) -> set[int]:
    """For long work, which must not store what an erasure has removed in the meantime."""
    read = {pair.id: pair.hash for pair in pairs}
    return {
        row.id
        for ids in batches(read)
        for row in session.execute(select(Pair.id, Pair.hash).where(Pair.id.in_(ids)))
        if row.hash != read[row.id]
    }


def with_translations(session: Session, sentence_ids: Collection[int]) -> set[int]:
    """A sentence's translations and its source hold the same identifier."""
    found = set(sentence_ids)
    while True:
        before = len(found)
        for side in ("sentence1_id", "sentence2_id"):
            found.update(session.scalars(_in_other_languages(side, found)).all())
        if len(found) == before:
            return found


def _in_other_languages(side: str, sentence_ids: Collection[int]) -> Select[int]:
    """Masking changes a pair's hash, and a source dataset can be deleted: either link will do."""
    other, ours, theirs = aliased(Pair), aliased(Dataset), aliased(Dataset)
    linked = or_(
        func.coalesce(Pair.source_hash, Pair.hash) == func.coalesce(other.source_hash, other.hash),
        ours.source_id == theirs.id,
        theirs.source_id == ours.id,
    )
    return (
        select(getattr(other, side))
        .select_from(Pair)
        .join(other, (other.key == Pair.key) & (other.hash != Pair.hash))
        .join(ours, ours.id == Pair.dataset_id)
        .join(theirs, theirs.id == other.dataset_id)
        .where(getattr(Pair, side).in_(sentence_ids), linked)
    )


def pairs_with(session: Session, sentence_ids: Collection[int]) -> list[Pair]:
    holds_one = or_(Pair.sentence1_id.in_(sentence_ids), Pair.sentence2_id.in_(sentence_ids))
    return list(session.scalars(select(Pair).where(holds_one)))


def erase(session: Session, sentence_ids: Collection[int], pairs: list[Pair]) -> None:
    # A hash would let someone confirm a guess at the sentence.
    for sentence in session.scalars(select(Sentence).where(Sentence.id.in_(sentence_ids))):
        sentence.text, sentence.hash = ERASED, secrets.token_hex(16)
    renamed: defaultdict[str, str] = defaultdict(lambda: secrets.token_hex(16))
    for pair in pairs:
        pair.hash = renamed[pair.hash]
        pair.source_hash = pair.source_hash and renamed[pair.source_hash]
        pair.details, pair.excluded_reason = {}, REASON
    session.flush()
    for old, new in renamed.items():
        session.connection().execute(
            update(TrainedPair).where(TrainedPair.hash == old).values(hash=new)
        )
    for ids in batches(pair.id for pair in pairs):
        assignments = select(Assignment.id).where(Assignment.pair_id.in_(ids))
        for statement in (
            update(Rating).where(Rating.assignment_id.in_(assignments)).values(comment=None),
            delete(InboxItem).where(InboxItem.assignment_id.in_(assignments)),
            update(ScoreRevision).where(ScoreRevision.pair_id.in_(ids)).values(note=None),
            update(KnownAnswer).where(KnownAnswer.pair_id.in_(ids)).values(explanation=""),
        ):
            session.connection().execute(statement)
    # A job that failed on a file may quote one of its cells.
    session.execute(
        update(Job).where(Job.error.is_not(None)).values(error="An erasure cleared this message.")
    )


def purge_old_pages(database: Database) -> bool:
    """Rewrites the database's files without deleted content. False if a reader held it up."""
    with database.explained():
        if database.file is None:
            with database.engine.connect().execution_options(
                isolation_level="AUTOCOMMIT"
            ) as server:
                server.exec_driver_sql("VACUUM FULL")
            return True
        with closing(sqlite3.connect(database.file, SECONDS_TO_WAIT_FOR_READERS)) as plain:
            plain.execute("PRAGMA temp_store=MEMORY")
            plain.execute("VACUUM")
            held_up, _, _ = plain.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            return not held_up
