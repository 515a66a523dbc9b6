"""Searching a dataset's pairs, and looking at one of them."""

from __future__ import annotations

import streamlit as st

from clinsts_core.datasets.tables.source import cell_text
from clinsts_core.store.browsing import Kind, PairFilter
from clinsts_core.store.pairs import StoredPair
from clinsts_core.ui.layout import empty_state
from clinsts_core.ui.messages import notice, then_refresh
from clinsts_core.ui.pickers import pick_page
from clinsts_core.ui.text import sentence_pair, text_table
from clinsts_core.ui.times import local_time
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets import browsing
from clinsts_core.workflows.datasets.managing import DatasetSummary

SECTION_KEY = "datasets.section"
_KIND_KEY = "datasets.kind"
_PAIRS_A_PAGE = 20
_KINDS: dict[Kind, str] = {
    "all": "All pairs",
    "scored": "With a score",
    "unscored": "Unrated",
    "conflicting": "Repeated, with conflicting scores",
    "shared": "Test pairs sharing a training sentence",
    "excluded": "Excluded",
}


def show_only(kind: Kind) -> None:
    st.session_state.update({SECTION_KEY: "Pairs", _KIND_KEY: kind})


def pair_browser(context: Context, dataset: DatasetSummary) -> None:
    wanted = _filter(dataset)
    total = browsing.count_matching(context, dataset.name, wanted)
    if not total:
        empty_state("No pair matches", "Try other words, or fewer filters.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        offset = pick_page(total, f"datasets.page.{dataset.id}.{hash(wanted)}", _PAIRS_A_PAGE)
        if total <= _PAIRS_A_PAGE:
            st.caption(f"{total} pair{'s' * (total != 1)}", width="stretch")
        found = browsing.find_pairs(context, dataset.name, wanted, offset, _PAIRS_A_PAGE)
        pairs = {pair.key: pair for pair in found}
        opened = st.selectbox(
            "Open a pair",
            list(pairs),
            index=None,
            format_func=lambda key: f"{key} · {pairs[key].sentence1[:40]}",
            placeholder="Open a pair: its ratings, metadata and exclusion",
            label_visibility="collapsed",
            width=420,
        )
    if opened is not None:
        with st.container(border=True):
            _details(context, dataset, pairs[opened])
    text_table([_row(pair) for pair in found])


def _filter(dataset: DatasetSummary) -> PairFilter:
    search_column, kind_column, split_column, score_column = st.columns([3, 3, 1.5, 2])
    text = search_column.text_input(
        "Search", placeholder="Words or an id", icon=":material/search:"
    )
    kind = kind_column.selectbox("Show", _KINDS, format_func=_KINDS.__getitem__, key=_KIND_KEY)
    split = split_column.selectbox("Split", ("train", "dev", "test"), None, placeholder="Any")
    whole = (dataset.scale.low, dataset.scale.high)
    scores = score_column.slider("Score", *whole, value=whole)
    return PairFilter(text, split, None if scores == whole else scores, kind)


def _row(pair: StoredPair) -> dict[str, object]:
    return {
        "Id": pair.key,
        "First sentence": pair.sentence1,
        "Second sentence": pair.sentence2,
        "Score": _shown(pair.score),
        "Split": "excluded" if pair.excluded_reason is not None else pair.split,
    }


def _shown(score: float | None) -> float | None:
    return int(score) if score is not None and score.is_integer() else score


def _details(context: Context, dataset: DatasetSummary, pair: StoredPair) -> None:
    score = "Unrated" if pair.score is None else f"Score {pair.score:.3g} ({pair.score_source})"
    sentence_pair(*pair.texts, caption=f"{pair.key} · {score}")
    text_table(
        [
            {
                "When": local_time(judgement.time),
                "What": judgement.kind,
                "Who": judgement.author,
                "Score": _shown(judgement.score),
                "Note": judgement.note,
            }
            for judgement in browsing.judgements_of(context, dataset.name, pair.key)
        ]
    )
    text_table([{"Metadata": name, "Value": cell_text(v)} for name, v in pair.details.items()])
    if pair.excluded_reason is not None:
        notice(f"Excluded: {pair.excluded_reason}", "warning")
        if st.button("Take it back in"):
            _set_exclusion(context, dataset, pair, None)
        return
    with st.form(f"datasets.exclude.{pair.id}", border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        reason = row.text_input(
            "Reason to exclude it", help="An excluded pair is kept, but not rated or trained on."
        )
        submitted = row.form_submit_button("Exclude")
    if submitted:
        _set_exclusion(context, dataset, pair, reason)


def _set_exclusion(
    context: Context, dataset: DatasetSummary, pair: StoredPair, reason: str | None
) -> None:
    with then_refresh("The pair is back in." if reason is None else "The pair is excluded."):
        browsing.set_exclusion(context, dataset.name, pair.key, reason)
