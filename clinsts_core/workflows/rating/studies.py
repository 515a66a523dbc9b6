"""Setting a study up, changing it, and watching it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import count

from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import all_datasets, get_dataset
from clinsts_core.store.rating import assignments, disputes, inbox, places, pool, studies
from clinsts_core.store.tables.rating import Member, Study
from clinsts_core.workflows.accounts.credentials import find_or_add_person
from clinsts_core.workflows.context import LONGEST_NAME, Context, Role, checked_name, requires
from clinsts_core.workflows.rating import handout

MOST_RATERS_A_PAIR = 100
MOST_CHECKS = 0.25


@dataclass(frozen=True)
class StudyPlan:
    """Shares are in 0-1: the overlap's of the pairs, the others of what a rater is shown."""

    overlap_share: float = 0.1
    overlap_raters: int = 2
    gold_share: float = 0.05
    repeat_share: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.overlap_share <= 1 and 2 <= self.overlap_raters <= MOST_RATERS_A_PAIR):
            raise InputError(
                "This overlap is not possible.",
                f"Have 0 to 100% of the pairs rated by 2 to {MOST_RATERS_A_PAIR} raters.",
            )
        if not (0 <= self.gold_share <= MOST_CHECKS and 0 <= self.repeat_share <= MOST_CHECKS):
            raise InputError(
                "This share of gold pairs or repeats is not possible.",
                f"Give each 0 to {MOST_CHECKS:.0%} of a rater's pairs.",
            )


DEFAULT_PLAN = StudyPlan()


@dataclass(frozen=True)
class StudyView:
    name: str
    dataset: str
    scale: Scale
    is_demo: bool
    is_round: bool
    is_open: bool
    plan: StudyPlan
    order: str
    run: str | None
    raters: tuple[str, ...]


@dataclass(frozen=True)
class StudyProgress:
    pairs: int
    overlap_pairs: int
    ratings_wanted: int
    ratings_given: int
    awaiting_partner: int
    disagreements: int
    inbox: int


@requires(Role.RESEARCHER)
def create_study(
    context: Context,
    name: str,
    dataset: str,
    raters: Iterable[str],
    plan: StudyPlan = DEFAULT_PLAN,
    unscored_only: bool = False,
) -> StudyView:
    """With `unscored_only`, pairs that already have a reference score are left out."""
    with context.workspace.write() as session:
        return _create(session, context, name, dataset, raters, plan, unscored_only)


@requires(Role.RESEARCHER)
def start_rating(context: Context, dataset: str) -> str:
    """Joins the dataset's open study, or makes one, of its unscored pairs if it has any."""
    with context.workspace.write() as session:
        dataset_id = get_dataset(session, dataset).id
        for study in studies.all_studies(session):
            if study.dataset_id == dataset_id and study.is_open and study.purpose == "study":
                add_members(session, study, [context.actor.name])
                return study.name
        unscored_only = pool.has_unscored_pairs(session, dataset_id)
        name, raters = free_name(session, dataset), [context.actor.name]
        return _create(session, context, name, dataset, raters, DEFAULT_PLAN, unscored_only).name


@requires(Role.RESEARCHER)
def join_study(context: Context, name: str) -> None:
    with context.workspace.write() as session:
        add_members(session, studies.get_study(session, name), [context.actor.name])


@requires(Role.RESEARCHER)
def list_studies(context: Context) -> list[StudyView]:
    """Open ones first, then the newest."""
    with context.workspace.read() as session:
        return [_view(session, study) for study in studies.all_studies(session)]


@requires(Role.RESEARCHER)
def datasets_without_study(context: Context) -> dict[str, bool]:
    """Their names, and whether each is the demo's."""
    with context.workspace.read() as session:
        running = (s for s in studies.all_studies(session) if s.is_open and s.purpose == "study")
        studied = {study.dataset_id for study in running}
        return {d.name: d.is_demo for d in all_datasets(session) if d.id not in studied}


@requires(Role.RESEARCHER)
def known_raters(context: Context) -> list[str]:
    with context.workspace.read() as session:
        return studies.real_raters(session)


