"""What lets pages follow a large study without reading all of it after each rating."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("datasets", sa.Column("edits", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("run_datasets", sa.Column("label_total", sa.Double(), nullable=True))
    excluded = sa.text("excluded_reason IS NOT NULL")
    op.create_index(
        "ix_pairs_excluded",
        "pairs",
        ["dataset_id"],
        sqlite_where=excluded,
        postgresql_where=excluded,
    )
