"""What is wrong with a cluster is said before any work is done, with its remedy."""

import json
import socket
import subprocess
import sys

import pytest

from clinsts_core import config, processor
from clinsts_core.cluster import connection, dispatch, machine
from clinsts_core.cluster.address import checked_scheduler
from clinsts_core.errors import ClinSTSError
from clinsts_core.progress import Progress
from clinsts_core.spread import Task
from clinsts_core.workflows.datasets.adding import add_pairs
from tests.cluster import tasks
from tests.cluster.harness import ROOT, LocalCluster, make_certificates, wait_for
from tests.samples import rated_pairs

NO_FILES = (None, None, None)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates") / "tls")


@pytest.fixture
def closed_port(monkeypatch):
    """The configured address is a socket of the test's own, which does not listen."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        monkeypatch.setenv(config.DASK_VARIABLE, f"tcp://127.0.0.1:{bound.getsockname()[1]}")
        yield


def cluster_checks(cli):
    checks = json.loads(cli("doctor", "--json").out)["checks"]
    own = [check for check in checks if check["name"] == "cluster"]
    return [(check["status"], f"{check['finding']} {check['remedy']}") for check in own]


# The next three only parse addresses, and open no socket.
@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("tcp://dask.example:8786", "unencrypted"),
        ("192.0.2.1:8786", "unencrypted"),
        ("tcp://127.0.0.1.example:8786", "unencrypted"),
        ("tcp://[2001:db8::1]:8786", "unencrypted"),
        ("tls://dask.example:8786", "Set CLINSTS_DASK_CA_FILE, CLINSTS_DASK_CERT_FILE"),
        ("tcp://127.0.0.1:1@dask.example:8786", "not the address"),
        ("ws://127.0.0.1:8786", "not the address"),
        ("127.0.0.1:99999", "not the address"),
        ("localhost", "not the address"),
    ],
)
def test_only_loopback_may_go_without_tls(address, message):
    with pytest.raises(ClinSTSError, match=message):
        checked_scheduler(address, NO_FILES)


def test_tls_needs_all_its_files(files, tmp_path):
    authority, certificate, key = files
    assert checked_scheduler("dask.example:8786", files).address == "tls://dask.example:8786"
    for address, given, message in [
        ("tls://dask.example:8786", (authority, None, key), "Set CLINSTS_DASK_CERT_FILE."),
        ("tls://dask.example:8786", (str(tmp_path / "absent"), certificate, key), "No such file"),
        ("tls://dask.example:8786", (authority, authority, key), "certificate's own"),
        ("tcp://dask.example:8786", files, "unencrypted"),
        ("tcp://localhost:8786", files, "would not use them"),
    ]:
        with pytest.raises(ClinSTSError, match=message):
            checked_scheduler(address, given)


def test_workers_are_held_to_the_same_rule(files):
    plain, secure = checked_scheduler("[::1]:8786", NO_FILES), checked_scheduler("[::1]:1", files)
    workers = ["tcp://127.0.0.1:9", "tcp://192.0.2.1:9", "tls://192.0.2.1:9", "ucx://192.0.2.1:9"]
    assert [plain.may_reach(worker) for worker in workers] == [True, False, False, False]
    assert [secure.may_reach(worker) for worker in workers] == [False, False, True, False]


def test_an_unreachable_scheduler_stops_only_work_that_needs_it(
    cli, context, closed_port, monkeypatch
):
    monkeypatch.setattr(connection, "SECONDS_TO_CONNECT", 0.3)
    add_pairs(context, "notes", rated_pairs(50))
    train = ("train", "--dataset", "notes", "--folds", 2, "--name")
    outcome = cli(*train, "ce", "--model", "cross-encoder", "--encoder", "/never/opened")
    assert (outcome.status, "can't be reached" in outcome.err) == (1, True)
    assert cli(*train, "lex", "--model", "lexical").status == 0


def test_a_missing_extra_is_named(cli, closed_port, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    [(status, text)] = cluster_checks(cli)
    assert (status, 'pip install ".[dask]"' in text) == ("problem", True)


def test_a_settings_file_can_not_name_a_cluster(cli, context, tmp_path):
    add_pairs(context, "notes", rated_pairs(50))
    (file := tmp_path / "run.toml").write_text('dask_scheduler = "anything"')
    outcome = cli("train", "--dataset", "notes", "--name", "run", "--config", file)
    assert (outcome.status, "no setting 'dask_scheduler'" in outcome.err) == (2, True)


def test_a_small_study_never_imports_dask(workspace):
    script = """
import sys
from clinsts_core.workflows import context, doctor
context.import_all_workflows()
assert "cluster" not in {check.name for check in doctor.examine(None)}
assert not {"dask", "distributed", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_processors_with_and_without_bf16_are_of_two_kinds(tmp_path, monkeypatch):
    monkeypatch.setattr(processor, "_CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(machine, "narrow_arithmetic", processor.narrow_arithmetic.__wrapped__)

    def kind(flags):
        (tmp_path / "cpuinfo").write_text(f"flags\t: {flags}\n")
        return machine.describe.__wrapped__()["processor"]

    assert kind("avx512_vnni") == kind("avx512_vnni smep") != kind("avx512_vnni avx512_bf16")


def test_a_plain_cluster_on_loopback_from_empty_to_lost(cli, tmp_path, monkeypatch):
    def says(words):
        def found():
            try:
                cluster.spread.check()
            except ClinSTSError as error:
                return words in str(error)

        wait_for(found)
        [(status, text)] = cluster_checks(cli)
        assert (status, words in text) == ("problem", True)

    (tmp_path / "cluster").mkdir()
    with LocalCluster(tmp_path / "cluster", tls=False) as cluster:
        cluster.configure(monkeypatch)
        says("has no workers. Start some")

        (release := cluster.folder / "old" / "clinsts-0.0.9.dist-info").mkdir(parents=True)
        (release / "METADATA").write_text("Name: clinsts\nVersion: 0.0.9\n")
        old = cluster.start_worker(PYTHONPATH=str(release.parent))
        says("has clinsts 0.0.9 where this server has")
        old.kill()

        cluster.have_workers(1)
        assert [status for status, _ in cluster_checks(cli)] == ["ok"]
        with monkeypatch.context() as patch:
            patch.setitem(machine.describe(), "processor", "another kind")
            assert [status for status, _ in cluster_checks(cli)] == ["ok", "warning"]

        monkeypatch.setattr(dispatch, "SECONDS_WITHOUT_WORKERS", 0)
        for member, words in [
            (lambda: cluster.workers[0], "no worker left"),
            (lambda: cluster.scheduler, "scheduler .* was lost"),
        ]:
            cluster.have_workers(1)
            killing = Progress(lambda *_, member=member: member().kill())
            with pytest.raises(ClinSTSError, match=words):
                list(cluster.spread.run([Task(tasks.for_ever)], killing))
