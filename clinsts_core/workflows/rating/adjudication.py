"""Settling disagreements. That sets the reference score, and leaves ratings and kappa alone."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from clinsts_core.errors import InputError, NotFoundError
from clinsts_core.store import scores
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.pairs import StoredPair, pairs_by_id
from clinsts_core.store.rating import disputes, studies
from clinsts_core.store.rating.disputes import Opinion
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.rating.answers import storable


@dataclass(frozen=True)
class Disagreement:
    pair: StoredPair
    opinions: list[Opinion]


@dataclass(frozen=True)
class Settlement:
    pair: StoredPair
    opinions: list[Opinion]
    author: str
    note: str
    time: datetime


@requires(Role.RESEARCHER)
def count_disagreements(context: Context, dataset: str, round_name: str | None = None) -> int:
    with context.workspace.read() as session:
        return disputes.count_disputes(session, *_scope(session, dataset, round_name))


@requires(Role.RESEARCHER)
def list_disagreements(
    context: Context, dataset: str, round_name: str | None = None, offset: int = 0, limit: int = 10
) -> list[Disagreement]:
    """The widest first, of the whole dataset or of one re-rating round."""
    with context.workspace.read() as session:
        ids = disputes.widest_disputes(
            session, *_scope(session, dataset, round_name), offset, limit
        )
        pairs, opinions = pairs_by_id(session, ids), disputes.opinions_on(session, ids)
    return [Disagreement(pairs[key], opinions.get(key, [])) for key in ids]


@requires(Role.RESEARCHER)
def list_settlements(context: Context, dataset: str, limit: int = 10) -> list[Settlement]:
    """The latest first."""
    with context.workspace.read() as session:
        latest = disputes.latest_settlements(session, get_dataset(session, dataset).id, limit)
        ids = [revision.pair_id for revision in latest]
        pairs, opinions = pairs_by_id(session, ids), disputes.opinions_on(session, ids)
    return [
        Settlement(pairs[key], opinions.get(key, []), row.author, row.note or "", row.created_at)
        for key, row in zip(ids, latest, strict=True)
    ]


@requires(Role.RESEARCHER)
def settle(context: Context, pair_id: int, score: float, note: str = "") -> None:
    """Settling again replaces the decision; the earlier one stays on record."""
    with context.workspace.write() as session:
        pair = pairs_by_id(session, [pair_id]).get(pair_id)
        if pair is None:
            raise NotFoundError("This pair no longer exists.", "Reload the page.")
        dataset = session.get_one(Dataset, pair.dataset_id)
        if not dataset.scale.holds(score):
            raise InputError(f"{score:g} is off the scale.", f"Give a score of {dataset.scale}.")
        author = context.actor.name
        scores.record_scores(
            session, {pair_id: score}, "adjudicated", author, storable(note) or None
        )
        if pair.score != score:
            disputes.mark_corrected(session, pair_id)
        context.audit(
            session, "adjudicate", dataset.name, pair=pair_id, score=score, was=pair.score
        )


def _scope(session: Session, dataset: str, round_name: str | None) -> tuple[int, int | None]:
    round_id = None if round_name is None else studies.get_study(session, round_name).id
    return get_dataset(session, dataset).id, round_id
