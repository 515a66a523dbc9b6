"""What the latest mining job did: its bands, what it dropped, and what to do next."""

from __future__ import annotations

import streamlit as st

from clinsts_core.datasets.mining.cleaning import EXAMPLES_FOR_A_REASON, REASONS
from clinsts_core.palette import ACCENT
from clinsts_core.ui.charts import show_chart
from clinsts_core.ui.datasets.arrivals import open_dataset
from clinsts_core.ui.jobs import job_panel
from clinsts_core.ui.layout import page_link
from clinsts_core.ui.messages import notice, notices
from clinsts_core.ui.mining.review import identifier_review
from clinsts_core.ui.mining.wording import in_form_words
from clinsts_core.ui.pickers import pick_page
from clinsts_core.ui.text import plain, text_table
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import list_datasets
from clinsts_core.workflows.jobs import JobView, list_jobs
from clinsts_core.workflows.mining import uploads
from clinsts_core.workflows.mining.drawing import MiningReport

_ROWS_A_PAGE = 8


def latest_outcome(context: Context) -> bool:
    """Returns whether there was one to show."""
    jobs = [
        job for job in list_jobs(context, [uploads.JOB_KIND]) if job.author == context.actor.name
    ]
    if not jobs:
        return False
    job = jobs[0]
    if job.status == "failed":
        notice(f"{job.title}: failed.\n{in_form_words(job.error or '')}", "error")
        return True
    if job.status != "done":
        for other in [other for other in jobs if other.is_active] or [job]:
            job_panel(context, other.id)
        return True
    name = job.parameters["dataset"].strip()
    dataset = next((dataset for dataset in list_datasets(context) if dataset.name == name), None)
    if dataset is None:
        return False
    report = MiningReport(**job.result)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(plain(f"Mined into {name}"), anchor=False)
        if st.button("Open the dataset", icon=":material/arrow_forward:"):
            open_dataset(name, f"Pairs mined: {report.added:,}.", [])
    tiles(
        [
            Tile("Documents", report.documents),
            Tile("Sentences", report.sentences, "different and usable"),
            Tile("Pairs added", report.added),
            Tile("Pieces dropped", sum(report.dropped.values())),
        ]
    )
    notices(list(map(in_form_words, report.warnings)), "warning")
    bands, dropped = st.columns(2, gap="large")
    with bands:
        _bands(report)
    with dropped:
        _dropped(context, job, report)
    st.subheader("Identifiers", anchor=False)
    identifier_review(context, dataset, key="mining.review")
    page_link("studies", "Hand the pairs to raters", dataset=name)
    return True


def _bands(report: MiningReport) -> None:
    import plotly.graph_objects as go

    st.markdown("**Pairs by how much wording they share**")
    counts = {f"{band['low']:.1f}–{band['high']:.1f}": band["pairs"] for band in report.bins}
    if report.meaning_pairs:
        counts["by meaning"] = report.meaning_pairs
    bars = go.Bar(
        x=list(counts),
        y=list(counts.values()),
        texttemplate="%{y:,}",
        textposition="outside",
        cliponaxis=False,
        marker_color=ACCENT,
        hoverinfo="skip",
    )
    layout = {
        "height": 340,
        "xaxis": {"title": "Cosine of character n-grams", "type": "category"},
        "yaxis": {"title": "Pairs"},
    }
    show_chart(go.Figure(bars, layout), key="mining.bands")


def _dropped(context: Context, job: JobView, report: MiningReport) -> None:
    st.markdown("**What was dropped**")
    if not report.dropped:
        st.caption("Nothing.")
        return
    reason = st.selectbox(
        "Reason",
        list(report.dropped),
        format_func=lambda reason: f"{REASONS[reason]} ({report.dropped[reason]:,})",
        label_visibility="collapsed",
        key=f"mining.{job.id}.reason",
    )
    rows = [
        {"Text": text, "Document": document}
        for document, why, text in uploads.dropped_examples(context, job)
        if why == reason
    ]
    if not rows:
        st.caption("The dropped text is kept for a day, and has since been deleted.")
        return
    offset = pick_page(len(rows), f"mining.{job.id}.{reason}", _ROWS_A_PAGE)
    text_table(rows[offset : offset + _ROWS_A_PAGE])
    if len(rows) < report.dropped[reason]:
        st.caption(f"Repeats are shown once, and at most {EXAMPLES_FOR_A_REASON} for a reason.")
