"""Reference scores: the adjudicated one, else the imported one, else the mean of the ratings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean

from sqlalchemy import insert, select, update

from clinsts_core.store.bulk import update_rows
from clinsts_core.store.database import Session, batches
from clinsts_core.store.rating.disputes import refresh_disputes
from clinsts_core.store.tables.datasets import Dataset, Pair, ScoreRevision
from clinsts_core.store.tables.rating import Assignment, Rating

# Practice, gold, repeats and re-ratings say something about the rater, or go to adjudication.
COUNTED_PURPOSES = ("study", "imported")


def record_scores(
    session: Session,
    scores: Mapping[int, float],
    source: str,
    author: str,
    note: str | None = None,
) -> None:
    """Adds a revision for each pair id. `source` is adjudicated, imported or ratings."""
    if scores:
        shared = {"source": source, "author": author, "note": note}
        rows = [{"pair_id": pair, "score": score, **shared} for pair, score in scores.items()]
        session.execute(insert(ScoreRevision), rows)
        refresh_scores(session, scores)


def refresh_scores(session: Session, pair_ids: Iterable[int], by_answer: bool = False) -> None:
    """Call in the same write as any change to these pairs' ratings."""
    changed_datasets = set()
    for batch in batches(pair_ids):
        references = _references(session, batch)
        changes: dict[int, tuple[float | None, str | None]] = {}
        for pair_id, dataset_id, *stored in session.execute(
            select(Pair.id, Pair.dataset_id, Pair.score, Pair.score_source).where(
                Pair.id.in_(batch)
            )
        ):
            score, source = references.get(pair_id, (None, None))
            if [score, source] != stored:
                changes[pair_id] = (score, source)
                changed_datasets.add(dataset_id)
        if changes:
            scores, sources = zip(*changes.values(), strict=True)
            update_rows(session, Pair, list(changes), {"score": scores, "score_source": sources})
        refresh_disputes(session, batch)
    for dataset_id in changed_datasets:
        mark_changed(session, dataset_id, by_answer)


def mark_changed(session: Session, dataset_id: int, by_answer: bool = False) -> None:
    """`by_answer`: a rater's new answer is all that changed."""
    counts = {"revision": Dataset.revision + 1, "edits": Dataset.edits + int(not by_answer)}
    session.execute(update(Dataset).where(Dataset.id == dataset_id).values(counts))


def _references(session: Session, pair_ids: list[int]) -> dict[int, tuple[float, str]]:
    means = _means(session, pair_ids)
    references = {pair_id: (mean, "ratings") for pair_id, mean in means.items()}
    for pair_id, given, source in session.execute(
        select(ScoreRevision.pair_id, ScoreRevision.score, ScoreRevision.source)
        .where(ScoreRevision.pair_id.in_(pair_ids))
        .order_by(
            ScoreRevision.source == "adjudicated",
            ScoreRevision.source == "imported",
            ScoreRevision.id,
        )
    ):
        # A mean that was imported without its ratings stands in until the pair has some.
        if source != "ratings" or pair_id not in means:
            references[pair_id] = (given, source)
    return references


def _means(session: Session, pair_ids: list[int]) -> dict[int, float]:
    """Of each rater's latest score. A skip takes back only the score of its own assignment."""
    standing: dict[int, tuple[int, int, float]] = {}
    for assignment_id, pair_id, rater_id, score in session.execute(
        select(Assignment.id, Assignment.pair_id, Assignment.rater_id, Rating.score)
        .join(Rating, Rating.assignment_id == Assignment.id)
        .where(Assignment.pair_id.in_(pair_ids), Assignment.purpose.in_(COUNTED_PURPOSES))
        .order_by(Rating.id)
    ):
        standing.pop(assignment_id, None)
        if score is not None:
            standing[assignment_id] = pair_id, rater_id, score
    latest: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for pair_id, rater_id, score in standing.values():
        latest[pair_id][rater_id] = score
    return {pair_id: fmean(by_rater.values()) for pair_id, by_rater in latest.items()}
