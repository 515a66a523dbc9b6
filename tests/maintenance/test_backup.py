import hashlib
import json
import sqlite3
import threading
import zipfile
from contextlib import closing
from dataclasses import replace

import pytest

from clinsts_core import config
from clinsts_core.datasets.incoming import NewPair
from clinsts_core.store import health, jobs
from clinsts_core.store.tables import all_tables
from clinsts_core.store.workspace import DATABASE_FILE, Workspace
from clinsts_core.workflows.agreement import measure_agreement
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.maps import make_map
from clinsts_core.workflows.backup import back_up
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.runs.training import TrainRequest, train_run
from tests.rating.team import rate_in_turns, start_study
from tests.samples import rated_pairs


@pytest.fixture
def backup(context, tmp_path):
    add_pairs(context, "ward", rated_pairs(40))
    back_up(context, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def rewritten(backup, change):
    """A copy of the backup with its files changed, and a manifest that matches them."""
    with zipfile.ZipFile(backup) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files.pop("manifest.json"))
    change(files, manifest)
    manifest["sha256"] = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    with zipfile.ZipFile(backup.with_name("changed.zip"), "w") as archive:
        for name, data in {**files, "manifest.json": json.dumps(manifest)}.items():
            archive.writestr(name, data)
    return backup.with_name("changed.zip")


def test_a_restored_workspace_has_the_same_ratings_and_runs(context, cli, tmp_path, monkeypatch):
    add_pairs(context, "ward", rated_pairs(40))
    train_run(context, TrainRequest("lex", ["ward"]))

    def state(*where):
        output = tmp_path / "ratings.csv"
        cli("export", "--dataset", "ward", "--ratings", "--output", output, *where)
        return output.read_bytes(), cli(
            "score", "lex", "--pair", "a b", "a c", "--json", *where
        ).json

    before = state()
    expected = {"datasets": 1, "pairs": 40, "ratings": 80, "runs": 1, "accounts": 0}
    assert cli("backup", tmp_path / "b.zip", "--json").json == expected
    # With a PostgreSQL workspace, this also moves it to SQLite.
    monkeypatch.delenv(config.DATABASE_VARIABLE, raising=False)
    elsewhere = ("--workspace", tmp_path / "elsewhere")
    assert cli("restore", tmp_path / "b.zip", "--json", *elsewhere).json == expected
    assert state(*elsewhere) == before


def test_every_row_moves_from_sqlite_to_the_configured_database_and_back(
    context, cli, tmp_path, monkeypatch
):
    def rows(workspace):
        with workspace.read() as session:
            return {
                table.name: sorted(map(tuple, session.execute(table.select())), key=repr)
                for table in all_tables().sorted_tables
                # Each move adds to it.
                if table.name != "audit_log"
            }

    with closing(Workspace(tmp_path / "first")) as first:
        on_sqlite = replace(context, workspace=first)
        add_pairs(on_sqlite, "ward", [*rated_pairs(40), NewPair("血圧 10³", "発熱なし 🙂")])
        train_run(on_sqlite, TrainRequest("lex", ["ward"]))
        make_map(on_sqlite, "lex", MapSettings(embedding="lexical", projection="pca"))
        back_up(on_sqlite, tmp_path / "there.zip")
        expected = rows(first)
    assert sum(map(bool, expected.values())) >= 10

    assert cli("restore", tmp_path / "there.zip").status == 0
    assert rows(context.workspace) == expected
    assert cli("score", "lex", "--pair", "a b", "a c").status == 0
    assert cli("backup", tmp_path / "back.zip").status == 0
    assert add_pairs(context, "new ids still work", rated_pairs(45)).added == 45

    monkeypatch.delenv(config.DATABASE_VARIABLE, raising=False)
    assert cli("restore", tmp_path / "back.zip", "--workspace", tmp_path / "last").status == 0
    with closing(Workspace(tmp_path / "last")) as last:
        assert rows(last) == expected


def test_a_workspace_in_use_is_replaced_only_when_told_and_is_kept_first(context, cli, backup):
    add_pairs(context, "later", rated_pairs(3))
    refused = cli("restore", backup)
    assert (refused.status, "--overwrite" in refused.err) == (2, True)
    assert len(cli("datasets", "--json").json) == 2
    assert cli("restore", backup, "--overwrite").status == 0
    assert [dataset["name"] for dataset in cli("datasets", "--json").json] == ["ward"]
    assert add_pairs(context, "new ids still work", rated_pairs(2)).added == 2
    [kept] = context.workspace.backups_folder.iterdir()
    assert cli("restore", kept, "--overwrite", "--json").json["pairs"] == 43


