"""The lead's inbox of flags and skips."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from clinsts_core.errors import InputError, NotFoundError
from clinsts_core.store import scores
from clinsts_core.store.database import Session
from clinsts_core.store.pairs import StoredPair, pairs_by_id
from clinsts_core.store.rating import inbox, places, studies
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import Assignment, InboxItem, Study
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.rating.answers import storable


@dataclass(frozen=True)
class Message:
    id: int
    pair: StoredPair
    rater: str
    purpose: str
    score: float | None
    comment: str
    time: datetime


@requires(Role.RESEARCHER)
def count_inbox(context: Context, study: str) -> int:
    with context.workspace.read() as session:
        return inbox.count_waiting(session, studies.get_study(session, study))


@requires(Role.RESEARCHER)
def list_inbox(context: Context, study: str, offset: int = 0, limit: int = 10) -> list[Message]:
    """Flags before skips, and old before new."""
    with context.workspace.read() as session:
        rows = inbox.waiting_items(session, studies.get_study(session, study), offset, limit)
        pairs = pairs_by_id(session, [asked.pair_id for _, _, asked, _ in rows])
    return [
        Message(
            item.id,
            pairs[asked.pair_id],
            rater,
            asked.purpose,
            rating.score,
            rating.comment or "",
            rating.created_at,
        )
        for item, rating, asked, rater in rows
    ]


@requires(Role.RESEARCHER)
def reply(context: Context, message_id: int, words: str) -> None:
    """The pair goes on to other raters. What this rater says of it afterwards is not blind."""
    if not storable(words):
        raise InputError("The answer is empty.", "Write what the rater should know.")
    with context.workspace.write() as session:
        item = _waiting_item(session, message_id)
        item.reply = storable(words)
        _close(session, item, "answered", context.actor.name)


@requires(Role.RESEARCHER)
def put_back(context: Context, message_id: int) -> None:
    """Offers a skipped pair to every rater again, also to the one who skipped it."""
    with context.workspace.write() as session:
        item = _waiting_item(session, message_id)
        assignment = session.get_one(Assignment, item.assignment_id)
        if assignment.state == "skipped":
            assignment.state = "lapsed"
        _close(session, item, "put back", context.actor.name)


@requires(Role.RESEARCHER)
def exclude(context: Context, message_id: int, reason: str) -> None:
    """Takes the pair out of rating, training and evaluation. Its ratings are kept."""
    if not storable(reason):
        raise InputError("No reason was given.", "Say why: the reason stays with the pair.")
    with context.workspace.write() as session:
        assignment = session.get_one(Assignment, _waiting_item(session, message_id).assignment_id)
        pair = session.get_one(Pair, assignment.pair_id)
        pair.excluded_reason = storable(reason)
        scores.mark_changed(session, pair.dataset_id)
        for item in inbox.waiting_about(session, pair.id):
            _close(session, item, "excluded", context.actor.name)
        context.audit(session, "exclude", str(pair.id))


def _waiting_item(session: Session, message_id: int) -> InboxItem:
    item = session.get(InboxItem, message_id)
    if item is None or item.outcome != "waiting":
        raise NotFoundError("This message has been dealt with already.", "Reload the page.")
    return item


def _close(session: Session, item: InboxItem, outcome: str, lead: str) -> None:
    item.outcome, item.closed_by = outcome, lead
    pair_id = session.get_one(Assignment, item.assignment_id).pair_id
    places.recount(session, session.get_one(Study, item.study_id), pair_id)
