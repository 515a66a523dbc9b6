"""The lead's page: set a study up, watch it, and settle what the raters could not."""

from functools import partial

import streamlit as st

from clinsts_core.ui.layout import page_header
from clinsts_core.ui.pickers import pick_dataset, pick_name, remember_choice
from clinsts_core.ui.session import current_context
from clinsts_core.ui.studies.adjudication import adjudication_tab
from clinsts_core.ui.studies.checks import checks_tab
from clinsts_core.ui.studies.guideline import guideline_tab
from clinsts_core.ui.studies.inbox import inbox_tab
from clinsts_core.ui.studies.progress import progress_tab
from clinsts_core.ui.studies.settings import new_study_form, settings_tab
from clinsts_core.workflows.rating.adjudication import count_disagreements
from clinsts_core.workflows.rating.studies import list_studies

context = current_context()
page_header("Studies", "Hand pairs out to raters, follow their work, and settle disagreements.")

every_study = {study.name: study for study in list_studies(context)}
if "dataset" not in st.query_params and (
    linked := every_study.get(st.query_params.get("study", ""))
):
    remember_choice("dataset", linked.dataset)

with st.container(horizontal=True, vertical_alignment="bottom"):
    dataset = pick_dataset(context)
    names = [name for name, study in every_study.items() if study.dataset == dataset.name]
    study = None
    if names:
        titles = {name: name if every_study[name].is_open else f"{name} (closed)" for name in names}
        study = every_study[pick_name("Study or round", names, "study", titles.__getitem__)]
        if st.button("New study", icon=":material/add:"):
            st.dialog("New study", width="medium")(new_study_form)(context, dataset)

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
tabs = st.tabs(list(sections), default=first, key=f"studies.tab.{len(sections)}", on_change="rerun")
for tab, show in zip(tabs, sections.values(), strict=True):
    if tab.open:
        with tab:
            show()
