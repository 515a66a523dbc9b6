"""Queries that follow a live study must start from the new ratings' pairs, however many."""

import pytest
from sqlalchemy import event

from clinsts_core.store.rating import checks, studies
from tests.rating.team import STUDY, start_study


@pytest.mark.parametrize("count", [1, 10, 500])
def test_repeats_are_found_by_their_pairs(context, count):
    database = context.workspace.database
    if database.file is None:
        pytest.skip("The plan is SQLite's.")
    start_study(context, 3)
    steps = []

    def explain(_connection, cursor, statement, parameters, *_):
        plan = cursor.connection.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
        steps.extend(row[3] for row in plan if "assignments" in row[3])

    with context.workspace.read() as session:
        study = studies.get_study(session, STUDY)
        event.listen(session.connection(), "before_cursor_execute", explain)
        checks.repeat_checks(session, study, list(range(count)))
    assert steps
    assert all("pair_id=?" in step for step in steps)
