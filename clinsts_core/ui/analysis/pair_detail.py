"""One pair, opened: its scores, ratings and neighbours, and what drives its prediction."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from clinsts_core.analysis.importance import WordEffect
from clinsts_core.pairs import TextPair
from clinsts_core.ui.analysis.actions import send_button
from clinsts_core.ui.layout import open_tab
from clinsts_core.ui.messages import errors_shown, notice
from clinsts_core.ui.text import Mark, differing_pair, plain, sentence_pair, text_table
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.workflows.analysis import inspecting
from clinsts_core.workflows.analysis.exploring import MapView
from clinsts_core.workflows.analysis.inspecting import PairDetail
from clinsts_core.workflows.context import Context

_BLUE, _ORANGE = 0, 1
_TABS = ("Scores and ratings", "Nearest training pairs", "What drives the score", "Edit and score")
_LEAST_EFFECT = 0.05
_MOST_WORDS_LISTED = 8


def pair_detail(
    context: Context, run: str, pair_id: int, view: MapView | None, doubt: str = ""
) -> None:
    detail = inspecting.inspect_pair(context, pair_id)
    pair = detail.pair
    with st.container(border=True, key="open_pair"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Pair {plain(pair.key)}**", width="content")
            st.caption("Click a row above to open another.", width="stretch")
            send_button(context, run, [pair_id], "Send this pair to be rated", key="pair")
        if doubt:
            notice(f"{doubt}.")
        differing_pair(*pair.texts, caption=_facts(detail))
        with open_tab(_TABS, "errors.pair_tab") as tab, errors_shown():
            if tab == "Scores and ratings":
                _scores_and_ratings(detail)
            elif tab == "Nearest training pairs":
                _neighbours(context, view, pair_id)
            elif tab == "What drives the score":
                _warn_if_learnt(detail, run)
                _drivers(context, run, pair.texts)
            else:
                _warn_if_learnt(detail, run)
                _edit(context, run, pair_id, pair.texts)


def _facts(detail: PairDetail) -> str:
    pair, score = detail.pair, "no score yet"
    if pair.score is not None:
        score = f"score {pair.score:.3g} on {detail.scale} ({pair.score_source})"
    return f"{detail.dataset} · {pair.split or 'train'} · {score} · differing words are marked"


def _scores_and_ratings(detail: PairDetail) -> None:
    runs_column, ratings_column = st.columns(2)
    label = None if detail.pair.score is None else detail.scale.to_common(detail.pair.score)
    with runs_column:
        text_table(
            [
                {"Run": name, "Predicted": score, "Error": None if label is None else score - label}
                for name, score in detail.held_out_scores.items()
            ]
        )
        known = "Every run that has" if detail.held_out_scores else "No run has"
        st.caption(f"{known} a held-out prediction for this pair, on 0-5.")
    with ratings_column:
        text_table(
            [
                {
                    "Rater": f"{one.rater} (rated again)" if one.rerating else one.rater,
                    "Rating": "skipped" if one.score is None else f"{one.score:g}",
                    "Comments": "\n".join(one.comments),
                }
                for one in detail.opinions
            ]
        )
        if not detail.opinions:
            st.caption("Nobody has rated this pair here.")


def _neighbours(context: Context, view: MapView | None, pair_id: int) -> None:
    if view is None:
        st.caption("Make a map to see them.")
        return
    found = inspecting.nearest_training_pairs(context, view, pair_id)
    text_table(
        [
            {
                "Id": one.key,
                "Sentence 1": one.sentence1,
                "Sentence 2": one.sentence2,
                "Score": label,
            }
            for one, label in found
        ]
    )
    st.caption("The closest in topic first." if found else "This map has none for this pair.")


def _warn_if_learnt(detail: PairDetail, run: str) -> None:
    if run in detail.learnt_by:
        notice(
            "The finished run, which scores here, was trained on this pair. It may remember the "
            "label, and lose it with any change of words. To learn why it errs, open a test pair.",
            "warning",
        )


def _drivers(context: Context, run: str, pair: TextPair) -> None:
    with st.spinner("Leaving each word out in turn"):
        effects = inspecting.explain_pair(context, run, pair)
    sentence_pair(
        *pair,
        marks=(_effect_marks(effects[0]), _effect_marks(effects[1])),
        caption="Blue words raise the score and orange words lower it, by leaving each out.",
    )
    rows = [
        (one.effect, number, text[one.start : one.end])
        for number, (text, own) in enumerate(zip(pair, effects, strict=True), start=1)
        for one in own
    ]
    strongest = sorted(rows, key=lambda row: -abs(row[0]))[:_MOST_WORDS_LISTED]
    text_table(
        [
            {"Word": word, "In": f"sentence {number}", "Effect on the score": f"{effect:+z.2f}"}
            for effect, number, word in strongest
        ]
    )


def _effect_marks(effects: Sequence[WordEffect]) -> list[Mark]:
    return [
        Mark(one.start, one.end, _BLUE if one.effect > 0 else _ORANGE, f"{one.effect:+z.2f}")
        for one in effects
        if abs(one.effect) >= _LEAST_EFFECT
    ]


def _edit(context: Context, run: str, pair_id: int, pair: TextPair) -> None:
    with st.form(f"errors.edit.{pair_id}", border=False):
        left, right = st.columns(2)
        edited = left.text_area("Sentence 1", pair[0]), right.text_area("Sentence 2", pair[1])
        st.form_submit_button("Score again", type="primary")
    before, _ = inspecting.score_typed_pair(context, run, pair)
    after, _ = inspecting.score_typed_pair(context, run, edited)
    tiles(
        [
            Tile("As stored", before),
            Tile("As edited", after),
            Tile("Change", after - before, style="+z.2f"),
        ]
    )
    st.caption("Nothing is saved.")
