"""Upload notes or papers, say how many pairs to draw, and watch the job."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from clinsts_core.datasets.mining.dates import DATE_ORDERS
from clinsts_core.datasets.mining.documents import EXTENSIONS, TABLE_EXTENSIONS, NoteOptions
from clinsts_core.datasets.tables import InputFile, ReadOptions
from clinsts_core.datasets.tables.encoding import COMMON_ENCODINGS
from clinsts_core.errors import InputError
from clinsts_core.ui.datasets.file_controls import read_options
from clinsts_core.ui.datasets.wording import CONTROLS
from clinsts_core.ui.downloads import safe_file_name
from clinsts_core.ui.mining.outcome import latest_outcome
from clinsts_core.ui.mining.wording import LABELS, form_errors_shown
from clinsts_core.ui.text import plain
from clinsts_core.workflows.context import LONGEST_NAME, Context
from clinsts_core.workflows.mining import uploads
from clinsts_core.workflows.mining.drawing import MOST_MEANING_PAIRS, MOST_PAIRS, MiningRequest

_ROUND_KEY = "mining.round"
_GUESS_KEY = "mining.guess"
_USUAL_PAIRS = 300


def mining_panel(context: Context, is_open: bool = True) -> None:
    """Call it while its tab is hidden too, so that an upload survives a look at another tab."""
    uploads.tidy_up(context)
    # A new key is the only way to empty an uploader.
    key = f"mining.{st.session_state.setdefault(_ROUND_KEY, 0)}"
    files = st.file_uploader(
        "Notes or papers as text, PDF or Word files, or a table with one note in each row.",
        type=EXTENSIONS,
        accept_multiple_files="directory" if st.session_state.get("mining.folder") else True,
        key=f"{key}.files",
    )
    st.toggle("Choose a whole folder", key="mining.folder", disabled=bool(files))
    if files:
        with form_errors_shown():
            _form(context, files, key)
        return
    st.session_state.pop(_GUESS_KEY, None)
    if is_open and not latest_outcome(context):
        st.caption(
            "The documents are split into sentences, and pairs are drawn evenly from unrelated "
            "to nearly the same, ready to be rated. Nothing leaves this machine."
        )


def _form(context: Context, uploaded: Sequence[UploadedFile], key: str) -> None:
    files = [InputFile(safe_file_name(file.name), file.getvalue()) for file in uploaded]
    tables = [n for n, file in enumerate(files) if file.extension in TABLE_EXTENSIONS]
    with st.container(border=True):
        st.subheader("Documents", anchor=False)
        may_be_table = not tables and files[0].extension == "txt"
        if may_be_table and st.checkbox("This text file is a table", key=f"{key}.is_table"):
            tables = [0]
        if tables:
            table, table_key = files[tables[0]], f"{key}.{uploaded[tables[0]].file_id}"
            notes = NoteOptions(table=read_options(table, table_key))
            notes = _columns(context, table, notes, table_key)
        else:
            notes = NoteOptions(table=_text_options(key))
        skip = st.checkbox(LABELS["--skip-unreadable"], key=f"{key}.skip")
    with st.container(border=True):
        st.subheader("Pairs", anchor=False)
        request = _request(Path(files[0].name).stem[:LONGEST_NAME], key)
    if st.button("Mine pairs", type="primary", icon=":material/manage_search:"):
        request = replace(request, notes=replace(notes, skip_unreadable=skip))
        with st.spinner("Checking the documents"):
            uploads.queue_mining(context, files, request)
        st.session_state[_ROUND_KEY] += 1
        st.rerun()


def _text_options(key: str) -> ReadOptions:
    encoding = st.selectbox(
        CONTROLS["--encoding"],
        COMMON_ENCODINGS,
        index=None,
        placeholder="Automatic",
        help="Of text files.",
        key=f"{key}.text.encoding",
    )
    return ReadOptions(encoding=encoding)


def _columns(context: Context, file: InputFile, notes: NoteOptions, key: str) -> NoteOptions:
    key = f"{key}.{hash(notes.table)}"
    # A large table takes seconds to read, and the page runs again at every click.
    if st.session_state.get(_GUESS_KEY, (None,))[0] != key:
        st.session_state[_GUESS_KEY] = (key, uploads.guess_columns(context, file, notes.table))
    guess: uploads.TableGuess = st.session_state[_GUESS_KEY][1]

    def column(flag: str, likely: str | None) -> str | None:
        index = None if likely is None else guess.columns.index(likely)
        return st.selectbox(LABELS[flag], guess.columns, index, key=f"{key}.{flag}")

    text = column("--text-column", guess.text)
    st.caption(plain(f"{file.name} has {guess.rows:,} rows."))
    patient = date = order = None
    if st.checkbox("Pair each note with the same patient's next note", key=f"{key}.next"):
        with st.container(horizontal=True):
            patient = column("--patient-column", guess.patient)
            date = column("--date-column", guess.date)
            order = st.selectbox(
                LABELS["--date-order"],
                list(DATE_ORDERS),
                index=None,
                format_func=lambda order: DATE_ORDERS[order].capitalize(),
                placeholder="Automatic",
                key=f"{key}.order",
            )
        if patient is None or date is None:
            raise InputError("The patient or the date is missing.", "Choose their columns.")
    if text is None:
        raise InputError("It is not clear where the notes are.", "Choose their column.")
    return replace(
        notes, text_column=text, patient_column=patient, date_column=date, date_order=order
    )


def _request(name: str, key: str) -> MiningRequest:
    with st.container(horizontal=True):
        dataset = st.text_input(
            "Into the dataset",
            name,
            help="A new name, or that of a dataset to add more pairs to.",
            key=f"{key}.dataset",
        )
        pairs = st.number_input(LABELS["--pairs"], 1, MOST_PAIRS, _USUAL_PAIRS, 50, key=f"{key}.n")
        seed = st.number_input(
            "Seed", 0, value=0, help="The same seed draws the same pairs.", key=f"{key}.seed"
        )
    with st.container(horizontal=True):
        meaning = st.number_input(
            LABELS["--meaning-pairs"],
            0,
            MOST_MEANING_PAIRS,
            step=10,
            help="Pairs that say the same in other words. A sentence encoder finds them; "
            "it is downloaded once if this machine does not have it.",
            key=f"{key}.meaning",
        )
        encoder = st.text_input(
            LABELS["--encoder"],
            placeholder="The default for the language",
            help="A Hugging Face id, or a folder on the server.",
            disabled=not meaning,
            key=f"{key}.encoder",
        )
    return MiningRequest(dataset, pairs, seed, meaning, (meaning and encoder.strip()) or None)
