"""The trainings that are waiting or running, and how the last ones ended."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

import streamlit as st

from clinsts_core.ui.jobs import job_panel
from clinsts_core.ui.messages import errors_shown, notices
from clinsts_core.ui.pickers import remember_choice
from clinsts_core.workflows import jobs
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.runs.curve import CURVE
from clinsts_core.workflows.runs.matrix import MATRIX
from clinsts_core.workflows.runs.reproduction import KADES
from clinsts_core.workflows.runs.training import TRAIN_JOB
from clinsts_core.workflows.translation import TRANSLATE_JOB

TAB_KEY = "train.tab"
RUNS_TAB = "Runs"
_KINDS = (TRAIN_JOB, KADES, TRANSLATE_JOB, MATRIX, CURVE)
_DISMISSED = "train.dismissed"
# Long enough to find out on Monday how Friday's training ended.
_SHOWN_AFTER_ENDING = timedelta(days=4)


def show_queue(context: Context) -> None:
    """The active jobs in the order in which they will run, after the one that ended last."""
    found = jobs.list_jobs(context, _KINDS)
    ended = [(job.finished_at, job) for job in found if job.finished_at and not job.is_active]
    if ended:
        moment, last = max(ended, key=lambda entry: entry[0])
        recent = datetime.now(UTC) - moment < _SHOWN_AFTER_ENDING
        if recent and last.id != st.session_state.get(_DISMISSED):
            _show_ended(context, last)
    for job in sorted(found, key=lambda job: job.id):
        if job.is_active:
            job_panel(context, job.id)


def _show_ended(context: Context, job: jobs.JobView) -> None:
    job_panel(context, job.id)
    notices(job.result.get("warnings", ()), "warning")
    with st.container(horizontal=True):
        if job.status != "done":
            advice = "Folds that had finished are not trained again."
            if st.button("Resume", icon=":material/replay:", help=advice):
                st.session_state[_DISMISSED] = job.id
                with errors_shown():
                    jobs.retry_job(context, job.id)
                    st.rerun()
        elif job.kind == TRAIN_JOB:
            st.button("Open its model card", on_click=_open_card, args=(job,), type="primary")
        st.button("Dismiss", on_click=st.session_state.update, args=({_DISMISSED: job.id},))


def _open_card(job: jobs.JobView) -> None:
    remember_choice("run", job.result["name"])
    st.session_state.update({TAB_KEY: RUNS_TAB, _DISMISSED: job.id})
