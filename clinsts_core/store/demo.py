"""Queries that only the demo needs."""

from __future__ import annotations

from sqlalchemy import delete, exists

from clinsts_core.store.database import Session
from clinsts_core.store.tables.people import Account, Rater
from clinsts_core.store.tables.rating import Assignment


def delete_simulated_raters(session: Session) -> None:
    """Spares one whose name has since been given an account, or ratings outside the demo."""
    session.execute(
        delete(Rater).where(
            Rater.simulated,
            ~exists().where(Assignment.rater_id == Rater.id),
            ~exists().where(Account.rater_id == Rater.id),
        )
    )
