"""The form that makes a translated copy of a dataset."""

from __future__ import annotations

import streamlit as st

from clinsts_core.ui.messages import errors_shown
from clinsts_core.ui.pickers import pick_dataset
from clinsts_core.workflows.context import LONGEST_NAME, Context
from clinsts_core.workflows.translation import TranslationRequest, queue_translation


def translation_form(context: Context) -> None:
    st.markdown(
        "Makes a translated copy of a dataset to train on, as Mutinda et al. (2021) did. It keeps "
        "the ids, scores and split. The model runs on this server, and no text leaves it."
    )
    dataset = pick_dataset(context)
    with st.form("translate", border=False):
        into_column, model_column, language_column = st.columns([2, 3, 1])
        into = into_column.text_input("Name of the new dataset", max_chars=LONGEST_NAME)
        translator = model_column.text_input(
            "Translation model",
            placeholder="such as staka/fugumt-en-ja",
            help="A folder on the server, or a Hugging Face id, which is downloaded once.",
        )
        target = language_column.text_input(
            "Language", placeholder="Default", help="For a model of several languages: ja, de…"
        )
        started = st.form_submit_button("Translate", type="primary", icon=":material/translate:")
    if started:
        with errors_shown():
            request = TranslationRequest(
                dataset.name, into, translator.strip(), target.strip() or None
            )
            queue_translation(context, request)
            st.rerun()
