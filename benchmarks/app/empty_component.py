"""The peer of the rating card: a Streamlit app whose one component echoes each key press."""

import streamlit as st

SCRIPT = """
export default function ({ data, parentElement, setStateValue }) {
  parentElement.querySelector("#sentence-1").textContent = data.presses;
  window.onkeydown = () => setStateValue("presses", data.presses + 1);
}
"""


@st.fragment
def echo() -> None:
    presses = st.session_state.get("echo", {}).get("presses") or 0
    component(key="echo", data={"presses": presses}, on_presses_change=lambda: None)


component = st.components.v2.component("echo", js=SCRIPT, html='<p id="sentence-1"></p>')
echo()
