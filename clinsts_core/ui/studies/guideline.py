"""Editing a dataset's guideline, and reading its earlier versions."""

from __future__ import annotations

from typing import Any, NamedTuple

import streamlit as st

from clinsts_core.errors import InputError
from clinsts_core.guideline import Example, Guideline, Level, Wording
from clinsts_core.ui.i18n import LANGUAGE_NAMES
from clinsts_core.ui.studies.actions import WRAPPING_ROW_HEIGHT, then_refresh
from clinsts_core.ui.times import local_time
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import DatasetSummary
from clinsts_core.workflows.rating.guidelines import Edition, list_editions, publish_guideline

Row = dict[str, Any]


class Draft(NamedTuple):
    """One language's fields and tables, as the lead left them."""

    introduction: str
    levels: list[Row]
    examples: list[Row]
    advice: str

    def wording(self) -> Wording:
        examples: dict[int, list[Example]] = {level["score"]: [] for level in self.levels}
        for row in self.examples:
            texts = _texts(row, "first", "second", "why")
            if not any(texts.values()):
                continue
            if row["score"] not in examples:
                raise InputError(
                    "An example has no score.", "Choose one in its first cell, then publish."
                )
            examples[row["score"]].append(Example(**texts))
        levels = tuple(
            Level(
                score=level["score"],
                **_texts(level, "label", "definition"),
                examples=tuple(examples[level["score"]]),
            )
            for level in self.levels
        )
        return Wording(introduction=self.introduction, levels=levels, advice=self.advice)


def guideline_tab(context: Context, dataset: DatasetSummary) -> None:
    editions = list_editions(context, dataset.name)
    st.caption(
        "Raters see the latest version at once, in their own language. Each rating records its "
        "version, and the Agreement page marks each change. Publish before you leave this tab: "
        "a draft is not kept."
    )
    # The version that this lead began with, so that another's later edit is noticed.
    seen_key = f"guideline.{dataset.id}.seen"
    seen = st.session_state.setdefault(seen_key, editions[-1].version)
    titles = {edition.version: _title(edition) for edition in editions[seen::-1]}
    version = st.selectbox("Start from", list(titles), format_func=titles.__getitem__, width=560)
    key = f"guideline.{dataset.id}.{version}"
    with st.form(key, border=False, enter_to_submit=False):
        drafts = {}
        for code, tab in zip(LANGUAGE_NAMES, st.tabs(list(LANGUAGE_NAMES.values())), strict=True):
            with tab:
                drafts[code] = _edit(editions[version].guideline.wording(code), f"{key}.{code}")
        note = st.text_input("What changed, and why", key=f"{key}.note", max_chars=200)
        if st.form_submit_button(f"Publish as version {seen + 1}", type="primary"):
            with then_refresh("The new guideline is published."):
                guideline = Guideline(en=drafts["en"].wording(), ja=drafts["ja"].wording())
                st.session_state[seen_key] = publish_guideline(
                    context, dataset.name, guideline, note, based_on=seen
                )


def _title(edition: Edition) -> str:
    if edition.time is None:
        return "The built-in guideline"
    facts = (f"Version {edition.version}", local_time(edition.time), edition.author, edition.note)
    return " · ".join(filter(None, facts))


def _edit(wording: Wording, key: str) -> Draft:
    introduction = st.text_area("Introduction", wording.introduction, key=f"{key}.introduction")
    levels: list[Row] = st.data_editor(
        [level.model_dump(exclude={"examples"}) for level in wording.levels],
        column_config={
            "score": st.column_config.NumberColumn("Score", disabled=True, pinned=True),
            "label": "Label",
            "definition": st.column_config.TextColumn("One-line definition", width="large"),
        },
        placeholder="",
        key=f"{key}.levels",
    )
    scores = [level.score for level in wording.levels]
    examples: list[Row] = st.data_editor(
        [
            {"score": level.score, **example.model_dump()}
            for level in wording.levels
            for example in level.examples
        ]
        or [{"score": scores[0], "first": "", "second": "", "why": ""}],
        column_config={
            # Not `required`: Streamlit drops a row that lacks a required cell, without a word.
            "score": st.column_config.SelectboxColumn("Score", options=scores, pinned=True),
            "first": st.column_config.TextColumn("Example sentence 1", width="medium"),
            "second": st.column_config.TextColumn("Example sentence 2", width="medium"),
            "why": st.column_config.TextColumn("Why this score", width="medium"),
        },
        row_height=WRAPPING_ROW_HEIGHT,
        height="content",
        placeholder="",
        num_rows="dynamic",
        key=f"{key}.examples",
    )
    advice = st.text_area("Further advice", wording.advice, key=f"{key}.advice", height="content")
    return Draft(introduction, levels, examples, advice)


def _texts(row: Row, *names: str) -> Row:
    """An emptied cell comes back as None or NaN."""
    return {name: row[name] if isinstance(row[name], str) else "" for name in names}
