"""Editing a dataset's guideline, and reading its earlier versions."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import streamlit as st

from clinsts_core.errors import InputError
from clinsts_core.guideline import Example, Guideline, Level, Wording
from clinsts_core.ui.dialogs import confirm_button
from clinsts_core.ui.i18n import LANGUAGE_NAMES
from clinsts_core.ui.messages import then_refresh
from clinsts_core.ui.studies.kept_table import Row, kept_table
from clinsts_core.ui.text import WRAPPING_ROW_HEIGHT
from clinsts_core.ui.times import local_time
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import DatasetSummary
from clinsts_core.workflows.rating.guidelines import Edition, list_editions, publish_guideline

# By dataset. New keys are the only way to empty the fields.
_DISCARDED = "guideline.discarded"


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
        "version, and the Agreement page marks each change. Your draft is kept until you publish "
        "it, or close or reload this browser tab."
    )
    # The version that this lead began with, so that another's later edit is noticed.
    seen_key = f"guideline.{dataset.id}.seen"
    seen = st.session_state.setdefault(seen_key, editions[-1].version)
    titles = {edition.version: _title(edition) for edition in editions[seen::-1]}
    discarded: Counter[int] = st.session_state.setdefault(_DISCARDED, Counter())
    key = f"guideline.{dataset.id}.{seen}.{discarded[dataset.id]}"
    version = st.selectbox(
        "Start from",
        list(titles),
        format_func=titles.__getitem__,
        width=560,
        key=key,
        persist_state="session",
    )
    key = f"{key}.{version}"
    drafts = {}
    for code, tab in zip(LANGUAGE_NAMES, st.tabs(list(LANGUAGE_NAMES.values())), strict=True):
        with tab:
            drafts[code] = _edit(editions[version].guideline.wording(code), f"{key}.{code}")
    note = st.text_input(
        "What changed, and why", key=f"{key}.note", max_chars=200, persist_state="session"
    )
    with st.container(horizontal=True):
        publish = st.button(f"Publish as version {seen + 1}", type="primary")
        confirm_button(
            "Discard the draft",
            "Undo every change that is not published?",
            lambda: discarded.update([dataset.id]),
            key="guideline.discard",
        )
    if publish:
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
    introduction = st.text_area(
        "Introduction", wording.introduction, key=f"{key}.introduction", persist_state="session"
    )
    st.caption("The scores, then their examples. Double-click a cell to change it.")
    levels = kept_table(
        [level.model_dump(exclude={"examples"}) for level in wording.levels],
        column_config={
            "score": st.column_config.NumberColumn("Score", disabled=True, pinned=True),
            "label": "Label",
            "definition": st.column_config.TextColumn("One-line definition", width="large"),
        },
        key=f"{key}.levels",
    )
    scores = [level.score for level in wording.levels]
    examples = kept_table(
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
        num_rows="dynamic",
        key=f"{key}.examples",
    )
    advice = st.text_area(
        "Further advice",
        wording.advice,
        key=f"{key}.advice",
        height="content",
        persist_state="session",
    )
    return Draft(introduction, levels, examples, advice)


def _texts(row: Row, *names: str) -> Row:
    """An emptied cell comes back as None or NaN."""
    return {name: row[name] if isinstance(row[name], str) else "" for name in names}
