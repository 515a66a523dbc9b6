import os
import subprocess
import sys

import pytest
from sqlalchemy import create_engine, make_url

from clinsts_core import config
from clinsts_core.datasets.tables import write_table
from clinsts_core.errors import ClinSTSError
from clinsts_core.store import health
from clinsts_core.store.failures import explain
from clinsts_core.workflows.context import open_context
from clinsts_core.workflows.datasets.adding import add_pairs
from tests.rating.team import start_study, stored_ratings
from tests.samples import rated_pairs

resource = pytest.importorskip("resource", reason="These faults are staged with Unix calls.")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A SQLite workspace with 40 pairs, and beside it a file of 3,000 more."""
    monkeypatch.delenv(config.DATABASE_VARIABLE, raising=False)
    context = open_context(tmp_path / "sqlite")
    add_pairs(context, "ward", rated_pairs(40))
    context.workspace.close()
    write_table(
        tmp_path / "more.csv", ["sentence1", "sentence2"], (p.texts for p in rated_pairs(3000))
    )
    yield context.workspace.folder
    with context.workspace.read() as session:
        assert health.contents(session)["pairs"] == 40
    assert health.is_sound(context.workspace.database)
    context.workspace.close()


def clinsts(folder, *arguments, prefix=(), **options):
    command = [
        *prefix,
        sys.executable,
        "-B",
        "-m",
        "clinsts_core",
        *arguments,
        "--workspace",
        folder,
    ]
    outcome = subprocess.run(command, capture_output=True, text=True, cwd=folder.parent, **options)
    assert outcome.returncode in (1, 2)
    assert "unexpectedly" not in outcome.stderr
    return outcome.stderr


@pytest.mark.parametrize(
    "arguments", [("import", "more.csv", "--dataset", "more"), ("backup", "backup.zip")]
)
def test_a_disk_that_takes_no_more_leaves_nothing_half_written(folder, arguments):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    assert "free space" in clinsts(folder, *arguments, preexec_fn=limit_files)
    assert sorted(path.name for path in folder.parent.iterdir()) == ["more.csv", "sqlite"]


def test_a_read_only_workspace_is_named(folder):
    for path in (*folder.iterdir(), folder):
        path.chmod(0o500)
    # Root would write anyway.
    prefix = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    message = clinsts(folder, "import", "more.csv", "--dataset", "more", prefix=prefix)
    for path in (folder, *folder.iterdir()):
        path.chmod(0o700)
    assert "can't be written to" in message


def test_rating_goes_on_when_the_database_comes_back(context, database_url):
    if not database_url:
        pytest.skip("Needs PostgreSQL: run it under .ci/with-postgresql.")
    player, _ = start_study(context, 10)
    saved = player.rate(2)
    url = make_url(database_url)
    server = create_engine(url.set(database="postgres"), isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS false")
        connection.exec_driver_sql(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            f"WHERE datname = '{url.database}'"
        )
        with pytest.raises(ClinSTSError, match="can't be reached"):
            player.rate(1)
        connection.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS true")
    server.dispose()
    saved += player.rate(2)
    assert [int(row.key) for row in stored_ratings(context.workspace)] == saved


@pytest.mark.parametrize(
    ("kind", "message", "remedy"),
    [
        ("InsufficientPrivilege", "permission denied for schema public", "OWNER"),
        ("OperationalError", 'root certificate file "root.crt" does not exist', "sslrootcert"),
        ("OperationalError", "SSL error: certificate verify failed", "sslrootcert"),
        ("OperationalError", "Connection refused", "Check that it is running"),
    ],
)
def test_a_first_connection_to_postgresql_says_what_to_mend(kind, message, remedy):
    errors = pytest.importorskip("psycopg.errors")
    assert remedy in explain(getattr(errors, kind)(message)).remedy
