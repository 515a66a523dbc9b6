"""Upload a file, see what was understood, correct it, and only then import it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, cast

import streamlit as st

from clinsts_core.datasets.tables import READABLE_EXTENSIONS, InputFile, ReadOptions, Table
from clinsts_core.datasets.tables.source import cell_text
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale
from clinsts_core.ui.datasets import file_controls
from clinsts_core.ui.datasets.arrivals import open_dataset
from clinsts_core.ui.datasets.wording import CONTROLS, in_page_words, input_errors_shown
from clinsts_core.ui.messages import notices
from clinsts_core.ui.text import badges, text_table
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.workflows.context import LONGEST_NAME, Context
from clinsts_core.workflows.datasets.adding import Destination
from clinsts_core.workflows.datasets.importing import (
    ImportPreview,
    ImportRequest,
    import_file,
    open_import,
    preview_import,
)
from clinsts_core.workflows.datasets.managing import DatasetSummary

T = TypeVar("T")

_ROUND_KEY = "import.round"
_KEPT_KEY = "import.kept"
_REJECTIONS_SHOWN = 20


def import_panel(context: Context, datasets: Sequence[DatasetSummary]) -> None:
    upload = st.file_uploader(
        "A file with two sentences in each row. Scores, raters and a split are optional.",
        type=[*READABLE_EXTENSIONS, "ndjson", "xlsm"],
        # A new key is the only way to empty an uploader.
        key=f"import.file.{st.session_state.get(_ROUND_KEY, 0)}",
    )
    if upload is None:
        st.session_state.pop(_KEPT_KEY, None)
        st.caption(
            "You will see what was understood, and can correct it, before anything is saved."
        )
        return
    file, key = InputFile(upload.name, upload.getvalue()), f"import.{upload.file_id}"
    with input_errors_shown():
        with st.container(border=True):
            st.subheader("File", anchor=False)
            options = file_controls.read_options(file, key)
            table = _kept("table", (key, options), lambda: open_import(file, options))
            badges(*file_controls.describe_reading(table))
        with st.container(border=True):
            st.subheader(CONTROLS["--columns"], anchor=False)
            columns = _columns(table, options, key)
        with st.container(border=True):
            st.subheader("Dataset", anchor=False)
            request, gold_id = _destination(file, datasets, key)
        request = replace(request, options=options, columns=columns)
        involved = (request.destination.name.strip(), request.destination.translation_of)
        revisions = [(data.id, data.revision) for data in datasets if data.name in involved]
        state = (key, gold_id, replace(request, gold=None), revisions)
        with st.spinner("Reading the file"):
            preview = _kept("preview", state, lambda: preview_import(context, request))
        _show_findings(preview)
        _import_button(context, request, preview)
        _show_first_pairs(preview)


def _kept(what: str, state: object, compute: Callable[[], T]) -> T:
    """A large file takes seconds to read, so it is read again only when a control changes."""
    kept = st.session_state.setdefault(_KEPT_KEY, {})
    if what not in kept or kept[what][0] != state:
        kept[what] = (state, compute())
    return cast("T", kept[what][1])


def _columns(table: Table, options: ReadOptions, key: str) -> dict[str, str]:
    guess, sample = _kept(
        "guess",
        (key, options),
        lambda: (file_controls.guess_columns(table), next(table.rows()).cells),
    )
    chosen = file_controls.column_choices(table, guess, sample, f"{key}.{hash(options)}")
    if not (chosen.get("sentence1") and chosen.get("sentence2")):
        raise InputError("It is not clear where the two sentences are.", "Choose their columns.")
    st.caption("Any other column is kept as metadata.")
    return chosen


def _destination(
    file: InputFile, datasets: Sequence[DatasetSummary], key: str
) -> tuple[ImportRequest, str | None]:
    names = [dataset.name for dataset in datasets]
    name_column, scale_column, split_column = st.columns(3)
    name = name_column.text_input(
        "Dataset name", Path(file.name).stem[:LONGEST_NAME], key=f"{key}.name"
    )
    scale = scale_column.text_input(
        CONTROLS["--scale"],
        placeholder="0-5, or the dataset's own",
        help="The lowest and the highest score, such as 0-4.",
        key=f"{key}.scale",
    )
    split = split_column.selectbox(
        CONTROLS["--split"],
        ("train", "dev", "test"),
        index=None,
        placeholder="As in the file",
        key=f"{key}.all",
    )
    if name.strip() in names:
        st.caption("This dataset exists: the file is added to it.")
    with st.expander("Separate scores (n2c2), or a translation"):
        gold = st.file_uploader(CONTROLS["--gold"], help="One score a line.", key=f"{key}.gold")
        source = st.selectbox(
            "These pairs are a translation of",
            names,
            index=None,
            placeholder="Nothing",
            help="They are matched by id, and keep their source's split.",
            key=f"{key}.source",
        )
    destination = Destination(name, Scale.parse(scale) if scale else None, translation_of=source)
    scores = None if gold is None else InputFile(gold.name, gold.getvalue())
    request = ImportRequest(file, destination, gold=scores, split=split)
    return request, None if gold is None else gold.file_id


def _show_findings(preview: ImportPreview) -> None:
    report = preview.report
    st.subheader("Preview", anchor=False)
    tiles(
        [
            Tile("New pairs", report.added, f"on the scale {preview.scale}"),
            Tile("Already there", report.unchanged),
            Tile("To be updated", report.updated),
            Tile("New ratings", report.ratings),
            Tile("Unusable rows", len(report.rejected)),
        ]
    )
    notices(list(map(in_page_words, report.warnings)), "warning")
    if report.rejected:
        shown = report.rejected[:_REJECTIONS_SHOWN]
        text_table(
            [{"Row": row, "Why it is unusable": in_page_words(reason)} for row, reason in shown]
        )
        if len(shown) < len(report.rejected):
            st.caption(f"The first {len(shown)} of {len(report.rejected):,}.")


def _show_first_pairs(preview: ImportPreview) -> None:
    rows = [
        {
            "Row": pair.row,
            "Id": pair.key,
            "First sentence": pair.sentence1,
            "Second sentence": pair.sentence2,
            "Score": cell_text(pair.score) or None,
            "Split": pair.split,
            "Ratings": ", ".join(
                f"{r.rater}:\u00a0{cell_text(r.score) or 'skip'}" for r in pair.ratings
            ),
        }
        for pair in preview.first_pairs
    ]
    used = [name for name in rows[0] if any(row[name] for row in rows)] if rows else []
    text_table([{name: row[name] for name in used} for row in rows])


def _import_button(context: Context, request: ImportRequest, preview: ImportPreview) -> None:
    has_bad_rows = bool(preview.report.rejected)
    skip = has_bad_rows and st.checkbox(CONTROLS["--skip-bad-rows"])
    is_blocked = (has_bad_rows and not skip) or not preview.first_pairs
    if st.button("Import", type="primary", icon=":material/upload:", disabled=is_blocked):
        with st.spinner("Importing"):
            report = import_file(context, replace(request, skip_bad_rows=skip))
        st.session_state[_ROUND_KEY] = st.session_state.get(_ROUND_KEY, 0) + 1
        open_dataset(request.destination.name, report.describe(), report.warnings)
