"""Decides which pair a rater gets next. Everything here runs inside one write."""

from __future__ import annotations

import secrets
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from random import Random

from clinsts_core.store.database import Session
from clinsts_core.store.rating import assignments, candidates, places
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.rating import Assignment, Study

# A pair that its rater has left alone for this long returns to the pool.
LEASE = timedelta(minutes=30)
# A repeat comes at least this many pairs after its first showing.
REPEAT_GAP = 20

# Draws every lot in a study. A simulation seeds it.
lots = Random()


def hand_out(session: Session, study: Study, rater_id: int) -> bool:
    """Opens one more assignment for the rater, if there is anything left for them."""
    turn = candidates.last_turn(session, study, rater_id)
    choice = _choose(session, study, rater_id, turn)
    if choice is None:
        return False
    pair_id, purpose, drawn = choice
    # A pair that comes back keeps its token and its sentence order.
    assignment = assignments.find_assignment(session, study, rater_id, pair_id, purpose)
    if assignment is None:
        assignment = Assignment(
            study_id=study.id,
            rater_id=rater_id,
            pair_id=pair_id,
            purpose=purpose,
            swapped=lots.random() < 0.5,
            token=secrets.token_hex(16),
        )
    assignment.drawn = drawn if study.purpose == "study" else "picked"
    assignment.state = "open"
    assignment.turn = turn + 1
    assignment.renewed_at = now()
    session.add(assignment)
    places.recount(session, study, pair_id)
    return True


def take_back(session: Session, study: Study, unfinished: Iterable[Assignment]) -> None:
    for assignment in unfinished:
        assignment.state = "lapsed"
        places.recount(session, study, assignment.pair_id)


def take_back_abandoned(session: Session, study: Study) -> None:
    take_back(session, study, assignments.abandoned(session, study, before=now() - LEASE))


def _choose(
    session: Session, study: Study, rater_id: int, turn: int
) -> tuple[int, str, str] | None:
    """The pair, its purpose, and how it was drawn."""
    if practice := candidates.unmet_known_pairs(session, study, rater_id, "practice"):
        return practice[0], "practice", "picked"
    recent = candidates.recent_kinds(session, study, rater_id, turn)
    single = candidates.next_single(session, study, rater_id)
    sampled = None
    if single is None or _overlap_is_due(study, recent):
        sampled = _from_overlap(session, study, rater_id, turn, last_resort=single is None)
    pair_id = sampled or single
    if pair_id is None:
        return None
    if check := _check_on_rater(session, study, rater_id, turn, recent):
        return (*check, "picked")
    if sampled is None:
        return pair_id, study.purpose, study.order
    places.open_pairs(session, study, [sampled])
    return sampled, study.purpose, "overlap"


def _overlap_is_due(study: Study, recent: Counter[str]) -> bool:
    """Each rater keeps to the study's share all along, so that it holds if the study stops."""
    overlap_ratings = study.overlap_share * study.overlap_raters
    share = overlap_ratings / (overlap_ratings + 1 - study.overlap_share)
    return _is_due(recent["overlap"], share, recent["overlap"] + recent["study"])


def _is_due(count: int, share: float, total: int) -> bool:
    # The lot keeps the share without a rhythm that a rater could learn.
    return count + lots.random() < share * (total + 1)


def _from_overlap(
    session: Session, study: Study, rater_id: int, turn: int, last_resort: bool
) -> int | None:
    """A pair that another rater has, else the sample's next one. Always by draw, never by content.

    A partner who has had their part of this rater's overlap must wait, which keeps a part for a
    colleague who starts later.
    """
    fresh = candidates.next_reserved(session, study, rater_id)
    places.open_pairs(session, study, candidates.rated_reserved(session, study, before=fresh))
    team = candidates.partners(session, study, rater_id)
    waiting = [partner for partner in team if partner.pair_id is not None]
    if not waiting:
        return fresh
    shared = candidates.recent_partners(session, study, rater_id, turn)
    colleagues = max(1, sum(partner.active for partner in team) - 1)
    fair_part = shared.pop(rater_id, 0) * (study.overlap_raters - 1) / colleagues
    partner = min(waiting, key=lambda partner: shared[partner.rater_id])
    if shared[partner.rater_id] <= fair_part or (last_resort and fresh is None):
        return partner.pair_id
    return fresh


def _check_on_rater(
    session: Session, study: Study, rater_id: int, turn: int, recent: Counter[str]
) -> tuple[int, str] | None:
    total = recent.total() - recent["practice"]
    if _is_due(recent["gold"], study.gold_share, total) and (
        gold := candidates.unmet_known_pairs(session, study, rater_id, "gold")
    ):
        return lots.choice(gold), "gold"
    if _is_due(recent["repeat"], study.repeat_share, total) and (
        earlier := candidates.repeatable_pairs(session, study, rater_id, turn - REPEAT_GAP)
    ):
        return lots.choice(earlier), "repeat"
    return None
