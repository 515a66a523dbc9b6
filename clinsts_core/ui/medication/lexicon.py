"""Trying the parser, and adding drug names to its lexicon."""

from __future__ import annotations

from functools import partial

import streamlit as st

from clinsts_core.datasets.tables import InputFile
from clinsts_core.datasets.tables.encoding import read_text
from clinsts_core.medication.lexicon import bundled_lexicon
from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.medication.working import sentences_html
from clinsts_core.ui.messages import errors_shown, notice, notices
from clinsts_core.ui.text import plain, text_table
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.medication import lexicon

_EXAMPLES = (
    "Co-codamol 30/500 tablets, take one or two every 4-6 hours when required\n"
    "Prednisone 40 mg daily for 5 days, then 20 mg daily for 5 days\n"
    "カロナール錠200mg 6錠 分3 毎食後 5日分"
)
_MOST_MARKED = 8


def lexicon_tab(context: Context) -> None:
    _try_parser(context)
    st.subheader("Lexicon", anchor=False)
    ingredients = len({agent for agents in bundled_lexicon().names.values() for agent in agents})
    st.caption(
        f"{ingredients} ingredients are bundled, with brands, Japanese names and ATC codes. That "
        "list is model-written and no pharmacist has checked it. Names that you add take "
        "precedence, and runs that are already trained keep the names that they had."
    )
    _add_names(context)
    for file in lexicon.list_lexicon_files(context):
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(plain(f"{file.name} · {file.kind} · {file.size:,} names"), width="stretch")
            confirm_button(
                "Remove",
                f"Take the names of {file.name} out of the lexicon?",
                partial(lexicon.remove_lexicon_file, context, file.id),
                key=f"medication.remove.{file.id}",
                done="Removed.",
            )


def _try_parser(context: Context) -> None:
    typed = st.text_area("Prescriptions, one a line", _EXAMPLES, height=110)
    with st.expander("Read a text file instead"):
        upload = st.file_uploader("A file with one text a line", label_visibility="collapsed")
    with errors_shown():
        source = read_text(InputFile(upload.name, upload.getvalue())) if upload else typed
        texts = lexicon.lines_of(source)
        found = lexicon.parse_texts(context, texts)
        short = len(texts) <= _MOST_MARKED
        rows = [
            {
                "Text": number if short else text,
                **{name.capitalize(): value for name, value in m.describe().items()},
            }
            for number, (text, mentions) in enumerate(zip(texts, found, strict=True), start=1)
            for m in mentions
        ]
        if not rows:
            st.caption("No prescription was found.")
        elif not short:
            st.dataframe(rows, hide_index=True)
        else:
            st.html(sentences_html(texts, found))
            text_table(rows)


def _add_names(context: Context) -> None:
    with st.form("medication.lexicon", clear_on_submit=True, border=False):
        uploads = st.file_uploader(
            "RxNorm's RXNCONSO.RRF and RXNREL.RRF, Japan's drug price list, "
            "or a table with the columns name and agent",
            accept_multiple_files=True,
        )
        submitted = st.form_submit_button("Add names")
    if submitted and not uploads:
        notice("Choose a file first.")
    elif submitted:
        with errors_shown(), st.spinner("Reading the names"):
            report = lexicon.add_lexicon(
                context, [InputFile(u.name, u.getvalue()) for u in uploads]
            )
            notice(f"Names added: {report.added:,}.", "success")
            notices(report.warnings, "warning")