@requires(Role.RESEARCHER)
def study_progress(context: Context, name: str) -> StudyProgress:
    with context.workspace.read() as session:
        study = studies.get_study(session, name)
        counts = pool.count_pool(session, study)
        on_screens = assignments.count_on_screens(session, study)
        round_id = study.id if study.purpose == "re-rate" else None
        return StudyProgress(
            pairs=counts.pairs,
            overlap_pairs=counts.overlap_pairs,
            ratings_wanted=counts.wanted,
            ratings_given=counts.taken - on_screens,
            awaiting_partner=counts.awaiting_partner,
            disagreements=disputes.count_disputes(session, study.dataset_id, round_id),
            inbox=inbox.count_waiting(session, study),
        )


@requires(Role.RESEARCHER)
def set_raters(context: Context, name: str, raters: Iterable[str]) -> None:
    """Whoever leaves keeps their ratings, and their unfinished pairs return to the pool."""
    with context.workspace.write() as session:
        study = studies.get_study(session, name)
        staying = add_members(session, study, raters)
        for rater, active in studies.members_of(session, study):
            if active and rater.id not in staying:
                session.get_one(Member, (study.id, rater.id)).active = False
        unfinished = assignments.open_in(session, study)
        handout.take_back(session, study, (a for a in unfinished if a.rater_id not in staying))
        places.rebuild_offers(session, study)
        context.audit(session, "set raters", name, raters=len(staying))


@requires(Role.RESEARCHER)
def change_plan(context: Context, name: str, plan: StudyPlan) -> None:
    """A larger overlap is drawn from all pairs, rated or not, so that it stays a random sample."""
    with context.workspace.write() as session:
        study = studies.get_study(session, name)
        for field, value in asdict(plan).items():
            setattr(study, field, value)
        pool.resize_overlap(session, study)
        context.audit(session, "change study", name, **asdict(plan))


@requires(Role.RESEARCHER)
def set_open(context: Context, name: str, is_open: bool) -> None:
    with context.workspace.write() as session:
        study = studies.get_study(session, name)
        study.is_open = is_open
        if not is_open:
            handout.take_back(session, study, assignments.open_in(session, study))
        context.audit(session, "open study" if is_open else "close study", name)


@requires(Role.RESEARCHER)
def delete_study(context: Context, name: str) -> None:
    with context.workspace.write() as session:
        study = studies.get_study(session, name)
        if studies.has_ratings(session, study):
            raise InputError("This study has ratings, which would be lost.", "Close it instead.")
        session.delete(study)
        context.audit(session, "delete study", name)


def add_members(session: Session, study: Study, raters: Iterable[str]) -> set[int]:
    """Returns their ids."""
    ids = {find_or_add_person(session, rater).id for rater in raters}
    present = {rater.id for rater, active in studies.members_of(session, study) if active}
    if newcomers := ids - present:
        for rater_id in sorted(newcomers):
            session.merge(Member(study_id=study.id, rater_id=rater_id, active=True))
        places.rebuild_offers(session, study)
    return ids


def free_name(session: Session, stem: str) -> str:
    stem = stem[: LONGEST_NAME - 10].strip()
    names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
    return next(name for name in names if studies.find_study(session, name) is None)


def _create(
    session: Session,
    context: Context,
    name: str,
    dataset: str,
    raters: Iterable[str],
    plan: StudyPlan,
    unscored_only: bool,
) -> StudyView:
    name = checked_name(name, "study")
    if studies.find_study(session, name) is not None:
        raise InputError(f"There is already a study named '{name}'.", "Choose another name.")
    study = Study(
        dataset_id=get_dataset(session, dataset).id,
        name=name,
        unscored_only=unscored_only,
        author=context.actor.name,
        **asdict(plan),
    )
    session.add(study)
    session.flush()
    pool.admit_new_pairs(session, study, handout.lots)
    if not pool.count_pool(session, study).pairs:
        raise InputError(
            f"'{dataset}' has no pairs for this study to rate.",
            "Include the pairs that already have a score, or import or mine more.",
        )
    add_members(session, study, raters)
    context.audit(session, "create study", name, **asdict(plan))
    return _view(session, study)


def _view(session: Session, study: Study) -> StudyView:
    dataset = studies.dataset_of(session, study)
    return StudyView(
        name=study.name,
        dataset=dataset.name,
        scale=dataset.scale,
        is_demo=dataset.is_demo,
        is_round=study.purpose == "re-rate",
        is_open=study.is_open,
        plan=StudyPlan(**{field: getattr(study, field) for field in asdict(DEFAULT_PLAN)}),
        order=study.order,
        run=study.run,
        raters=tuple(rater.name for rater, active in studies.members_of(session, study) if active),
    )
