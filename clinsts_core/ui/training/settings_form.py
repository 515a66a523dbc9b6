"""A model's settings as fields. One that is left empty takes its default."""

from __future__ import annotations

from typing import Any

import streamlit as st

from clinsts_core.workflows.runs.plan import parse_config

_WHOLE_NUMBERS = {
    "folds": ("Folds", 1, "Each training pair gets a score from a model that never saw it."),
    "seed": ("Seed", 0, "The same seed gives the same run."),
    "epochs": ("Epochs", 1, "Passes over the training pairs."),
    "batch_size": ("Batch size", 1, "Pairs in each step."),
    "max_tokens": ("Token limit", 8, "Longer pairs are cut; the model card says how many."),
    "patience": (
        "Early stopping",
        1,
        "Stop after this many epochs with no gain on a tenth of the training pairs.",
    ),
}
_RULES = {"consistent": "Consistent (ClinSTS)", "paper": "As in the paper's program"}
_FIELDS_IN_A_ROW = 4


def settings_fields(form: str, kind: str, graph: bool, on_base: bool = False) -> dict[str, Any]:
    """The settings that were filled in, over those of an uploaded file."""
    has_encoder = kind != "lexical" and not on_base
    fine_tuned = has_encoder and kind != "bi-encoder"
    values: dict[str, Any] = {}
    if has_encoder:
        values["encoder"] = st.text_input(
            "Encoder",
            key=f"{form}.encoder",
            placeholder="Default",
            help="A folder on the server, or a Hugging Face id, which is downloaded once.",
        ).strip()
    names = list(_WHOLE_NUMBERS) if fine_tuned else ["folds", "seed"]
    cells = (cell for _ in range(3) for cell in st.columns(_FIELDS_IN_A_ROW))
    for name in names:
        label, least, advice = _WHOLE_NUMBERS[name]
        values[name] = next(cells).number_input(
            label, least, value=None, key=f"{form}.{name}", placeholder="Default", help=advice
        )
    if fine_tuned:
        values["learning_rate"] = next(cells).number_input(
            "Learning rate",
            0.0,
            value=None,
            step=1e-5,
            format="%g",
            key=f"{form}.rate",
            placeholder="Default",
        )
    if graph:
        values["rules"] = next(cells).selectbox(
            "Graph rules",
            list(_RULES),
            index=None,
            format_func=_RULES.__getitem__,
            key=f"{form}.rules",
            placeholder="Default",
        )
    file = st.file_uploader(
        "Settings file",
        ["toml", "json"],
        key=f"{form}.config",
        max_upload_size=1,
        help="For any other setting. The fields above override it.",
    )
    from_file = {} if file is None else parse_config(file.getvalue(), file.name)
    return from_file | {name: value for name, value in values.items() if value not in (None, "")}
