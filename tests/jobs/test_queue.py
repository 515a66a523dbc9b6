import subprocess
import sys
from datetime import timedelta

import pytest

from clinsts_core.errors import InputError
from clinsts_core.jobs import runner
from clinsts_core.store import jobs as queue
from clinsts_core.workflows import jobs


@pytest.fixture
def queued(context, monkeypatch):
    monkeypatch.setattr(runner, "SECONDS_BETWEEN_WRITES", 0)

    def queue_function(function):
        monkeypatch.setitem(jobs.JOB_KINDS, "example", function)
        return jobs.queue_job(context, "example", "An example", {"steps": 4})

    return queue_function


def claim(workspace, silent_for=timedelta()):
    with workspace.write() as session:
        job = queue.claim_next(session)
        job.heartbeat_at -= silent_for
    return runner.Claim(workspace, job.id, job.attempts)


def test_a_job_shows_its_progress_and_losses_and_keeps_its_result(context, queued, run_jobs):
    seen = []

    def work(context, parameters, progress):
        for step in range(1, parameters["steps"]):
            progress.report(step / 4, "Working", loss=6 / step)
            seen.append(jobs.get_job(context, job_id))
        return {"for": context.actor.name}

    job_id = queued(work)
    run_jobs()
    assert [job.fraction for job in seen] == [0.25, 0.5, 0.75]
    assert seen[-1].seconds_left > 0
    assert [line.loss for line in jobs.job_log(context, job_id)] == [6, 3, 2]
    job = jobs.get_job(context, job_id)
    assert (job.status, job.fraction, job.result) == ("done", 1, {"for": "lead"})


def test_cancel_stops_a_running_job_at_its_next_report(context, queued, run_jobs):
    def work(context, parameters, progress):
        jobs.cancel_job(context, job_id)
        progress.report(0.5)
        return {"reached": True}

    job_id = queued(work)
    run_jobs()
    job = jobs.get_job(context, job_id)
    assert (job.status, job.result) == ("cancelled", {})


def test_a_job_cancelled_in_the_queue_never_runs_but_can_be_retried(context, queued, run_jobs):
    ran = []
    job_id = queued(lambda *_: ran.append(True) or {})
    jobs.cancel_job(context, job_id)
    run_jobs()
    assert ran == []
    again = jobs.retry_job(context, job_id)
    assert jobs.retry_job(context, job_id) == again
    run_jobs()
    assert (ran, jobs.get_job(context, again).status) == ([True], "done")


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InputError("Too few pairs.", "Rate more."), "Too few pairs. Rate more."),
        (OSError(28, "No space left on device"), "The disk is full."),
        (KeyError("Private " + "words."), "failed unexpectedly (KeyError)"),
    ],
)
def test_a_failure_names_its_cause_and_no_sentence(context, queued, run_jobs, caplog, error, shown):
    def work(*_):
        raise error

    job_id = queued(work)
    run_jobs()
    job = jobs.get_job(context, job_id)
    assert job.status == "failed"
    assert shown in job.error
    assert "Private" not in job.error + caplog.text


def test_a_dead_workers_job_is_queued_again_and_its_old_attempt_is_void(context, queued):
    job_id = queued(lambda *_: {})
    dead = claim(context.workspace, silent_for=2 * queue.SILENCE)
    assert jobs.get_job(context, job_id).status == "queued"
    claim(context.workspace)
    dead.finish("failed", error="Too late.")
    assert jobs.get_job(context, job_id).status == "running"


def test_a_job_that_only_slept_carries_on(context, queued):
    job_id = queued(lambda _, __, progress: progress.report(0.5) or {"reached": True})
    asleep = claim(context.workspace, silent_for=2 * queue.SILENCE)
    assert jobs.get_job(context, job_id).status == "queued"
    runner.run_job(asleep)
    job = jobs.get_job(context, job_id)
    assert (job.status, job.result) == ("done", {"reached": True})


def test_a_job_that_keeps_losing_its_worker_fails(context, queued):
    job_id = queued(lambda *_: {})
    statuses = []
    for _ in range(3):
        claim(context.workspace, silent_for=2 * queue.SILENCE)
        statuses.append(jobs.get_job(context, job_id).status)
    assert statuses == ["queued", "queued", "failed"]


CLAIM_UNTIL_EMPTY = """
import sys
from clinsts_core.store import jobs
from clinsts_core.workflows.context import open_context
workspace = open_context().workspace
print(flush=True)
sys.stdin.read()
while True:
    with workspace.write() as session:
        job = jobs.claim_next(session)
    if job is None:
        break
    print(job.id)
"""


def test_four_processes_never_claim_one_job_twice(context, queued):
    ids = [queued(lambda *_: {}) for _ in range(100)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-c", CLAIM_UNTIL_EMPTY]
    processes = [subprocess.Popen(command, text=True, **pipes) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    claimed = []
    for process in processes:
        with process:
            claimed += map(int, process.stdout.read().split())
            assert (process.stderr.read(), process.wait()) == ("", 0)
    assert sorted(claimed) == ids


def test_the_worker_runs_jobs_in_another_process_and_then_signs_off(context, cli):
    job_id = jobs.queue_job(context, "from-a-later-release", "Unknown", {})
    assert cli("worker", "--until-idle").status == 0
    assert "does not know jobs of the kind" in jobs.get_job(context, job_id).error
    assert not jobs.worker_is_running(context)
