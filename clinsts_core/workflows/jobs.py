"""Queueing long work, watching it and cancelling it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from clinsts_core.errors import InputError
from clinsts_core.progress import Progress
from clinsts_core.store import jobs
from clinsts_core.store.tables.operations import Job
from clinsts_core.workflows.context import Actor, Context, Role, requires

JobFunction = Callable[[Context, dict[str, Any], Progress], dict[str, Any]]

JOB_KINDS: dict[str, JobFunction] = {}


def job_kind(kind: str) -> Callable[[JobFunction], JobFunction]:
    """Lets the worker run this function. Its parameters and its result are JSON.

    An interrupted job is run again with the same parameters.
    """

    def register(function: JobFunction) -> JobFunction:
        JOB_KINDS[kind] = function
        return function

    return register


@dataclass(frozen=True)
class JobView:
    id: int
    kind: str
    title: str
    parameters: dict[str, Any]
    author: str
    # queued, running, done, failed or cancelled
    status: str
    cancel_requested: bool
    fraction: float
    message: str
    seconds_left: float | None
    result: dict[str, Any]
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def is_active(self) -> bool:
        return self.status in jobs.ACTIVE


@dataclass(frozen=True)
class LogLine:
    time: datetime
    fraction: float
    message: str
    loss: float | None


@requires(Role.RESEARCHER)
def queue_job(context: Context, kind: str, title: str, parameters: dict[str, Any]) -> int:
    """Check the input before calling this, so that a mistake is shown at once."""
    job = _new_job(context.actor, kind, title, parameters)
    with context.workspace.write() as session:
        session.add(job)
    return job.id


@requires(Role.RESEARCHER)
def get_job(context: Context, job_id: int) -> JobView:
    release_abandoned_jobs(context)
    with context.workspace.read() as session:
        return _view(jobs.get_job(session, job_id))


@requires(Role.RESEARCHER)
def list_jobs(context: Context, kinds: Collection[str] = (), limit: int = 20) -> list[JobView]:
    """Active jobs first, then the newest."""
    release_abandoned_jobs(context)
    with context.workspace.read() as session:
        return [_view(job) for job in jobs.latest_jobs(session, kinds, limit)]


@requires(Role.RESEARCHER)
def job_log(context: Context, job_id: int) -> list[LogLine]:
    """The lines that have a loss make the loss curve."""
    with context.workspace.read() as session:
        steps = jobs.steps_of(session, job_id)
    return [LogLine(step.created_at, step.fraction, step.message, step.loss) for step in steps]


@requires(Role.RESEARCHER)
def cancel_job(context: Context, job_id: int) -> None:
    with context.workspace.write() as session:
        job = jobs.get_job(session, job_id)
        job.cancel_requested = job.status in jobs.ACTIVE
        if job.status == "queued":
            jobs.finish(job, "cancelled")


@requires(Role.RESEARCHER)
def retry_job(context: Context, job_id: int) -> int:
    """Queues a failed or cancelled job again, as a new one, unless someone has just done so."""
    with context.workspace.write() as session:
        job = jobs.get_job(session, job_id)
        if job.status not in ("failed", "cancelled"):
            raise InputError(f"This job is {job.status}.", "Only a stopped one can be resumed.")
        again = jobs.active_like(session, job)
        if again is None:
            again = _new_job(context.actor, job.kind, job.title, job.parameters)
            session.add(again)
    return again.id


@requires(Role.RESEARCHER)
def worker_is_running(context: Context) -> bool:
    with context.workspace.read() as session:
        return jobs.count_live_workers(session) > 0


@requires(Role.RESEARCHER)
def release_abandoned_jobs(context: Context) -> None:
    """Whoever looks at the queue does this, so no job stays "running" without a worker."""
    with context.workspace.read() as session:
        if not jobs.abandoned_jobs(session):
            return
    with context.workspace.write() as session:
        for job in jobs.abandoned_jobs(session):
            jobs.release(job)


def _new_job(actor: Actor, kind: str, title: str, parameters: dict[str, Any]) -> Job:
    return Job(
        kind=kind, title=title, parameters=parameters, author=actor.name, author_role=actor.role
    )


def _view(job: Job) -> JobView:
    return JobView(**{name: getattr(job, name) for name in JobView.__dataclass_fields__})
