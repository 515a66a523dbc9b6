"""The graph, the two things being compared, and the arithmetic between them."""

from __future__ import annotations

from dataclasses import asdict
from functools import cache
from typing import TYPE_CHECKING

import streamlit as st

from clinsts_core.medication.drawing import canvas_asset, canvas_script, drawing
from clinsts_core.medication.explanation import (
    Explanation,
    explain_drugs,
    linked_drugs,
    unknown_drugs,
)
from clinsts_core.medication.rules import Rules
from clinsts_core.pairs import TextPair
from clinsts_core.ui.medication.working import working_html
from clinsts_core.ui.text import plain, text_table
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.medication import graphs
from clinsts_core.workflows.medication.graphs import OpenGraph

if TYPE_CHECKING:
    from streamlit.components.v2.types import ComponentRenderer

PRESCRIPTIONS, DRUGS = "Prescriptions", "Drugs"
# What is being compared. It outlives the widgets, which are dropped when another tab is open.
_CHOICE = "medication.choice"
_CANVAS = "medication.canvas"
_LONGEST_TEXT = 1000
_MOST_EDGE_PAIRS = 100
_MOST_UNKNOWN = 12


def compare_texts(texts: TextPair) -> None:
    st.session_state[_CHOICE].update(mode=PRESCRIPTIONS, text0=texts[0], text1=texts[1])


def open_on_example(context: Context, graph: OpenGraph) -> None:
    """Chooses what to compare when a graph is first shown."""
    identity = (graph.name, graph.run_id)
    if st.session_state.get(_CHOICE, {}).get("graph") == identity:
        return
    st.session_state[_CHOICE] = {"graph": identity, "mode": DRUGS, "text0": "", "text1": ""}
    if texts := graphs.opening_pair(context, graph):
        compare_texts(texts)
    elif drugs := linked_drugs(graph.own):
        st.session_state[_CHOICE].update(drug0=drugs[0], drug1=drugs[1])


def graph_tab(context: Context, graph: OpenGraph, rules: Rules) -> None:
    choice = st.session_state[_CHOICE]
    prescriptions = graph.under(rules)
    _inputs(sorted(prescriptions.graph.network))
    texts: TextPair | None = (choice["text0"], choice["text1"])
    drugs = (choice.get("drug0"), choice.get("drug1"))
    found: Explanation | None = None
    if choice["mode"] == DRUGS:
        texts = None
        if all(drugs):
            found = explain_drugs(prescriptions, graph.lexicon, drugs)
    elif texts and all(text.strip() for text in texts):
        found = graphs.explain_prescriptions(context, graph, texts, rules)
        if found.agents:
            choice["drug0"], choice["drug1"] = found.agents

    with st.container(horizontal=True, gap="medium", key="medication-columns"):
        with st.container(key="medication-canvas"):
            clicks = _canvas()(
                key=_CANVAS,
                data={
                    "drawing": drawing(prescriptions, graph.lexicon),
                    "route": asdict(found.route) if found and found.route else None,
                    "ends": [
                        a
                        for a in (found and found.agents) or ()
                        if a in prescriptions.graph.network
                    ],
                },
                on_pair_change=_compare_clicked,
                on_edge_change=lambda: None,
            )
        with st.container(key="medication-working"):
            if found is None:
                st.caption("Click two drugs in the graph, or fill in both boxes above.")
            else:
                st.html(working_html(found, prescriptions, texts))
    _name_the_unknown(unknown_drugs(prescriptions, graph.lexicon))
    if clicks.edge:
        _edge_dialog(context, graph, rules, *map(str, clicks.edge))


def _name_the_unknown(names: list[str]) -> None:
    if names:
        shown = ", ".join(names[:_MOST_UNKNOWN]) + ", …" * (len(names) > _MOST_UNKNOWN)
        st.caption(
            f"Not in the lexicon, so drawn as written: {plain(shown)}. If these are drugs, add "
            "their names under Parser and lexicon."
        )


@cache
def _canvas() -> ComponentRenderer:
    return st.components.v2.component(
        "clinsts_medication_graph",
        html=canvas_asset("canvas.html"),
        css=canvas_asset("style.css") + canvas_asset("working.css"),
        js=f"{canvas_script()}\n{canvas_asset('component.js')}",
        # vis-network looks for its canvas in the document itself.
        isolate_styles=False,
    )


def _compare_clicked() -> None:
    if pair := st.session_state[_CANVAS].get("pair"):
        st.session_state[_CHOICE].update(mode=DRUGS, drug0=str(pair[0]), drug1=str(pair[1]))


def _bound(name: str) -> str:
    """The key of a widget that shows this part of the choice."""
    st.session_state[f"medication.{name}"] = st.session_state[_CHOICE].get(name)
    return f"medication.{name}"


def _keep(name: str) -> None:
    st.session_state[_CHOICE][name] = st.session_state[f"medication.{name}"]


def _inputs(agents: list[str]) -> None:
    choice = st.session_state[_CHOICE]
    with st.container(horizontal=True, vertical_alignment="center", key="medication-inputs"):
        st.segmented_control(
            "Compare",
            [PRESCRIPTIONS, DRUGS],
            required=True,
            label_visibility="collapsed",
            key=_bound("mode"),
            on_change=_keep,
            args=("mode",),
        )
        for side, ordinal in enumerate(("First", "Second")):
            if choice["mode"] == PRESCRIPTIONS:
                name = f"text{side}"
                st.text_input(
                    f"{ordinal} prescription",
                    placeholder=f"{ordinal} prescription, in English or Japanese",
                    max_chars=_LONGEST_TEXT,
                    label_visibility="collapsed",
                    autocomplete="off",
                    key=_bound(name),
                    on_change=_keep,
                    args=(name,),
                )
                continue
            name = f"drug{side}"
            typed = [choice[name]] if choice.get(name) and choice[name] not in agents else []
            st.selectbox(
                f"{ordinal} drug",
                [*agents, *typed],
                index=None,
                accept_new_options=True,
                placeholder=f"{ordinal} drug or brand",
                label_visibility="collapsed",
                key=_bound(name),
                on_change=_keep,
                args=(name,),
            )


@st.dialog("The rated pairs behind this edge", width="large")
def _edge_dialog(context: Context, graph: OpenGraph, rules: Rules, first: str, second: str) -> None:
    pairs = graphs.pairs_behind_edge(context, graph, first, second, rules)
    if not pairs:
        return
    mean = sum(pair.weight for pair in pairs) / len(pairs)
    sign = "+" if rules == "paper" else "−"
    st.markdown(
        f"**{plain(first)} – {plain(second)}** weighs **{mean:.2f}**: the mean of each pair's "
        f"score {sign} shift, held within 0–5."
    )
    gone = ("(deleted since the run was trained)", "")
    text_table(
        [
            {
                "Sentence 1": (pair.texts or gone)[0],
                "Sentence 2": (pair.texts or gone)[1],
                "Score": pair.score,
                "Shift": pair.shift,
                "Weight": pair.weight,
            }
            for pair in pairs[:_MOST_EDGE_PAIRS]
        ]
    )
    if len(pairs) > _MOST_EDGE_PAIRS:
        st.caption(f"The first {_MOST_EDGE_PAIRS} of {len(pairs):,} pairs.")