def test_nothing_is_restored_under_a_running_app(context, cli, tmp_path):
    with context.workspace.write() as session:
        jobs.mark_worker_alive(session, "worker")
    back_up(context, tmp_path / "b.zip")
    refused = cli("restore", tmp_path / "b.zip", "--overwrite")
    assert (refused.status, "Stop it first" in refused.err) == (2, True)
    with context.workspace.write() as session:
        jobs.forget_worker(session, "worker")
    # The worker that the backup recorded does not count as running.
    assert [cli("restore", tmp_path / "b.zip", "--overwrite").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("place", [DATABASE_FILE, f"{DATABASE_FILE}-wal", "scratch/b.zip"])
def test_a_backup_never_lands_on_the_workspaces_own_files(context, cli, backup, place):
    assert cli("backup", context.workspace.folder / place, "--overwrite").status == 2
    assert cli("datasets", "--json").json[0]["pairs"] == 40


def test_a_damaged_database_is_set_aside_and_restored(cli, backup, tmp_path, monkeypatch):
    monkeypatch.delenv(config.DATABASE_VARIABLE, raising=False)
    damaged = ("--workspace", tmp_path / "damaged")
    damaged[1].mkdir()
    (damaged[1] / DATABASE_FILE).write_bytes(b"not a database" * 100)
    assert "clinsts restore" in cli("datasets", *damaged).err
    assert cli("restore", backup, *damaged).status == 2
    assert cli("restore", backup, "--overwrite", "--json", *damaged).json["pairs"] == 40
    assert len(list(damaged[1].glob(f"backups/damaged-*/{DATABASE_FILE}"))) == 1


def test_a_backup_never_replaces_a_file_unasked(cli, backup):
    assert cli("backup", backup).status == 2
    assert cli("backup", backup, "--overwrite").status == 0


def test_backups_are_consistent_while_others_write(context, tmp_path):
    stop = threading.Event()

    def write():
        for number in range(200):
            if not stop.is_set():
                add_pairs(context, f"batch {number}", rated_pairs(5))

    writer = threading.Thread(target=write)
    writer.start()
    backups = [back_up(context, tmp_path / f"{number}.zip") for number in range(6)]
    stop.set()
    writer.join()
    assert backups[-1]["datasets"] > 0
    assert all(b["ratings"] == 2 * b["pairs"] == 10 * b["datasets"] for b in backups)


def newer_schema(files, _manifest):
    with closing(sqlite3.connect(":memory:")) as newer:
        newer.executescript("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
        files[DATABASE_FILE] = newer.serialize()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda files, _: files.update({"runs/../../escaped": b""}), "outside the workspace"),
        (lambda files, _: files.update({"runs/a/..\\..\\escaped": b""}), "outside the workspace"),
        (lambda files, _: files.update({DATABASE_FILE: b"garbage" * 200}), "damaged"),
        (lambda files, _: files.pop(DATABASE_FILE), "incomplete"),
        (lambda _, manifest: manifest.update(format=2), "newer release"),
        (newer_schema, "newer release"),
    ],
)
def test_a_bad_archive_changes_nothing(context, cli, backup, tmp_path, change, message):
    outcome = cli("restore", rewritten(backup, change), "--overwrite")
    assert (outcome.status, message in outcome.err) == (2, True)
    assert not list(tmp_path.rglob("escaped"))
    with context.workspace.read() as session:
        assert health.contents(session)["ratings"] == 80


@pytest.mark.parametrize(
    "harm", [lambda data: data[:-200], lambda data: data[:900] + bytes(20) + data[920:]]
)
def test_a_cut_or_altered_file_is_refused(cli, backup, tmp_path, harm, monkeypatch):
    monkeypatch.delenv(config.DATABASE_VARIABLE, raising=False)
    backup.write_bytes(harm(backup.read_bytes()))
    outcome = cli("restore", backup, "--workspace", tmp_path / "new")
    assert (outcome.status, "not a whole ClinSTS backup" in outcome.err) == (2, True)
    with closing(Workspace(tmp_path / "new")) as untouched, untouched.read() as session:
        assert not any(health.contents(session).values())


def test_figures_from_before_a_restore_are_not_shown_after_it(context, cli, tmp_path):
    players = start_study(context, pairs=6, overlap_share=1)
    back_up(context, tmp_path / "unrated.zip")
    rate_in_turns(players)
    assert measure_agreement(context, "notes").team.pooled.n == 6
    assert cli("restore", tmp_path / "unrated.zip", "--overwrite").status == 0
    assert measure_agreement(context, "notes").team.pooled.n == 0
