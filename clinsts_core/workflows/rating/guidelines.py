"""A dataset's guideline and its versions. Version 0 is the built-in one."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from clinsts_core.errors import InputError
from clinsts_core.guideline import Guideline
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.rating import studies
from clinsts_core.store.tables import rating as tables
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.rating.answers import storable
from clinsts_core.workflows.rating.desk import seat


@dataclass(frozen=True)
class Edition:
    version: int
    guideline: Guideline
    note: str = "Built in"
    author: str = ""
    time: datetime | None = None


@requires(Role.RATER)
def guideline_for(context: Context, study_name: str) -> Edition:
    """The latest edition, for a rater in this study."""
    with context.workspace.read() as session:
        study, _ = seat(session, study_name, context.actor.name)
        return _latest(session, studies.dataset_of(session, study))


@requires(Role.RESEARCHER)
def list_editions(context: Context, dataset: str) -> list[Edition]:
    """The oldest first."""
    with context.workspace.read() as session:
        found = get_dataset(session, dataset)
        rows = studies.guideline_versions(session, found.id)
        return [Edition(0, Guideline.default(found.scale)), *map(_edition, rows)]


@requires(Role.RESEARCHER)
def publish_guideline(
    context: Context, dataset: str, guideline: Guideline, note: str, based_on: int
) -> int:
    """Returns the new version. `based_on` keeps one lead from undoing another's edit unawares."""
    with context.workspace.write() as session:
        found = get_dataset(session, dataset)
        guideline.check(found.scale)
        latest = _latest(session, found)
        if based_on != latest.version:
            raise InputError(
                f"Version {latest.version} was published while you were editing.",
                "Copy your changes, reload the page, and make them again.",
            )
        if guideline == latest.guideline:
            raise InputError("The guideline is unchanged.", "Edit it, then publish.")
        row = tables.Guideline(
            dataset_id=found.id,
            version=latest.version + 1,
            content=guideline.model_dump(mode="json"),
            note=storable(note),
            author=context.actor.name,
        )
        session.add(row)
        context.audit(session, "publish guideline", dataset, version=row.version)
        return row.version


def _latest(session: Session, dataset: Dataset) -> Edition:
    row = studies.latest_guideline(session, dataset.id)
    return Edition(0, Guideline.default(dataset.scale)) if row is None else _edition(row)


def _edition(row: tables.Guideline) -> Edition:
    guideline = Guideline.model_validate(row.content)
    return Edition(row.version, guideline, row.note, row.author, row.created_at)
