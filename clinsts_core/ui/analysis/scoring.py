"""Scoring one typed pair with every run, or an uploaded file with one."""

from __future__ import annotations

import shutil
from collections.abc import Sequence

import streamlit as st

from clinsts_core.datasets.tables import READABLE_EXTENSIONS, TABLE_FORMATS, InputFile, ReadOptions
from clinsts_core.errors import ClinSTSError
from clinsts_core.pairs import TextPair
from clinsts_core.ui.downloads import download_button
from clinsts_core.ui.jobs import watch_jobs
from clinsts_core.ui.messages import errors_shown, notice, notices
from clinsts_core.ui.text import text_table
from clinsts_core.workflows.analysis import uploads
from clinsts_core.workflows.analysis.inspecting import score_typed_pair
from clinsts_core.workflows.analysis.uploads import ScoredUpload, UploadRequest
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.runs.catalog import RunSummary

_SCORED_AT_ONCE = "compare.scored"


def typed_pair(context: Context, runs: Sequence[RunSummary]) -> None:
    st.subheader("Score a pair with every run", anchor=False)
    with st.form("compare.pair", border=False):
        left, right = st.columns(2)
        pair = left.text_area("Sentence 1"), right.text_area("Sentence 2")
        if not st.form_submit_button("Score the pair", type="primary"):
            return
    if not all(text.strip() for text in pair):
        notice("Type both sentences.", "warning")
        return
    with st.spinner("Loading each run's model"):
        text_table([_scored_by(context, run, pair) for run in reversed(runs)])


def uploaded_file(context: Context, runs: Sequence[RunSummary]) -> None:
    st.subheader("Score a file", anchor=False)
    _upload_form(context, runs)
    scored = st.session_state.get(_SCORED_AT_ONCE)
    jobs = watch_jobs(context, uploads.SCORING_JOB, lambda job: job.author == context.actor.name)
    if scored is None and jobs:
        scored = uploads.finished_upload(context, jobs[0].id)
    if scored is not None and scored.file.exists():
        _result(scored)


def _scored_by(context: Context, run: RunSummary, pair: TextPair) -> dict[str, object]:
    row: dict[str, object] = {"Run": run.name, "Model": run.model_title}
    try:
        score, predicted_class = score_typed_pair(context, run.name, pair)
    except ClinSTSError as error:
        return {**row, "Score on 0-5": str(error), "Class": None}
    return {**row, "Score on 0-5": score, "Class": predicted_class}


def _upload_form(context: Context, runs: Sequence[RunSummary]) -> None:
    with st.form("compare.file", border=False):
        file = st.file_uploader("A table with two columns of sentences", READABLE_EXTENSIONS)
        left, right = st.columns(2)
        run = left.selectbox("Run", [run.name for run in reversed(runs)])
        file_format = right.selectbox("Download as", TABLE_FORMATS)
        with st.expander("More options"):
            left, middle, right = st.columns(3)
            columns = left.text_input("Columns", placeholder="sentence1=2,sentence2=3")
            encoding = middle.text_input("Encoding", placeholder="Judged from the file")
            sheet = right.text_input("Sheet", placeholder="Judged from the file")
            skip = st.checkbox("Write rows that hold no usable pair without a score")
            exact = st.checkbox("Score in 32-bit floats, as evaluation does")
        if not st.form_submit_button("Score the file"):
            return
    st.session_state[_SCORED_AT_ONCE] = None
    if file is None:
        notice("Choose a file first.", "warning")
        return
    options = ReadOptions(encoding=encoding.strip() or None, sheet=sheet.strip() or None)
    request = UploadRequest(run, file_format, columns, options, exact, skip)
    with errors_shown(), st.spinner("Reading the file"):
        outcome = uploads.score_upload(context, InputFile(file.name, file.getvalue()), request)
        if isinstance(outcome, ScoredUpload):
            st.session_state[_SCORED_AT_ONCE] = outcome


def _result(scored: ScoredUpload) -> None:
    notices(scored.notes, "warning")
    download_button(
        f"Download the scored rows ({scored.rows:,})",
        scored.file.name,
        lambda path: shutil.copyfile(scored.file, path),
        key="scored rows",
        kind="primary",
    )
