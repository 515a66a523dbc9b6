import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from clinsts_core.errors import InputError
from clinsts_core.pairs import text_hash
from clinsts_core.store import schema
from clinsts_core.store.importing import add_sentences
from clinsts_core.store.tables import all_tables
from clinsts_core.store.tables.datasets import Dataset, Sentence
from clinsts_core.store.workspace import DATABASE_FILE, Workspace

LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision = "0999"
down_revision = "{previous}"

def upgrade():
    with op.batch_alter_table("datasets", recreate="always") as batch:
        batch.add_column(sa.Column("later", sa.Text()))
    {then}
"""


def store_sentences(session, texts):
    return add_sentences(session, {text_hash(text): text for text in texts})


def test_the_migrations_build_the_tables_that_the_code_expects(workspace):
    with workspace.read() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection()), all_tables()) == []
        )
        scripts = ScriptDirectory.from_config(schema.alembic_config(session.connection()))
    assert [script.revision for script in scripts.walk_revisions()][
        ::-1
    ] == schema.known_revisions()


def test_a_new_workspace_is_private_and_in_wal_mode(tmp_path):
    Workspace(tmp_path / "new").close()
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o700
    with closing(sqlite3.connect(tmp_path / "new" / DATABASE_FILE)) as plain:
        assert plain.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_workspace_from_a_newer_release_is_refused_untouched(tmp_path):
    Workspace(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE)) as plain, plain:
        plain.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (tmp_path / DATABASE_FILE).read_bytes()
    with pytest.raises(InputError, match="newer release"):
        Workspace(tmp_path)
    assert (tmp_path / DATABASE_FILE).read_bytes() == before


@pytest.fixture
def upgrade_clinsts(tmp_path, monkeypatch):
    """Makes a workspace with one pair, then adds a migration that rebuilds its parent table."""

    def upgrade(then=""):
        with closing(Workspace(tmp_path / "old")) as old, old.write() as session:
            session.add(Dataset(id=1, name="kept", language="en"))
            session.flush()
            sentence = store_sentences(session, ["Afebrile."])["Afebrile."]
            session.execute(
                all_tables().tables["pairs"].insert(),
                {
                    "dataset_id": 1,
                    "key": "1",
                    "hash": "1",
                    "sentence1_id": sentence,
                    "sentence2_id": sentence,
                },
            )
        migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
        (migrations / "versions" / "0999_later.py").write_text(
            LATER_MIGRATION.format(previous=schema.known_revisions()[-1], then=then)
        )
        monkeypatch.setattr(schema, "MIGRATIONS", migrations)
        return tmp_path / "old"

    return upgrade


def stored(file):
    with closing(sqlite3.connect(file)) as plain:
        return plain.execute(
            "SELECT version_num, (SELECT count(*) FROM pairs) FROM alembic_version"
        ).fetchone()


def test_a_migration_backs_up_first_and_keeps_dependent_rows(upgrade_clinsts):
    released = schema.known_revisions()[-1]
    folder = upgrade_clinsts()
    Workspace(folder).close()
    assert stored(folder / DATABASE_FILE) == ("0999", 1)
    assert stored(folder / "backups" / f"before-upgrade-from-{released}.db") == (released, 1)


def test_a_failed_migration_changes_nothing(upgrade_clinsts):
    released = schema.known_revisions()[-1]
    folder = upgrade_clinsts(then="op.execute('DELETE FROM pairs'); 1 / 0")
    with pytest.raises(ZeroDivisionError):
        Workspace(folder)
    assert stored(folder / DATABASE_FILE) == (released, 1)


def test_writers_take_turns(workspace):
    with workspace.write() as session:
        session.add(Dataset(name="counter", language="en"))

    def count(_):
        with workspace.write() as session:
            session.scalars(select(Dataset)).one().revision += 1

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, range(80)))
    with workspace.read() as session:
        assert session.scalar(select(Dataset.revision)) == 80


def test_text_is_stored_once_and_as_typed(workspace):
    texts = ["白血球 10³/μL ①", "白血球 103/μL 1", " spaced\n"]
    with workspace.write() as session:
        ids = store_sentences(session, texts * 2)
        assert store_sentences(session, texts[:1]) == {texts[0]: ids[texts[0]]}
        assert sorted(session.scalars(select(Sentence.text))) == sorted(texts)


def test_a_database_error_quotes_no_sentence(workspace):
    with pytest.raises(IntegrityError) as raised, workspace.write() as session:
        session.add_all([Sentence(hash="same", text="Private words.") for _ in range(2)])
    assert "Private" not in str(raised.value)
