"""Two worker processes under mutual TLS, which can read none of the server's files."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
import threadpoolctl
import torch

from clinsts_core.cluster import connection, dispatch, remote, seat
from clinsts_core.cluster.configured import Cluster
from clinsts_core.errors import CancelledError, ClinSTSError, InputError
from clinsts_core.models.tiny import build_tiny_encoder
from clinsts_core.progress import SILENT, Progress
from clinsts_core.spread import Task
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.runs import scoring
from clinsts_core.workflows.runs.matrix import MatrixRequest, run_matrix
from clinsts_core.workflows.runs.training import train_run
from clinsts_core.workflows.runs.weights import model_folder_of
from tests.cluster import tasks
from tests.cluster.harness import ROOT, LocalCluster, make_certificates, wait_for
from tests.runs.material import graded_pairs, request, stray_files, write_csv

PAIRS = graded_pairs(60)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with LocalCluster(tmp_path_factory.mktemp("cluster"), tls=True) as started:
        yield started


@pytest.fixture
def cluster(running):
    running.have_workers(2)
    yield running
    for worker in running.workers:
        for name in ("hold", "held"):
            (worker.folder / name).unlink(missing_ok=True)
        wait_for(lambda worker=worker: worker.process.poll() is not None or not worker.copies)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    texts = [text for pair in PAIRS for text in pair.texts]
    return str(build_tiny_encoder(tmp_path_factory.mktemp("encoder"), texts))


@pytest.fixture
def train(context, encoder):
    """Gives the bytes of the run's weights and held-out predictions."""
    add_pairs(context, "notes", PAIRS)

    def train(name, progress=SILENT, kind="cross-encoder", **options):
        settings = {"encoder": encoder, "epochs": 2, "learning_rate": 1e-3, "folds": 3, **options}
        train_run(context, request(name, kind=kind, **settings), progress)
        folder = model_folder_of(context.workspace, name)
        return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*.safetensors")}

    return train


@pytest.fixture
def sent(monkeypatch):
    """The calls to workers, as (function, worker, arguments)."""
    calls = []

    def ask(self, function, *arguments, original=seat.Seat._ask):
        calls.append((function, self.address, arguments))
        return original(self, function, *arguments)

    monkeypatch.setattr(seat.Seat, "_ask", ask)
    monkeypatch.setattr(seat, "PIECE_BYTES", 50_000)
    return calls


def tasks_in(sent):
    return [(worker, given[0]) for function, worker, given in sent if function is remote.perform]


def assert_each_piece_went_once(sent):
    pieces = Counter((at, *given[:3]) for function, at, given in sent if function is remote.receive)
    assert set(pieces.values()) == {1}
    assert any(offset for *_, offset in pieces)


def assert_no_text_on(cluster):
    sentences = [text.encode() for pair in PAIRS for text in pair.texts]
    for folder, _, names in os.walk(cluster.folder):
        for file in (Path(folder, name) for name in names):
            # A worker may be tidying up.
            with suppress(FileNotFoundError):
                content = file.read_bytes()
                assert not any(sentence in content for sentence in sentences), file


def test_folds_give_the_same_bytes_and_report_their_losses(cluster, train, sent, monkeypatch):
    options = {"kind": "voting", "layers": 1, "keep_fold_weights": False, "dropout": 0.1}
    here = train("here", **options)
    cluster.configure(monkeypatch)
    reports = []
    assert train("there", Progress(lambda *report: reports.append(report)), **options) == here

    assert sorted(number for _, number in tasks_in(sent)) == [0, 1, 2]
    assert len({worker for worker, _ in tasks_in(sent)}) == 2
    assert_each_piece_went_once(sent)
    assert any(loss and message.startswith("Fold") for _, message, loss in reports)


def test_the_matrix_gives_the_same_figures(cluster, context, encoder, sent, monkeypatch):
    add_pairs(context, "a", PAIRS)
    add_pairs(context, "b", graded_pairs(45, 60))
    options = {"epochs": 1, "folds": 2, "graph": True}
    matrix = MatrixRequest([["b"], ["a"], ["a", "b"]], ["a", "b"], "best", [encoder], None, options)
    here = run_matrix(context, matrix).result
    cluster.configure(monkeypatch)
    assert run_matrix(context, matrix).result == here
    assert len(tasks_in(sent)) == 3
    assert_each_piece_went_once(sent)
    assert stray_files(context.workspace) == []


def test_cancel_stops_the_workers_and_keeps_finished_folds(
    cluster, context, train, sent, monkeypatch
):
    here = train("here")
    cluster.configure(monkeypatch)
    slow = cluster.workers[0]
    (slow.folder / "hold").touch()

    def cancel_after_two_folds(*_):
        if len(list(context.workspace.scratch_folder.rglob("*-fold-?.safetensors"))) == 2:
            raise CancelledError

    with pytest.raises(CancelledError):
        train("there", Progress(cancel_after_two_folds))
    # The copies go only once the task has ended.
    wait_for(lambda: not slow.copies)
    (slow.folder / "hold").unlink()
    sent.clear()
    assert train("there") == here
    assert len(tasks_in(sent)) == 1


