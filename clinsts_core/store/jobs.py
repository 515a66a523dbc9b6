"""The job queue. Writers take turns, so no job is handed out twice."""

from __future__ import annotations

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, func, select

from clinsts_core.errors import NotFoundError
from clinsts_core.store.database import Session
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.operations import Job, JobStep, Worker

ACTIVE = ("queued", "running")
# A worker beats every few seconds. After this much silence it is taken for dead.
SILENCE = timedelta(seconds=45)
MOST_ATTEMPTS = 3


def get_job(session: Session, job_id: int) -> Job:
    job = session.get(Job, job_id)
    if job is None:
        raise NotFoundError(f"There is no job {job_id}.", "Start the work again.")
    return job


def latest_jobs(session: Session, kinds: Collection[str], limit: int) -> list[Job]:
    """Active jobs first, then the newest."""
    query = select(Job).order_by(Job.status.not_in(ACTIVE), Job.id.desc()).limit(limit)
    return list(session.scalars(query.where(Job.kind.in_(kinds)) if kinds else query))


def active_like(session: Session, job: Job) -> Job | None:
    """A queued or running job that does the same work."""
    active = session.scalars(select(Job).where(Job.kind == job.kind, Job.status.in_(ACTIVE)))
    return next((other for other in active if other.parameters == job.parameters), None)


def steps_of(session: Session, job_id: int) -> list[JobStep]:
    query = select(JobStep).where(JobStep.job_id == job_id).order_by(JobStep.id)
    return list(session.scalars(query))


def next_queued(session: Session) -> Job | None:
    return session.scalar(select(Job).where(Job.status == "queued").order_by(Job.id).limit(1))


def claim_next(session: Session) -> Job | None:
    job = next_queued(session)
    if job is not None:
        job.status, job.attempts = "running", job.attempts + 1
        job.started_at = job.heartbeat_at = now()
    return job


def finish(
    job: Job, status: str, result: dict[str, Any] | None = None, error: str | None = None
) -> None:
    job.status, job.result, job.error = status, result or {}, error
    job.finished_at, job.seconds_left = now(), None
    if status == "done":
        job.fraction = 1.0


def release(job: Job, worker_died: bool = True) -> None:
    """Puts a job whose worker has gone back in the queue, unless it keeps killing workers."""
    if job.cancel_requested:
        finish(job, "cancelled")
    elif worker_died and job.attempts >= MOST_ATTEMPTS:
        finish(
            job,
            "failed",
            error=f"The worker died while running this job, after {job.attempts} starts. "
            "Check the machine's free memory, then start the job again.",
        )
    else:
        job.status, job.seconds_left = "queued", None
        job.message = "The worker stopped. This job continues when one is running."


def abandoned_jobs(session: Session) -> list[Job]:
    query = select(Job).where(Job.status == "running", Job.heartbeat_at < now() - SILENCE)
    return list(session.scalars(query))


def mark_worker_alive(session: Session, name: str) -> None:
    forget_worker(session, name)
    session.add(Worker(name=name, heartbeat_at=now()))


def forget_worker(session: Session, name: str) -> None:
    session.execute(
        delete(Worker).where((Worker.name == name) | (Worker.heartbeat_at < now() - SILENCE))
    )


def forget_all_workers(session: Session) -> None:
    session.execute(delete(Worker))


def count_live_workers(session: Session) -> int:
    return session.scalar(select(func.count()).where(Worker.heartbeat_at >= now() - SILENCE)) or 0
