"""Disagreements, widest first, each with a way to settle it."""

from __future__ import annotations

import streamlit as st

from clinsts_core.pairs import Scale
from clinsts_core.store.pairs import StoredPair
from clinsts_core.store.rating.disputes import Opinion
from clinsts_core.ui.layout import empty_state
from clinsts_core.ui.messages import then_refresh
from clinsts_core.ui.pickers import pick_page
from clinsts_core.ui.text import differing_pair, plain, text_table
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.managing import DatasetSummary
from clinsts_core.workflows.rating import adjudication

_PAGE_SIZE = 5
_MOST_BUTTONS = 11
_SOURCES = {"ratings": "the raters' mean", "imported": "imported", "adjudicated": "adjudicated"}


def adjudication_tab(context: Context, dataset: DatasetSummary, round_name: str | None) -> None:
    total = adjudication.count_disagreements(context, dataset.name, round_name)
    if total:
        st.caption(
            f"{total:,} to settle, the widest disagreement first. Your score becomes the pair's "
            "reference score; the ratings and kappa stay as they are."
        )
    else:
        empty_state(
            "Nothing to adjudicate",
            "A pair appears here when its raters differ, or a re-rating differs from its label.",
        )
    offset = pick_page(total, "adjudication.page", _PAGE_SIZE)
    for case in adjudication.list_disagreements(
        context, dataset.name, round_name, offset, _PAGE_SIZE
    ):
        _case(context, dataset.scale, case.pair, case.opinions, "open")

    earlier = st.expander("Latest decisions", key="adjudication.latest", on_change="rerun")
    if earlier.open:
        with earlier:
            decisions = adjudication.list_settlements(context, dataset.name)
            if not decisions:
                st.caption("No pair has been settled yet.")
            for decision in decisions:
                st.caption(plain(f"Settled by {decision.author}. {decision.note}"))
                _case(context, dataset.scale, decision.pair, decision.opinions, "settled")


def _case(
    context: Context, scale: Scale, pair: StoredPair, opinions: list[Opinion], place: str
) -> None:
    key = f"settle-{place}-{pair.id}"
    with st.container(border=True, key=key):
        left, right = st.columns([3, 2])
        with left:
            differing_pair(*pair.texts, caption=_caption(pair))
        with right:
            text_table([_row(opinion) for opinion in opinions])
        form = st.form(f"{key}.form", border=False, enter_to_submit=False)
        with form.container(horizontal=True, vertical_alignment="center"):
            note = st.text_input(
                "Reason",
                key=f"{key}.note",
                max_chars=500,
                placeholder="Reason (optional)",
                label_visibility="collapsed",
            )
            # A group of their own, so that a narrow screen does not break the row of scores.
            with st.container(
                horizontal=True, vertical_alignment="center", gap="xsmall", width="content"
            ):
                score = _chosen_score(scale, pair, key)
        if score is not None:
            with then_refresh(f"Pair {pair.key} is settled at {score:g}."):
                adjudication.settle(context, pair.id, score, note)


def _chosen_score(scale: Scale, pair: StoredPair, key: str) -> float | None:
    if len(scale.points) > _MOST_BUTTONS:
        typed = st.number_input("Score", scale.low, scale.high, None, key=f"{key}.score", width=140)
        return typed if st.form_submit_button("Settle") else None
    st.markdown("**Settle at**", width="content")
    choices = {str(point): float(point) for point in scale.points}
    if pair.score is not None:
        choices[f"Keep {pair.score:.3g}"] = pair.score
    pressed = [score for label, score in choices.items() if st.form_submit_button(label)]
    return pressed[0] if pressed else None


def _caption(pair: StoredPair) -> str:
    if pair.score is None:
        return f"Pair {pair.key} · no reference score yet"
    return (
        f"Pair {pair.key} · reference score {pair.score:.3g} ({_SOURCES[str(pair.score_source)]})"
    )


def _row(opinion: Opinion) -> dict[str, object]:
    remarks = ["re-rating"] * opinion.rerating + ["not blind"] * (not opinion.blind)
    return {
        "Rater": f"{opinion.rater} ({', '.join(remarks)})" if remarks else opinion.rater,
        "Score": "skipped" if opinion.score is None else f"{opinion.score:g}",
        "Comment": "\n".join(opinion.comments) or None,
    }
