"""What to do next, and the loop of which it is a step."""

from __future__ import annotations

import streamlit as st

from clinsts_core.models.base import FEWEST_PAIRS
from clinsts_core.ui.layout import page_link
from clinsts_core.ui.text import as_html
from clinsts_core.workflows.overview import Overview, Step

# A title, advice, the page to open, its link's label, and what the address calls the subject.
_NEXT_STEPS: dict[Step, tuple[str, str, str, str, str]] = {
    "collect": (
        "Bring in your first sentence pairs",
        "Import a spreadsheet of pairs, or mine pairs from clinical notes.",
        "datasets",
        "Import or mine pairs",
        "",
    ),
    "explore demo": (
        "Look around with the demo",
        "Every page has something to show. Rate a few pairs first, then bring in your own on "
        "the Datasets page.",
        "annotate",
        "Rate a pair",
        "",
    ),
    "rate": (
        "Rate the pairs of {name}",
        f"A first model needs {FEWEST_PAIRS} scored pairs. Start on your own, or set "
        "up a study for several raters.",
        "annotate",
        "Start rating",
        "dataset",
    ),
    "train": (
        "Train a model on {name}",
        "It has enough scored pairs. The lexical model needs no download and takes seconds.",
        "train",
        "Train a model",
        "dataset",
    ),
    "retrain": (
        "Train again on {name}",
        "Its labels have changed since its latest run was trained.",
        "train",
        "Train a model",
        "dataset",
    ),
    "find errors": (
        "See where {name} fails",
        "Its errors fall into clusters, which show what to rate next and which labels to check.",
        "errors",
        "Explore the errors",
        "run",
    ),
}

_LOOP = (
    ("Collect", "Import pairs, or mine them from notes.", "datasets", "Datasets"),
    ("Rate", "Score each pair with one key, alone or as a team.", "annotate", "Annotate"),
    ("Agree", "Track weighted kappa, and settle disagreements.", "agreement", "Agreement"),
    ("Train", "Fit a quick model, or fine-tune an encoder.", "train", "Train"),
    ("Compare", "Test whether one run is really better.", "compare", "Compare"),
    ("Find failures", "See where a model errs, then rate again.", "errors", "Errors"),
)


def next_step_card(overview: Overview) -> None:
    step, name = overview.next_step()
    title, advice, page, action, parameter = _NEXT_STEPS[step]
    with st.container(border=True, height="stretch", key="next_step"):
        card_text("Next step", title.format(name=name), advice)
        page_link(page, action, **({parameter: name} if parameter else {}))


def loop_cards() -> None:
    st.subheader("How the work goes", anchor=False)
    with st.container(key="loop"):
        for number, (title, summary, page, label) in enumerate(_LOOP, 1):
            with st.container(border=True, height="stretch", vertical_alignment="distribute"):
                card_text(f"Step {number}", title, summary)
                page_link(page, label)


def card_text(kicker: str, title: str, text: str) -> None:
    st.html(
        f'<div class="cs-card"><small>{as_html(kicker)}</small>'
        f"<h3>{as_html(title)}</h3><p>{as_html(text)}</p></div>"
    )
