"""Saves a rater's score, skip or flag."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import timedelta

from clinsts_core.pairs import Scale
from clinsts_core.store import scores
from clinsts_core.store.database import Session
from clinsts_core.store.rating import assignments, checks, disputes, inbox, places, studies
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import Assignment, InboxItem, Rating, Study
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.rating.desk import RefusedError, seat

LONGEST_COMMENT = 2000
# A lead who also rates can look up colleagues' scores, but hardly while mending a slip.
TIME_TO_MEND_A_SLIP = timedelta(minutes=2)

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Answer:
    """No score is a skip, and a comment is a flag."""

    token: str
    score: int | None
    comment: str = ""
    seconds: float | None = None
    # The version that the rater had on screen; the latest if not given.
    guideline_version: int | None = None
    # Only a pair that the rater opened again on purpose may get a second answer.
    change: bool = False


@dataclass(frozen=True)
class Feedback:
    given: int
    expected: float
    explanation: str


@requires(Role.RATER)
def save_answer(context: Context, study_name: str, answer: Answer) -> Feedback | None:
    """On disk when this returns, and harmless to send twice. Practice pairs give feedback."""
    comment = storable(answer.comment) or None
    with context.workspace.write() as session:
        study, rater_id = seat(session, study_name, context.actor.name)
        assignment = assignments.by_token(session, storable(answer.token))
        if assignment is None or (assignment.study_id, assignment.rater_id) != (study.id, rater_id):
            raise RefusedError("unknown")
        latest_version = studies.latest_guideline_version(session, study.dataset_id)
        _check_values(answer, studies.dataset_of(session, study).scale, latest_version)
        revisions = assignments.revisions_of(session, assignment)
        answered = assignment.state in assignments.ANSWERED_STATES
        if (
            answered
            and revisions[-1].score == answer.score
            and (comment in (None, revisions[-1].comment))
        ):
            return _feedback(session, study, assignment, answer)
        if answered and (not answer.change or assignment.purpose == "practice"):
            raise RefusedError("answered")
        _check_still_wanted(session, study, assignment, answer)
        version = answer.guideline_version
        rating = Rating(
            assignment_id=assignment.id,
            score=answer.score,
            comment=comment,
            seconds=answer.seconds,
            guideline_version=latest_version if version is None else version,
            blind=_is_blind(session, context, study, assignment, revisions),
        )
        session.add(rating)
        assignment.state = "skipped" if answer.score is None else "rated"
        session.flush()
        if revisions:
            _withdraw_skips(session, assignment)
        if comment or (answer.score is None and assignment.purpose != "practice"):
            session.add(
                InboxItem(study_id=study.id, assignment_id=assignment.id, rating_id=rating.id)
            )
        places.recount(session, study, assignment.pair_id)
        scores.refresh_scores(session, [assignment.pair_id], by_answer=True)
        return _feedback(session, study, assignment, answer)


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and neither database half an emoji."""
    return _UNSTORABLE.sub("\ufffd", text.strip())


def _check_values(answer: Answer, scale: Scale, latest_version: int) -> None:
    if (
        (answer.score is not None and answer.score not in scale.points)
        or len(answer.comment) > LONGEST_COMMENT
        or not 0 <= (answer.seconds or 0) < math.inf
        or not 0 <= (answer.guideline_version or 0) <= latest_version
    ):
        raise RefusedError("invalid")


def _check_still_wanted(
    session: Session, study: Study, assignment: Assignment, answer: Answer
) -> None:
    if session.get_one(Pair, assignment.pair_id).excluded_reason is not None:
        raise RefusedError("excluded")
    needs_a_place = (
        answer.score is not None
        and assignment.purpose == study.purpose
        and assignment.state not in places.HOLDING_STATES
    )
    if needs_a_place and not places.has_room(session, study, assignment.pair_id):
        raise RefusedError("taken")


def _is_blind(
    session: Session,
    context: Context,
    study: Study,
    assignment: Assignment,
    revisions: list[Rating],
) -> bool:
    """False once the rater may have learnt what somebody else thinks of the pair."""
    if study.purpose == "re-rate" and study.author == context.actor.name:
        return False
    if assignments.was_told_answer(session, assignment):
        return False
    if not revisions:
        return True
    if not revisions[-1].blind or any(item.reply for item in inbox.items_of(session, assignment)):
        return False
    pair_id, first_answered = assignment.pair_id, revisions[0].created_at
    if disputes.settled_at(session, [pair_id]).get(pair_id, first_answered) > first_answered:
        return False
    if context.actor.role.allows(Role.RESEARCHER) and now() - first_answered > TIME_TO_MEND_A_SLIP:
        opinions = disputes.opinions_on(session, [pair_id]).get(pair_id, [])
        return all(opinion.rater == context.actor.name for opinion in opinions)
    return True


def _withdraw_skips(session: Session, assignment: Assignment) -> None:
    for item in inbox.items_of(session, assignment):
        if item.outcome == "waiting" and session.get_one(Rating, item.rating_id).comment is None:
            item.outcome = "withdrawn"


def _feedback(
    session: Session, study: Study, assignment: Assignment, answer: Answer
) -> Feedback | None:
    if assignment.purpose != "practice" or answer.score is None:
        return None
    known = checks.find_known_answer(session, study, assignment.pair_id)
    return None if known is None else Feedback(answer.score, known.score, known.explanation)
