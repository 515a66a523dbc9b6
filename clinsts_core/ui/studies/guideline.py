"""Editing a dataset's guideline, and reading its earlier versions."""

from __future__ import annotations

from typing import Any

import streamlit as st

from clinsts_core.guideline import Example, Guideline, Level, Wording
from clinsts_core.ui.i18n import LANGUAGE_NAMES
from clinsts_core.ui.studies.actions import then_refresh
from clinsts_core.ui.times import local_time
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import DatasetSummary
from clinsts_core.workflows.rating.guidelines import Edition, list_editions, publish_guideline


def guideline_tab(context: Context, dataset: DatasetSummary) -> None:
    editions = list_editions(context, dataset.name)
    st.caption(
        "Raters see the latest version at once, in their own language. Each rating records its "
        "version, and the Agreement page marks each change."
    )
    # The version that this lead began with, so that another's later edit is noticed.
    seen_key = f"guideline.{dataset.id}.seen"
    seen = st.session_state.setdefault(seen_key, editions[-1].version)
    titles = {edition.version: _title(edition) for edition in editions[seen::-1]}
    version = st.selectbox("Start from", list(titles), format_func=titles.__getitem__, width=560)
    key = f"guideline.{dataset.id}.{version}"
    with st.form(key, border=False, enter_to_submit=False):
        wordings = {}
        for code, tab in zip(LANGUAGE_NAMES, st.tabs(list(LANGUAGE_NAMES.values())), strict=True):
            with tab:
                wordings[code] = _edit(editions[version].guideline.wording(code), f"{key}.{code}")
        note = st.text_input("What changed, and why", key=f"{key}.note", max_chars=200)
        if st.form_submit_button(f"Publish as version {seen + 1}", type="primary"):
            with then_refresh("The new guideline is published."):
                guideline = Guideline(en=wordings["en"], ja=wordings["ja"])
                st.session_state[seen_key] = publish_guideline(
                    context, dataset.name, guideline, note, based_on=seen
                )


def _title(edition: Edition) -> str:
    if edition.time is None:
        return "The built-in guideline"
    facts = (f"Version {edition.version}", local_time(edition.time), edition.author, edition.note)
    return " · ".join(filter(None, facts))


def _edit(wording: Wording, key: str) -> Wording:
    introduction = st.text_area("Introduction", wording.introduction, key=f"{key}.introduction")
    levels: list[dict[str, Any]] = st.data_editor(
        [level.model_dump(exclude={"examples"}) for level in wording.levels],
        column_config={
            "score": st.column_config.NumberColumn("Score", disabled=True, width=60),
            "label": "Label",
            "definition": st.column_config.TextColumn("One-line definition", width="large"),
        },
        key=f"{key}.levels",
    )
    scores = [level.score for level in wording.levels]
    examples: list[dict[str, Any]] = st.data_editor(
        [
            {"score": level.score, **example.model_dump()}
            for level in wording.levels
            for example in level.examples
        ]
        or [{"score": scores[0], "first": "", "second": "", "why": ""}],
        column_config={
            "score": st.column_config.SelectboxColumn("Score", options=scores, required=True),
            "first": "Example sentence 1",
            "second": "Example sentence 2",
            "why": "Why this score",
        },
        num_rows="dynamic",
        key=f"{key}.examples",
    )
    advice = st.text_area("Further advice", wording.advice, key=f"{key}.advice", height="content")
    edited = tuple(
        Level(
            score=level["score"],
            **_texts(level, "label", "definition"),
            examples=tuple(
                Example(**texts)
                for row in examples
                if row["score"] == level["score"]
                and any((texts := _texts(row, "first", "second", "why")).values())
            ),
        )
        for level in levels
    )
    return Wording(introduction=introduction, levels=edited, advice=advice)


def _texts(row: dict[str, Any], *names: str) -> dict[str, Any]:
    """An emptied cell comes back as None or NaN."""
    return {name: row[name] if isinstance(row[name], str) else "" for name in names}