def test_workers_use_the_servers_threads(cluster):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with threadpoolctl.threadpool_limits(2, "blas"):
            results = list(cluster.spread.run([Task(tasks.count_threads)], SILENT))
    finally:
        torch.set_num_threads(before)
    assert results == [(0, (3, {2}))]


def test_a_slow_worker_holds_the_stream_back(cluster):
    (hold := cluster.workers[0].folder / "hold").touch()
    drawn, done = [], []
    window = 2 * dispatch.TASKS_AHEAD_FOR_A_WORKER
    stream = (drawn.append(number) or Task(tasks.half_way) for number in range(3 * window))
    for number, _ in cluster.spread.run(stream, SILENT):
        done.append(number)
        oldest = min(set(range(3 * window + 1)) - set(done))
        if hold.exists():
            assert len(drawn) <= oldest + window
            if len(done) == window - 1:
                hold.unlink()
    assert sorted(done) == list(range(3 * window))


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InputError("Training diverged.", "Lower the rate."), "^Training diverged. Lower"),
        (MemoryError(), "worker tls://.*: The machine ran out of memory"),
        (KeyError(PAIRS[0].texts[0]), r"worker tls://.* unexpectedly \(KeyError\)"),
    ],
)
def test_a_failure_names_its_cause_and_no_sentence(cluster, error, shown):
    with pytest.raises(ClinSTSError, match=shown) as failure:
        list(cluster.spread.run([Task(partial(tasks.fail, error))], SILENT))
    assert isinstance(failure.value, InputError) == isinstance(error, InputError)
    assert PAIRS[0].texts[0] not in str(failure.value)
    assert_no_text_on(cluster)


def test_the_workers_tidy_up_after_a_killed_server(cluster, tmp_path, monkeypatch):
    script = """
import pathlib, sys
from clinsts_core.cluster import configured, connection
from clinsts_core.progress import SILENT
from clinsts_core.spread import Task
from tests.cluster import harness, tasks
connection.SECONDS_TO_CONNECT = connection.SECONDS_TO_ANSWER = harness.PATIENCE
task = Task(tasks.for_ever, [pathlib.Path(sys.argv[1])])
list(configured.configured_cluster().run([task], SILENT))
"""
    cluster.configure(monkeypatch)
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "weights").write_text("0")
    for worker in cluster.workers:
        (worker.folder / "hold").touch()
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "model"], cwd=ROOT) as server:
        try:
            wait_for(lambda: any((worker.folder / "held").exists() for worker in cluster.workers))
            assert any(worker.copies for worker in cluster.workers)
        finally:
            server.kill()
    wait_for(lambda: not any(worker.copies for worker in cluster.workers))


def test_each_side_refuses_a_strangers_certificate(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "SECONDS_TO_CONNECT", 1)
    authority, *ours = cluster.files
    other_authority, *theirs = make_certificates(tmp_path / "other")
    for files in ((authority, *theirs), (other_authority, *ours)):
        with pytest.raises(ClinSTSError, match=r"can't be reached.*one authority signed"):
            Cluster(cluster.address, files).check()


def killing(worker):
    """Progress that kills the worker in the middle of its first task."""
    (worker.folder / "hold").touch()

    def listener(*_):
        if (worker.folder / "held").exists() and worker.process.poll() is None:
            assert worker.copies
            worker.kill()

    return Progress(listener)


def test_a_file_is_scored_the_same_also_when_a_worker_is_killed(
    cluster, context, train, sent, tmp_path, monkeypatch
):
    train("run", kind="best", folds=2)
    monkeypatch.setattr(scoring, "ROWS_AT_A_TIME", 7)
    rows = [("sentence1", "sentence2"), *[("", "a whole chunk of bad rows")] * 8]
    source = write_csv(tmp_path / "in.csv", rows + [pair.texts for pair in PAIRS])

    def score(exact, progress=SILENT):
        output = tmp_path / "out.csv"
        result = scoring.score_file(
            context, "run", source, output, exact, progress, skip_bad_rows=True
        )
        assert result.exact == exact
        return output.read_bytes()

    exact, fast = score(True), score(False)
    cluster.configure(monkeypatch)
    assert score(False) == fast != exact
    assert len(tasks_in(sent)) == 10
    assert_each_piece_went_once(sent)

    sent.clear()
    assert score(True, killing(cluster.workers[0])) == exact
    assert len(tasks_in(sent)) == 11
    assert_no_text_on(cluster)


def test_a_killed_workers_fold_is_trained_again_to_the_same_bytes(
    cluster, train, sent, monkeypatch
):
    here = train("here")
    cluster.configure(monkeypatch)
    assert train("there", killing(cluster.workers[0])) == here
    assert len(tasks_in(sent)) == 4
    assert_no_text_on(cluster)
