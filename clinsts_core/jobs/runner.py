"""Runs one claimed job and records how it ended."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from clinsts_core.errors import CancelledError, ClinSTSError, as_known, describe_without_text
from clinsts_core.progress import Progress
from clinsts_core.store import jobs
from clinsts_core.store.database import Session
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.operations import Job, JobStep
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import Actor, Context, Role, import_all_workflows
from clinsts_core.workflows.jobs import JOB_KINDS

SECONDS_BETWEEN_WRITES = 1.0

log = logging.getLogger(__name__)


class Claim:
    """One attempt at a job. Once the job has been handed to another worker, it changes nothing."""

    def __init__(self, workspace: Workspace, job_id: int, attempt: int) -> None:
        self.workspace = workspace
        self.job_id = job_id
        self.attempt = attempt

    @contextmanager
    def held(self) -> Iterator[tuple[Session, Job | None]]:
        with self.workspace.write() as session:
            job = jobs.get_job(session, self.job_id)
            if (job.status, job.attempts) == ("queued", self.attempt):
                # Taken for dead, as after a laptop's sleep, and nobody else has started it yet.
                job.status, job.heartbeat_at = "running", now()
            yield session, job if (job.status, job.attempts) == ("running", self.attempt) else None

    def finish(
        self, status: str, result: dict[str, object] | None = None, error: str | None = None
    ) -> None:
        with self.held() as (_, job):
            if job is not None:
                jobs.finish(job, status, result, error)


class _Reporter:
    """Writes progress to the job's row about once a second, and notices a cancellation."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._written_at = -math.inf
        self._first_advance: tuple[float, float] | None = None
        self._losses: list[float] = []

    def __call__(self, fraction: float, message: str, loss: float | None) -> None:
        if loss is not None and math.isfinite(loss):
            self._losses.append(loss)
        moment = time.monotonic()
        if self._first_advance is None and fraction > 0:
            self._first_advance = (moment, fraction)
        if moment - self._written_at < SECONDS_BETWEEN_WRITES and fraction < 1:
            return
        self._written_at = moment
        mean_loss = sum(self._losses) / len(self._losses) if self._losses else None
        self._losses = []
        with self._claim.held() as (session, job):
            if job is None or job.cancel_requested:
                raise CancelledError
            message = message or job.message
            if mean_loss is not None or message != job.message:
                session.add(
                    JobStep(job_id=job.id, fraction=fraction, message=message, loss=mean_loss)
                )
            job.fraction, job.message = fraction, message
            job.seconds_left = self._seconds_left(moment, fraction)

    def _seconds_left(self, moment: float, fraction: float) -> float | None:
        # Timed from the first advance, as loading a model says nothing about the pace after it.
        if self._first_advance is None or fraction - self._first_advance[1] < 0.01:
            return None
        since, start = self._first_advance
        return (moment - since) / (fraction - start) * (1 - fraction)


def run_job(claim: Claim) -> None:
    with claim.workspace.read() as session:
        job = jobs.get_job(session, claim.job_id)
    context = Context(claim.workspace, Actor(job.author, Role(job.author_role)))
    try:
        import_all_workflows()
        if job.kind not in JOB_KINDS:
            raise ClinSTSError(
                f"This worker does not know jobs of the kind '{job.kind}'.",
                "Run the worker from the same release as the app.",
            )
        result = JOB_KINDS[job.kind](context, job.parameters, Progress(_Reporter(claim)))
        claim.finish("done", result)
    except CancelledError:
        claim.finish("cancelled")
    except Exception as error:
        known = as_known(error)
        if known is None:
            log.error("Job %d failed:\n%s", job.id, describe_without_text(error))
            known = ClinSTSError(
                f"The job failed unexpectedly ({type(error).__name__}).",
                "The worker's output shows where; please report it.",
            )
        claim.finish("failed", error=str(known))
