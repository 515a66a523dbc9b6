"""Choosing a study's practice and gold pairs, and writing their answers."""

from __future__ import annotations

from dataclasses import replace

import streamlit as st

from clinsts_core.ui.messages import then_refresh
from clinsts_core.ui.text import WRAPPING_ROW_HEIGHT
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import list_datasets
from clinsts_core.workflows.rating import checks
from clinsts_core.workflows.rating.studies import StudyView

_PURPOSES: dict[checks.Purpose, str] = {"practice": "Practice pairs", "gold": "Gold pairs"}
_TEXT_COLUMNS = ("Sentence 1", "Sentence 2", "Explanation")


def checks_tab(context: Context, study: StudyView) -> None:
    st.caption(
        "Every rater starts with the practice pairs, and sees the answer and explanation after "
        "each. Gold pairs are hidden among the others, at the share given under Settings. Neither "
        "kind is rated as part of the study."
    )
    left, right = st.columns(2, border=True)
    with left:
        _draw_form(context, study)
    with right:
        _by_id_form(context, study)
    known = [
        row for row in checks.list_known_pairs(context, study.name) if row.purpose != "retired"
    ]
    if known:
        _editor(context, study, known)


def _pick_purpose(key: str) -> checks.Purpose:
    return st.radio(
        "Use as", list(_PURPOSES), format_func=_PURPOSES.__getitem__, horizontal=True, key=key
    )


def _draw_form(context: Context, study: StudyView) -> None:
    st.markdown("**Draw scored pairs**, evenly over the scores")
    sources = [d.name for d in list_datasets(context) if d.scored and d.scale == study.scale]
    if not sources:
        st.caption("No dataset on this scale has scores yet. Import one, or add pairs by their id.")
        return
    with st.form("checks.draw", border=False):
        purpose = _pick_purpose("checks.draw.purpose")
        first = sources.index(study.dataset) if study.dataset in sources else 0
        source = st.selectbox("From", sources, first)
        count = st.number_input("How many", 1, 200, 6)
        if st.form_submit_button("Draw pairs"):
            with then_refresh("The pairs are in the table. Check their answers."):
                checks.draw_known_pairs(context, study.name, purpose, source, count)


def _by_id_form(context: Context, study: StudyView) -> None:
    st.markdown("**Add one pair** of this dataset, with your own answer")
    low, high = float(study.scale.low), float(study.scale.high)
    with st.form("checks.add", border=False):
        purpose = _pick_purpose("checks.add.purpose")
        with st.container(horizontal=True):
            key = st.text_input("Pair id")
            score = st.number_input("Answer", low, high, step=1.0, format="%g")
        explanation = st.text_input("Explanation, shown after a practice pair")
        if st.form_submit_button("Add the pair"):
            with then_refresh("The pair is added."):
                checks.add_known_pair(context, study.name, purpose, key, score, explanation)


def _editor(context: Context, study: StudyView, known: list[checks.KnownPair]) -> None:
    rows = [
        {
            "Use": row.purpose,
            "Sentence 1": row.pair.sentence1,
            "Sentence 2": row.pair.sentence2,
            "Answer": row.score,
            "Explanation": row.explanation,
            "Remove": False,
        }
        for row in known
    ]
    answer = st.column_config.NumberColumn(
        min_value=study.scale.low, max_value=study.scale.high, required=True
    )
    # Sized to their text, long sentences would push the answers out of sight.
    wrapped = st.column_config.TextColumn(width="medium")
    with st.form("checks.edit", border=False):
        edited = st.data_editor(
            rows,
            disabled=["Use", "Sentence 1", "Sentence 2"],
            column_config={"Answer": answer, **dict.fromkeys(_TEXT_COLUMNS, wrapped)},
            placeholder="",
            row_height=WRAPPING_ROW_HEIGHT,
        )
        if st.form_submit_button("Save answers", type="primary"):
            changed = [
                replace(
                    row,
                    purpose="retired" if cells["Remove"] else row.purpose,
                    score=float(str(cells["Answer"])),
                    explanation=str(cells["Explanation"] or ""),
                )
                for row, cells in zip(known, edited, strict=True)
            ]
            with then_refresh("The answers are saved."):
                checks.change_known_pairs(context, study.name, changed)
