"""Queries on raters."""

from __future__ import annotations

from sqlalchemy import select

from clinsts_core.store.database import Session
from clinsts_core.store.tables.people import Rater


def find_rater(session: Session, name: str) -> Rater | None:
    return session.scalar(select(Rater).where(Rater.name == name))


def find_or_add_rater(session: Session, name: str, simulated: bool = False) -> Rater:
    rater = find_rater(session, name)
    if rater is None:
        rater = Rater(name=name, simulated=simulated)
        session.add(rater)
        session.flush()
    return rater
