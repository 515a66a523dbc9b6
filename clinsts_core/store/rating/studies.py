"""Studies, their members and their guidelines."""

from __future__ import annotations

from sqlalchemy import bindparam, func, select

from clinsts_core.errors import NotFoundError
from clinsts_core.store.database import Session
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.store.tables.people import Rater
from clinsts_core.store.tables.rating import Assignment, Guideline, Member, Rating, Study

_SEAT = (
    select(Study, Member.rater_id)
    .join(Member, Member.study_id == Study.id)
    .join(Rater, Rater.id == Member.rater_id)
    .where(Study.name == bindparam("study"), Rater.name == bindparam("rater"), Member.active)
)


def find_study(session: Session, name: str) -> Study | None:
    return session.scalar(select(Study).where(Study.name == name))


def get_study(session: Session, name: str) -> Study:
    study = find_study(session, name)
    if study is None:
        raise NotFoundError(f"There is no study named '{name}'.", "Reload the page to see them.")
    return study


def all_studies(session: Session) -> list[Study]:
    """Open ones first, then the newest."""
    return list(session.scalars(select(Study).order_by(Study.is_open.desc(), Study.id.desc())))


def studies_of_rater(session: Session, rater: str) -> list[Study]:
    return list(
        session.scalars(
            select(Study)
            .join(Member, Member.study_id == Study.id)
            .join(Rater, Rater.id == Member.rater_id)
            .where(Rater.name == rater, Member.active, Study.is_open)
            .order_by(Study.id.desc())
        )
    )


def dataset_of(session: Session, study: Study) -> Dataset:
    return session.get_one(Dataset, study.dataset_id)


def members_of(session: Session, study: Study) -> list[tuple[Rater, bool]]:
    """Each rater who has ever been in the study, and whether they still are."""
    rows = session.execute(
        select(Rater, Member.active)
        .join(Member, Member.rater_id == Rater.id)
        .where(Member.study_id == study.id)
        .order_by(Rater.name)
    )
    return [(rater, active) for rater, active in rows]


def find_seat(session: Session, study: str, rater: str) -> tuple[Study, int] | None:
    """The study and the rater's id, if they are in it."""
    row = session.execute(_SEAT, {"study": study, "rater": rater}).first()
    return None if row is None else (row[0], row[1])


def real_raters(session: Session) -> list[str]:
    return list(session.scalars(select(Rater.name).where(~Rater.simulated).order_by(Rater.name)))


def raters_of_dataset(session: Session, dataset_id: int) -> set[str]:
    return set(
        session.scalars(
            select(Rater.name)
            .join(Member, Member.rater_id == Rater.id)
            .join(Study, Study.id == Member.study_id)
            .where(Study.dataset_id == dataset_id, Study.purpose == "study")
            .where(Member.active, ~Rater.simulated)
        )
    )


def raters_of_open_studies(session: Session) -> list[str]:
    members = select(Member.rater_id).join(Study, Study.id == Member.study_id)
    query = select(Rater.name).where(Rater.id.in_(members.where(Member.active, Study.is_open)))
    return list(session.scalars(query.where(~Rater.simulated).order_by(Rater.name)))


def has_ratings(session: Session, study: Study) -> bool:
    ratings = select(Rating.id).join(Assignment, Assignment.id == Rating.assignment_id)
    return session.scalar(ratings.where(Assignment.study_id == study.id).limit(1)) is not None


def guideline_versions(session: Session, dataset_id: int) -> list[Guideline]:
    query = select(Guideline).where(Guideline.dataset_id == dataset_id)
    return list(session.scalars(query.order_by(Guideline.version)))


def latest_guideline_version(session: Session, dataset_id: int) -> int:
    query = select(func.max(Guideline.version)).where(Guideline.dataset_id == dataset_id)
    return session.scalar(query) or 0


def latest_guideline(session: Session, dataset_id: int) -> Guideline | None:
    query = select(Guideline).where(Guideline.dataset_id == dataset_id)
    return session.scalar(query.order_by(Guideline.version.desc()).limit(1))
