"""Home: what is in the workspace, and what to do next."""

import streamlit as st

from clinsts_core.ui.home.contents import contents
from clinsts_core.ui.home.demo import demo_card
from clinsts_core.ui.home.guide import loop_cards, next_step_card
from clinsts_core.ui.jobs import show_unfinished
from clinsts_core.ui.layout import page_header
from clinsts_core.ui.session import current_context
from clinsts_core.workflows.demo import DEMO_JOB
from clinsts_core.workflows.jobs import list_jobs
from clinsts_core.workflows.overview import workspace_overview

context = current_context()
# Read before the overview, so that a job that ends in between still reruns the page.
jobs = list_jobs(context, limit=5)
overview = workspace_overview(context)

page_header(
    "Clinical sentence similarity",
    "Rate how alike two clinical sentences are, train a model on those ratings, and find out "
    "where it fails. Your text stays on the computer that runs ClinSTS.",
)
left, right = st.columns(2)
with left:
    next_step_card(overview)
with right:
    demo_card(context, loading=any(job.kind == DEMO_JOB and job.is_active for job in jobs))

show_unfinished(context, jobs)

if overview.datasets or overview.runs:
    contents(overview)
loop_cards()
