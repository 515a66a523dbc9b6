"""Statements that run at each key press are built once: building one costs more than running it."""

from __future__ import annotations

from typing import Any

from sqlalchemy import Executable, Integer, Result, Text, bindparam

from clinsts_core.store.database import Session
from clinsts_core.store.tables.rating import Study

STUDY = bindparam("study", type_=Integer)
STUDY_PURPOSE = bindparam("study_purpose", type_=Text)
RATER = bindparam("rater", type_=Integer)
PAIR = bindparam("pair", type_=Integer)
PAIRS = bindparam("pairs", type_=Integer, expanding=True)


def run(
    session: Session, statement: Executable, study: Study, **values: object
) -> Result[*tuple[Any, ...]]:
    """Gives plain rows, and leaves objects that the session has loaded as they are."""
    session.flush()
    values = {"study": study.id, "study_purpose": study.purpose, **values}
    return session.connection().execute(statement, values)
