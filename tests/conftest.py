import json
import os
import shutil
import sys
import uuid
from dataclasses import dataclass

import pytest
from hypothesis import settings
from sqlalchemy import create_engine, make_url

from clinsts_core import config
from clinsts_core.cli.main import DEBUG_VARIABLE, main
from clinsts_core.jobs.runner import Claim, run_job
from clinsts_core.store import jobs
from clinsts_core.store.workspace import DATABASE_FILE, Workspace
from clinsts_core.workflows.context import Actor, Context, Role

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# With the address of a PostgreSQL server here, each test's workspace gets a new database on it.
TEST_SERVER = os.environ.get("CLINSTS_TEST_POSTGRESQL")


@pytest.fixture(autouse=True, scope="session")
def never_the_users_workspace(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(config.WORKSPACE_VARIABLE, str(tmp_path_factory.mktemp("default")))
        for name in (config.DATABASE_VARIABLE, config.DASK_VARIABLE, *config.DASK_TLS_VARIABLES):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def main_module_restored(monkeypatch):
    # Streamlit's AppTest leaves its page as __main__, which a spawned process would then run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("template"))
    workspace.close()
    return workspace.folder / DATABASE_FILE


@pytest.fixture
def database_url():
    if not TEST_SERVER:
        yield None
        return
    url = make_url(TEST_SERVER).set(drivername="postgresql+psycopg")
    name = f"test_{uuid.uuid4().hex}"
    server = create_engine(url, isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    server.dispose()


@pytest.fixture
def workspace(tmp_path, empty_database, database_url, monkeypatch):
    """Empty, and the one that commands and subprocesses use."""
    folder = tmp_path / "workspace"
    folder.mkdir()
    monkeypatch.setenv(config.WORKSPACE_VARIABLE, str(folder))
    if database_url:
        monkeypatch.setenv(config.DATABASE_VARIABLE, database_url)
    else:
        shutil.copy(empty_database, folder)
    opened = Workspace(folder, database_url)
    yield opened
    opened.close()


@pytest.fixture
def context(workspace):
    return Context(workspace, Actor("lead", Role.ADMIN))


@pytest.fixture
def run_jobs(workspace):
    """Runs every queued job in this process."""

    def run():
        while True:
            with workspace.write() as session:
                job = jobs.claim_next(session)
            if job is None:
                return
            run_job(Claim(workspace, job.id, job.attempts))

    return run


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(workspace, capsys, monkeypatch):
    """Runs `clinsts` in this process: cli("datasets", "--json").json"""
    monkeypatch.setenv(DEBUG_VARIABLE, "1")

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return Outcome(ending.value.code, *capsys.readouterr())

    return run
