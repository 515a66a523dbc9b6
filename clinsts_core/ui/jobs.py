"""Watches a job: its progress, the time left, its loss curve, and a button to cancel it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

import streamlit as st

from clinsts_core.palette import ACCENT
from clinsts_core.progress import duration
from clinsts_core.ui.charts import show_chart
from clinsts_core.ui.messages import notice
from clinsts_core.ui.text import plain
from clinsts_core.workflows import jobs
from clinsts_core.workflows.context import Context

_SECONDS_BETWEEN_LOOKS = 1.5
_WORKER_START_UP = timedelta(seconds=5)


def job_panel(context: Context, job_id: int) -> jobs.JobView:
    """Updates itself while the job is active, and reruns the whole page when it ends."""
    job = jobs.get_job(context, job_id)
    with st.container(border=job.is_active):
        if job.is_active:
            _live_panel(context, job_id)
        else:
            _outcome(job)
            _loss_curve(job_id, jobs.job_log(context, job_id))
    return job


def watch_jobs(
    context: Context, kind: str, wanted: Callable[[jobs.JobView], bool] = lambda _job: True
) -> list[jobs.JobView]:
    """Shows those that need attention. Returns all, the newest first."""
    found = sorted(filter(wanted, jobs.list_jobs(context, [kind])), key=lambda job: -job.id)
    show_unfinished(context, found)
    return found


def show_unfinished(context: Context, newest_first: Sequence[jobs.JobView]) -> None:
    """The active jobs, and the newest if it failed."""
    for job in newest_first:
        if job.is_active or (job is newest_first[0] and job.status == "failed"):
            job_panel(context, job.id)


@st.fragment(run_every=_SECONDS_BETWEEN_LOOKS)
def _live_panel(context: Context, job_id: int) -> None:
    job = jobs.get_job(context, job_id)
    if not job.is_active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(job.title)}**", width="stretch")
        st.button(
            "Cancel",
            key=f"job.{job_id}.cancel",
            disabled=job.cancel_requested,
            on_click=jobs.cancel_job,
            args=(context, job_id),
        )
    st.progress(job.fraction, text=plain(_state(job)))
    waited = datetime.now(UTC) - job.created_at
    if job.status == "queued" and waited > _WORKER_START_UP and not jobs.worker_is_running(context):
        notice("No worker is running, so this job waits. Start one with: clinsts worker", "warning")
    _loss_curve(job_id, jobs.job_log(context, job_id))
    st.caption("The job carries on if you leave this page or close the tab.")


def _state(job: jobs.JobView) -> str:
    if job.cancel_requested:
        return "Cancelling…"
    if job.status == "queued":
        return "Waiting for its turn"
    parts = [job.message or "Starting", f"{job.fraction:.0%}"]
    if job.seconds_left is not None:
        parts.append(f"about {duration(job.seconds_left)} left")
    return " · ".join(parts)


def _outcome(job: jobs.JobView) -> None:
    if job.status == "failed":
        notice(f"{job.title}: failed.\n{job.error}", "error")
    elif job.status == "cancelled" or job.started_at is None or job.finished_at is None:
        notice(f"{job.title}: {job.status}.")
    else:
        took = duration((job.finished_at - job.started_at).total_seconds())
        notice(f"{job.title}: finished in {took}.", "success")


def _loss_curve(job_id: int, log: Sequence[jobs.LogLine]) -> None:
    points = [line for line in log if line.loss is not None]
    if len(points) < 2:
        return
    import plotly.graph_objects as go

    curve = go.Scatter(
        x=[line.fraction for line in points],
        y=[line.loss for line in points],
        mode="lines",
        line={"color": ACCENT},
        hovertemplate="Loss %{y:.4f} at %{x:.0%}<extra></extra>",
    )
    layout = {
        "height": 220,
        "margin": {"t": 8},
        "xaxis": {"title": "Progress", "tickformat": ".0%", "range": [0, 1]},
        "yaxis": {"title": "Training loss", "rangemode": "tozero"},
    }
    show_chart(go.Figure(curve, layout), key=f"job.{job_id}.loss")
