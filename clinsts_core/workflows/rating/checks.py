"""Practice pairs, gold pairs and repeats, and how each rater did on them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Literal

from clinsts_core.errors import InputError, NotFoundError
from clinsts_core.store.database import Session, batches
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.pairs import StoredPair, pairs_by_id
from clinsts_core.store.rating import assignments, checks, pool, studies
from clinsts_core.store.tables.rating import KnownAnswer, Study
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.datasets.remembering import following_ratings
from clinsts_core.workflows.rating import handout
from clinsts_core.workflows.rating.answers import storable

Purpose = Literal["practice", "gold"]

MOST_KNOWN_PAIRS = 1000


@dataclass(frozen=True)
class KnownPair:
    pair: StoredPair
    purpose: str
    score: float
    explanation: str


@dataclass(frozen=True)
class Tally:
    """A known answer may be a fraction, so "exact" means within half a point."""

    n: int
    exact: int
    within_one: int


@dataclass(frozen=True)
class RaterRecord:
    name: str
    active: bool
    rated: int
    skipped: int
    practice: Tally
    gold: Tally
    repeats: Tally


@requires(Role.RESEARCHER)
def draw_known_pairs(
    context: Context, study_name: str, purpose: Purpose, dataset: str, count: int
) -> int:
    """Takes scored pairs of a dataset, evenly over the scores. Returns how many there were."""
    with context.workspace.write() as session:
        study = studies.get_study(session, study_name)
        source = get_dataset(session, dataset)
        scale = studies.dataset_of(session, study).scale
        if source.scale != scale:
            raise InputError(
                f"'{dataset}' is scored {source.scale}, and this study {scale}.",
                "Choose a dataset with the same scale.",
            )
        scored = checks.unused_pairs(session, study, source.id)
        handout.lots.shuffle(scored)
        by_score = defaultdict(list)
        for pair_id, score in scored:
            if score is not None:
                by_score[round(score)].append((pair_id, score))
        chosen = list(filter(None, chain(*zip_longest(*by_score.values()))))[: max(count, 0)]
        if not chosen:
            raise InputError(
                f"'{dataset}' has no scored pair that this study's raters have not seen.",
                "Choose another dataset, or add a pair by its id with your own answer.",
            )
        handout.lots.shuffle(chosen)
        _add(session, study, purpose, dict(chosen))
        return len(chosen)


@requires(Role.RESEARCHER)
def add_known_pair(
    context: Context, study_name: str, purpose: Purpose, key: str, score: float, explanation: str
) -> None:
    """`key` is the id that the pair has in the study's dataset."""
    with context.workspace.write() as session:
        study = studies.get_study(session, study_name)
        _check_on_scale(session, study, score)
        found = checks.unused_pairs(session, study, study.dataset_id, storable(key))
        if not found:
            raise NotFoundError(
                f"There is no pair '{key}' that this study has yet to use.",
                "Take the id of an unrated pair from the Datasets page.",
            )
        _add(session, study, purpose, {found[0][0]: score}, storable(explanation))


@requires(Role.RESEARCHER)
def list_known_pairs(context: Context, study_name: str) -> list[KnownPair]:
    with context.workspace.read() as session:
        rows = checks.known_answers(session, studies.get_study(session, study_name))
        pairs = pairs_by_id(session, [row.pair_id for row in rows])
    return [KnownPair(pairs[row.pair_id], row.purpose, row.score, row.explanation) for row in rows]


@requires(Role.RESEARCHER)
def change_known_pairs(context: Context, study_name: str, changed: Sequence[KnownPair]) -> None:
    """Saves new answers and explanations. A pair can be retired, but not change its purpose."""
    with context.workspace.write() as session:
        study = studies.get_study(session, study_name)
        for known in changed:
            row = checks.find_known_answer(session, study, known.pair.id)
            if row is None or known.purpose not in (row.purpose, "retired"):
                raise NotFoundError("A pair is no longer in this list.", "Reload the page.")
            _check_on_scale(session, study, known.score)
            row.purpose, row.score = known.purpose, known.score
            row.explanation = storable(known.explanation)


@requires(Role.RESEARCHER)
def rater_records(context: Context, study_name: str) -> list[RaterRecord]:
    with context.workspace.read() as session:
        study = studies.get_study(session, study_name)
        rated = assignments.count_by_rater(session, study, "rated")
        skipped = assignments.count_by_rater(session, study, "skipped")
        members = studies.members_of(session, study)
        gaps = defaultdict(list)
        for check in checks.known_pair_checks(session, study) + _repeats(session, study):
            gaps[check.rater_id, check.purpose].append(abs(check.given - check.expected))
    return [
        RaterRecord(
            rater.name,
            active,
            rated=rated[rater.id],
            skipped=skipped[rater.id],
            practice=_tally(gaps[rater.id, "practice"]),
            gold=_tally(gaps[rater.id, "gold"]),
            repeats=_tally(gaps[rater.id, "repeat"]),
        )
        for rater, active in members
    ]


def _repeats(session: Session, study: Study) -> list[checks.Check]:
    def catch_up(known: list[checks.Check], rating_id: int) -> list[checks.Check]:
        touched = checks.pairs_rated_after(session, rating_id)
        renewed = (checks.repeat_checks(session, study, batch) for batch in batches(touched))
        return [*(check for check in known if check.pair_id not in touched), *chain(*renewed)]

    return following_ratings(
        session,
        studies.dataset_of(session, study),
        ("repeats", study.id),
        lambda: checks.repeat_checks(session, study),
        catch_up,
    )


def _tally(gaps: list[float]) -> Tally:
    return Tally(len(gaps), sum(gap <= 0.5 for gap in gaps), sum(gap <= 1 for gap in gaps))


def _check_on_scale(session: Session, study: Study, score: float) -> None:
    scale = studies.dataset_of(session, study).scale
    if not scale.holds(score):
        raise InputError("An answer is missing or off the scale.", f"Give a score of {scale}.")


def _add(
    session: Session, study: Study, purpose: str, answers: dict[int, float], explanation: str = ""
) -> None:
    if len(checks.known_answers(session, study)) + len(answers) > MOST_KNOWN_PAIRS:
        raise InputError(
            f"A study takes at most {MOST_KNOWN_PAIRS:,} practice and gold pairs.", "Add fewer."
        )
    shared = {"study_id": study.id, "purpose": purpose, "explanation": explanation}
    session.add_all(KnownAnswer(pair_id=key, score=answers[key], **shared) for key in answers)
    pool.remove_entries(session, study, answers)
