"""What a rater sees: their studies, their next pairs, their progress and their own answers."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import median
from typing import Literal

from clinsts_core.errors import InputError
from clinsts_core.pairs import TextPair
from clinsts_core.store.database import Session
from clinsts_core.store.rating import assignments, candidates, inbox, pool, studies
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.rating import Study
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.rating import handout

# The pair on screen, and the one that is painted when the rater presses a key.
PAIRS_IN_HAND = 2
FEWEST_TIMES_FOR_A_PACE = 3

Refusal = Literal["closed", "not_member", "unknown", "excluded", "answered", "taken", "invalid"]

_REFUSALS: dict[Refusal, tuple[str, str]] = {
    "closed": ("This study is closed.", "Ask its lead to open it again."),
    "not_member": ("You are not a rater in this study.", "Ask its lead to add you."),
    "unknown": ("This pair is not one of yours, or was deleted.", "Go on with the next one."),
    "excluded": ("This pair has been excluded.", "Go on with the next one."),
    "answered": ("You have answered this pair already.", "Change it in the list of your ratings."),
    "taken": ("This pair has gone to another rater.", "Go on with the next one."),
    "invalid": ("This answer can't be stored.", "Give a score of the scale, and a short comment."),
}


class RefusedError(InputError):
    """`reason` lets the page say it in the rater's language."""

    def __init__(self, reason: Refusal) -> None:
        super().__init__(*_REFUSALS[reason])
        self.reason = reason


@dataclass(frozen=True)
class Task:
    """All that a rater may know about a pair. Gold pairs and repeats look like any other."""

    token: str
    sentences: TextPair
    practice: bool = False


@dataclass(frozen=True)
class PastAnswer:
    task: Task
    score: float | None
    comment: str
    reply: str


@dataclass(frozen=True)
class RaterProgress:
    done: int
    # An estimate: the rater's even part of what the team has left.
    left: int
    # Median seconds a pair, lately.
    pace: float | None
    # Whether pairs may yet come: colleagues still have work, which can need a second rating.
    study_continues: bool
    # The version under which they last rated, to tell them of a change made while they were away.
    last_guideline: int | None


@dataclass(frozen=True)
class MyStudy:
    name: str
    dataset: str
    is_demo: bool


def seat(session: Session, study_name: str, rater: str) -> tuple[Study, int]:
    """The study and the rater's id, if they may rate in it now."""
    found = studies.find_seat(session, study_name, rater)
    if found is None:
        raise RefusedError("not_member")
    if not found[0].is_open:
        raise RefusedError("closed")
    return found


@requires(Role.RATER)
def my_studies(context: Context) -> list[MyStudy]:
    """The open ones, newest first."""
    with context.workspace.read() as session:
        return [
            MyStudy(study.name, dataset.name, dataset.is_demo)
            for study in studies.studies_of_rater(session, context.actor.name)
            for dataset in [studies.dataset_of(session, study)]
        ]


@requires(Role.RATER)
def next_pairs(context: Context, study_name: str) -> list[Task]:
    """The same pairs, on any computer, until they are answered."""
    with context.workspace.write() as session:
        study, rater_id = seat(session, study_name, context.actor.name)
        in_hand = 0
        for shown in assignments.open_for(session, study, rater_id):
            if shown.excluded_reason is None:
                shown.assignment.renewed_at = now()
                in_hand += 1
            else:
                handout.take_back(session, study, [shown.assignment])
        handout.take_back_abandoned(session, study)
        if study.purpose == "study" and pool.newest_pair_id(session, study) > study.last_pair_id:
            pool.admit_new_pairs(session, study, handout.lots)
        while in_hand < PAIRS_IN_HAND and handout.hand_out(session, study, rater_id):
            in_hand += 1
        return [_task(shown) for shown in assignments.open_for(session, study, rater_id)]


@requires(Role.RATER)
def my_progress(context: Context, study_name: str) -> RaterProgress:
    """Counts the whole pool, so ask now and then rather than after each pair."""
    with context.workspace.read() as session:
        study, rater_id = seat(session, study_name, context.actor.name)
        counts = pool.count_pool(session, study)
        team = sum(active for _, active in studies.members_of(session, study))
        available = counts.untouched + candidates.count_offers(session, study, rater_id)
        in_hand = len(assignments.open_for(session, study, rater_id))
        left = min(available, math.ceil((counts.wanted - counts.taken) / team))
        practice = candidates.unmet_known_pairs(session, study, rater_id, "practice")
        gold = candidates.unmet_known_pairs(session, study, rater_id, "gold")
        checks = min(len(gold), left * study.gold_share) + left * study.repeat_share
        recent = assignments.recent_ratings(session, study, rater_id)
        seconds = [rating.seconds for rating in recent if rating.seconds is not None]
        busy = counts.wanted > counts.taken or bool(assignments.open_in(session, study))
        return RaterProgress(
            done=assignments.count_answered(session, study, rater_id),
            left=in_hand and in_hand + left + len(practice) + round(checks),
            pace=median(seconds) if len(seconds) >= FEWEST_TIMES_FOR_A_PACE else None,
            study_continues=busy and team > 1,
            last_guideline=recent[-1].guideline_version if recent else None,
        )


@requires(Role.RATER)
def my_answers(context: Context, study_name: str, offset: int, limit: int) -> list[PastAnswer]:
    """The newest first."""
    with context.workspace.read() as session:
        study, rater_id = seat(session, study_name, context.actor.name)
        return [
            _past_answer(session, shown)
            for shown in assignments.answered_by(session, study, rater_id, offset, limit)
        ]


@requires(Role.RATER)
def my_replies(context: Context, study_name: str, limit: int = 10) -> list[tuple[str, str]]:
    """The rater's comment and the lead's answer to it, the newest first."""
    with context.workspace.read() as session:
        study, rater_id = seat(session, study_name, context.actor.name)
        return inbox.replies_to(session, study, rater_id, limit)


def _task(shown: assignments.Shown) -> Task:
    assignment = shown.assignment
    return Task(str(assignment.token), shown.sentences, assignment.purpose == "practice")


def _past_answer(session: Session, shown: assignments.Shown) -> PastAnswer:
    revisions = assignments.revisions_of(session, shown.assignment)
    comments = [rating.comment for rating in revisions if rating.comment]
    replies = [item.reply for item in inbox.items_of(session, shown.assignment) if item.reply]
    return PastAnswer(_task(shown), revisions[-1].score, "\n".join(comments), "\n".join(replies))
