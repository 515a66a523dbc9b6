"""The lead's page: set a study up, watch it, and settle what the raters could not."""

from functools import partial

import streamlit as st

from clinsts_core.ui.layout import open_tab, page_header
from clinsts_core.ui.session import current_context
from clinsts_core.ui.studies.adjudication import adjudication_tab
from clinsts_core.ui.studies.checks import checks_tab
from clinsts_core.ui.studies.choice import pick_study
from clinsts_core.ui.studies.guideline import guideline_tab
from clinsts_core.ui.studies.inbox import inbox_tab
from clinsts_core.ui.studies.progress import progress_tab
from clinsts_core.ui.studies.settings import new_study_form, settings_tab
from clinsts_core.workflows.rating.adjudication import count_disagreements

context = current_context()
page_header("Studies", "Hand pairs out to raters, follow their work, and settle disagreements.")

dataset, study = pick_study(context)
round_name = study.name if study and study.is_round else None
adjudication = partial(adjudication_tab, context, dataset, round_name)
guideline = partial(guideline_tab, context, dataset)
if study is None:
    sections = {
        "New study": partial(new_study_form, context, dataset),
        "Adjudication": adjudication,
        "Guideline": guideline,
    }
else:
    sections = {
        "Progress": partial(progress_tab, context, study),
        "Adjudication": adjudication,
        "Inbox": partial(inbox_tab, context, study),
        "Practice and gold": partial(checks_tab, context, study),
        "Guideline": guideline,
        "Settings": partial(settings_tab, context, study),
    }
    if study.is_round:
        del sections["Practice and gold"]

first = st.query_params.get("tab")
if first not in sections:
    first = "Adjudication" if not study and count_disagreements(context, dataset.name) else None
with open_tab(sections, f"studies.tab.{len(sections)}", first) as tab:
    sections[tab]()
