"""The worker: takes jobs from the queue one at a time, each in a process of its own.

A process a job gives the memory back afterwards, and lets the worker outlive a crash.
"""

from __future__ import annotations

import logging
import math
import multiprocessing
import os
import signal
import threading
import time
import uuid
from multiprocessing.process import BaseProcess
from pathlib import Path

from clinsts_core.errors import ClinSTSError
from clinsts_core.jobs.runner import Claim, run_job
from clinsts_core.logs import hide_exception_text
from clinsts_core.store import jobs
from clinsts_core.store.tables.base import now
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.jobs import release_abandoned_jobs

SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_BETWEEN_BEATS = 5.0
# A cancelled job has this long to notice and tidy up before its process is ended.
SECONDS_OF_GRACE = 10.0
# Raters' key presses come before training.
NICENESS = 10

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._workspace = context.workspace
        self._name = uuid.uuid4().hex
        self._beat_at = -math.inf
        self._stopping = False

    def stop(self) -> None:
        """Safe in a signal handler. A running job goes back in the queue."""
        self._stopping = True

    def run(self, until_idle: bool = False) -> None:
        while not self._stopping:
            try:
                if self._run_next():
                    continue
                if until_idle:
                    break
            except ClinSTSError as error:
                if until_idle:
                    raise
                log.warning("%s", error)
                time.sleep(SECONDS_BETWEEN_BEATS)
            time.sleep(SECONDS_BETWEEN_LOOKS)
        with self._workspace.write() as session:
            jobs.forget_worker(session, self._name)

    def _run_next(self) -> bool:
        self._beat(None)
        release_abandoned_jobs(self._context)
        with self._workspace.read() as session:
            if jobs.next_queued(session) is None:
                return False
        with self._workspace.write() as session:
            job = jobs.claim_next(session)
        if job is not None:
            self._supervise(Claim(self._workspace, job.id, job.attempts))
        return True

    def _supervise(self, claim: Claim) -> None:
        process = multiprocessing.get_context("spawn").Process(
            target=_job_process,
            args=(
                self._workspace.folder,
                self._workspace.database_url,
                claim.job_id,
                claim.attempt,
            ),
        )
        process.start()
        try:
            self._wait_for(process, claim)
        finally:
            process.kill()
            process.join()
        with claim.held() as (_, job):
            if job is None:
                return
            if job.cancel_requested or self._stopping:
                jobs.release(job, worker_died=False)
            else:
                jobs.finish(
                    job,
                    "failed",
                    error=f"The job's process was ended (status {process.exitcode}), most likely "
                    "for lack of memory or disk space. Free some, or choose a smaller encoder "
                    "or batch, and start it again.",
                )

    def _wait_for(self, process: BaseProcess, claim: Claim) -> None:
        deadline = math.inf
        while process.is_alive() and not self._stopping and time.monotonic() < deadline:
            process.join(SECONDS_BETWEEN_LOOKS)
            if self._beat(claim):
                deadline = min(deadline, time.monotonic() + SECONDS_OF_GRACE)

    def _beat(self, claim: Claim | None) -> bool:
        """Shows that the worker and its job are alive. True if the job should stop."""
        if time.monotonic() - self._beat_at < SECONDS_BETWEEN_BEATS:
            return False
        self._beat_at = time.monotonic()
        with self._workspace.write() as session:
            jobs.mark_worker_alive(session, self._name)
        if claim is None:
            return False
        with claim.held() as (_, job):
            if job is not None:
                job.heartbeat_at = now()
            return job is None or job.cancel_requested


def _job_process(folder: Path, database_url: str | None, job_id: int, attempt: int) -> None:
    # Ctrl+C reaches the whole process group; the worker decides what becomes of the job.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    hide_exception_text()
    threading.Thread(target=_exit_with_worker, daemon=True).start()
    run_job(Claim(Workspace(folder, database_url), job_id, attempt))


def _exit_with_worker() -> None:
    if worker := multiprocessing.parent_process():
        worker.join()
        os._exit(1)
