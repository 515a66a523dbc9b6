"""Looking into a dataset: its profile, its pairs, and all that is known about one pair."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime

from clinsts_core.errors import InputError, NotFoundError
from clinsts_core.store import browsing as store
from clinsts_core.store.browsing import PairFilter
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.importing import update_pairs
from clinsts_core.store.pairs import StoredPair
from clinsts_core.store.rating.disputes import opinions_on
from clinsts_core.store.scores import mark_changed
from clinsts_core.store.totals import score_counts
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.datasets.remembering import remembered, remembered_through_ratings


@dataclass(frozen=True)
class DatasetProfile:
    """`scores` and `lengths` hold (split, value, pairs). Excluded pairs do not count."""

    scores: list[tuple[str, float, int]]
    lengths: list[tuple[str, float, int]]
    conflicting: int
    test_sharing_a_sentence: int


@dataclass(frozen=True)
class Judgement:
    """A score that was imported or adjudicated, or a rater's latest answer."""

    kind: str
    author: str
    score: float | None
    note: str
    time: datetime


@requires(Role.RESEARCHER)
def profile_dataset(context: Context, name: str) -> DatasetProfile:
    with context.workspace.read() as session:
        dataset = get_dataset(session, name)
        lengths, copies, sharing = remembered_through_ratings(
            dataset,
            "text profile",
            lambda: (
                store.length_counts(session, dataset.id),
                store.repeated_pair_ids(session, dataset.id),
                store.count_matching(session, dataset.id, PairFilter(kind="shared")),
            ),
        )

        def profile() -> DatasetProfile:
            conflicting = store.count_conflicts(session, copies)
            return DatasetProfile(score_counts(session, dataset.id), lengths, conflicting, sharing)

        return remembered(dataset, "profile", profile)


@requires(Role.RESEARCHER)
def count_matching(context: Context, name: str, wanted: PairFilter) -> int:
    with context.workspace.read() as session:
        dataset = get_dataset(session, name)
        if wanted.text:
            return store.count_matching(session, dataset.id, _searchable(wanted))
        keep = remembered if wanted.reads_scores else remembered_through_ratings
        return keep(dataset, wanted, lambda: store.count_matching(session, dataset.id, wanted))


@requires(Role.RESEARCHER)
def find_pairs(
    context: Context, name: str, wanted: PairFilter, offset: int = 0, limit: int = 25
) -> list[StoredPair]:
    with context.workspace.read() as session:
        dataset_id = get_dataset(session, name).id
        return store.matching_pairs(session, dataset_id, _searchable(wanted), offset, limit)


@requires(Role.RESEARCHER)
def judgements_of(context: Context, name: str, key: str) -> list[Judgement]:
    """Oldest first."""
    with context.workspace.read() as session:
        pair = _get_pair(session, name, key)
        revisions = store.score_history(session, pair.id)
        opinions = opinions_on(session, [pair.id]).get(pair.id, [])
    judgements = [
        Judgement(
            "imported mean" if revision.source == "ratings" else revision.source,
            revision.author,
            revision.score,
            revision.note or "",
            revision.created_at,
        )
        for revision in revisions
    ]
    for opinion in opinions:
        kind = "skipped" if opinion.score is None else "re-rated" if opinion.rerating else "rated"
        comments = "\n".join(opinion.comments)
        judgements.append(Judgement(kind, opinion.rater, opinion.score, comments, opinion.given_at))
    return sorted(judgements, key=lambda judgement: judgement.time)


@requires(Role.RESEARCHER)
def set_exclusion(context: Context, name: str, key: str, reason: str | None) -> None:
    """An excluded pair is kept, but is not rated, trained on or counted. None takes it back in."""
    if reason is not None and not (reason := reason.replace("\0", "").strip()):
        raise InputError("No reason was given.", "Say why the pair is excluded.")
    with context.workspace.write() as session:
        pair = _get_pair(session, name, key)
        update_pairs(session, [(pair.id, {"excluded_reason": reason})])
        mark_changed(session, pair.dataset_id)
        context.audit(session, "include pair" if reason is None else "exclude pair", name, id=key)


def _get_pair(session: Session, name: str, key: str) -> StoredPair:
    pair = store.find_pair(session, get_dataset(session, name).id, key)
    if pair is None:
        raise NotFoundError(f"'{name}' has no pair with the id '{key}'.", "Search for it again.")
    return pair


def _searchable(wanted: PairFilter) -> PairFilter:
    return replace(wanted, text=wanted.text.replace("\0", "").strip())
