"""Shows each sentence with a likely identifier, for the lead to mask, exclude or keep."""

from __future__ import annotations

from functools import partial

import streamlit as st

from clinsts_core.datasets.mining.identifiers import CAUTION
from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.messages import flash, notice
from clinsts_core.ui.pickers import pick_page
from clinsts_core.ui.text import Mark, as_html, marked_html
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import DatasetSummary
from clinsts_core.workflows.mining.identifiers import (
    Decision,
    FlaggedSentence,
    flagged_sentences,
    review_identifiers,
)

_ROWS_A_PAGE = 10
_HIGHLIGHT = 1
_CHOICES: dict[Decision, str] = {
    "mask": "Replace each highlighted part with its kind, such as [date]. This cannot be undone.",
    "exclude": "Nobody rates or trains on the pairs that hold this sentence.",
    "keep": "It identifies nobody. Leave it as it is.",
}


def identifier_review(context: Context, dataset: DatasetSummary, key: str = "identifiers") -> None:
    with st.spinner("Looking for identifiers"):
        flagged = flagged_sentences(context, dataset.name)
    if not flagged:
        notice(f"No likely identifier is waiting for review. {CAUTION}")
        return
    notice(f"Sentences to review before raters see them: {len(flagged):,}. {CAUTION}", "warning")
    decide = partial(_decide, context, dataset.name)
    every_id = [sentence.id for sentence in flagged]
    with st.container(horizontal=True):
        confirm_button(
            "Mask all",
            f"Replace the highlighted parts of all {len(flagged):,} with their kind, such as "
            "[date]? This cannot be undone.",
            partial(decide, "mask", every_id),
            key=f"{key}.mask",
            type="primary",
        )
        confirm_button(
            "Exclude all",
            f"Exclude every pair that holds one of these {len(flagged):,}? Their text is kept.",
            partial(decide, "exclude", every_id),
            key=f"{key}.exclude",
        )
    offset = pick_page(len(flagged), f"{key}.page", _ROWS_A_PAGE)
    for sentence in flagged[offset : offset + _ROWS_A_PAGE]:
        row = st.container(horizontal=True, vertical_alignment="center")
        with row.container():
            _show(sentence)
        with row.container(horizontal=True, width="content", gap="xsmall"):
            for decision, explanation in _CHOICES.items():
                st.button(
                    decision.capitalize(),
                    key=f"{key}.{sentence.id}.{decision}",
                    help=explanation,
                    on_click=partial(decide, decision, [sentence.id]),
                )


def _show(sentence: FlaggedSentence) -> None:
    marks = [Mark(start, end, _HIGHLIGHT, kind) for start, end, kind in sentence.identifiers]
    pairs = len(sentence.pairs)
    note = as_html(f"{sentence.kinds} · in {pairs:,} pair{'s' * (pairs != 1)}")
    text = marked_html(sentence.text, marks)
    st.html(f'<div class="cs-pair"><p>{text}</p><footer>{note}</footer></div>')


def _decide(context: Context, dataset: str, decision: Decision, sentence_ids: list[int]) -> None:
    review = review_identifiers(context, dataset, decision, sentence_ids)
    for message in (review.describe(), *review.warnings):
        flash(message)
