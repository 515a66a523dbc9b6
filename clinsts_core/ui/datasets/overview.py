"""What a dataset holds, and what could make a test on it misleading."""

from __future__ import annotations

import streamlit as st

from clinsts_core.analysis.figures.datasets import length_histogram, score_histogram
from clinsts_core.store.browsing import Kind
from clinsts_core.ui.charts import show_chart
from clinsts_core.ui.datasets.pairs import SECTION_KEY, show_only
from clinsts_core.ui.layout import empty_state
from clinsts_core.ui.text import badges, plain
from clinsts_core.ui.tiles import Tile, tiles
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.datasets.browsing import DatasetProfile, profile_dataset
from clinsts_core.workflows.datasets.managing import DatasetSummary, count_ratings

_LANGUAGES = {"en": "English", "ja": "Japanese", "mixed": "English and Japanese"}


def headline(context: Context, dataset: DatasetSummary) -> None:
    # The picker above already says what a demo dataset is.
    note = "" if dataset.is_demo else dataset.note
    badges(*filter(None, (_LANGUAGES[dataset.language], f"scale {dataset.scale}", note)))
    if dataset.description:
        st.caption(plain(dataset.description))
    unscored = dataset.pairs - dataset.excluded - dataset.scored
    tiles(
        [
            Tile("Pairs", dataset.pairs, f"{dataset.excluded:,} excluded" * bool(dataset.excluded)),
            Tile("With a score", dataset.scored, f"{unscored:,} unrated" * bool(unscored)),
            Tile("Training", dataset.train, help="Pairs with no split count as training pairs."),
            Tile("Test", dataset.test, f"and {dataset.dev:,} for development" * bool(dataset.dev)),
            Tile("Ratings", count_ratings(context, dataset.name)),
        ]
    )


def overview(context: Context, dataset: DatasetSummary) -> None:
    profile = profile_dataset(context, dataset.name)
    left, right = st.columns(2, gap="large")
    with left:
        if profile.scores:
            show_chart(score_histogram(profile.scores, dataset.scale))
        else:
            advice = "Have the pairs rated in a study, or import a file with their scores."
            empty_state("No pair has a score yet", advice, "studies", "Set up a study")
    with right:
        if profile.lengths:
            show_chart(length_histogram(profile.lengths))
    left, right = st.columns(2, gap="large", border=True)
    with left:
        _conflicts(profile)
    with right:
        _shared_sentences(dataset, profile)


def _conflicts(profile: DatasetProfile) -> None:
    st.markdown(f"**Repeated pairs with conflicting scores: {profile.conflicting:,}**")
    if profile.conflicting:
        st.caption("The same two sentences occur more than once, and their scores differ.")
        _list_button("conflicting")
    else:
        st.caption("No two copies of a pair have different scores.")


def _shared_sentences(dataset: DatasetSummary, profile: DatasetProfile) -> None:
    if not dataset.test:
        st.markdown("**There are no test pairs yet**")
        st.caption("A model is judged on pairs that it was not trained on.")
        st.button(
            "Split the dataset", on_click=st.session_state.update, args=({SECTION_KEY: "Split"},)
        )
        return
    sharing = profile.test_sharing_a_sentence
    st.markdown(
        f"**Test pairs that share a sentence with training: {sharing:,} of {dataset.test:,} "
        f"({sharing / dataset.test:.0%})**"
    )
    if sharing:
        st.caption("They can make a model look better than it is. A split by sentence has none.")
        _list_button("shared")
    else:
        st.caption("Every sentence of the test pairs is new to a model trained here.")


def _list_button(kind: Kind) -> None:
    st.button("Show them", key=f"datasets.show.{kind}", on_click=show_only, args=(kind,))
