"""Alembic's entry point. `store.schema` hands it a connection inside a transaction."""

from typing import Literal

from alembic import context

from clinsts_core.store.tables import all_tables
from clinsts_core.store.tables.base import UtcDateTime


def _render(kind: str, item: object, _context: object) -> str | Literal[False]:
    # A migration must not depend on code that a later release may change.
    return "sa.DateTime()" if kind == "type" and isinstance(item, UtcDateTime) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=all_tables(),
    render_as_batch=True,
    render_item=_render,
)
context.run_migrations()
