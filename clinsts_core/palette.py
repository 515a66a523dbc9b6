"""Colours and text for figures. The colours suit colour-blind readers, on light and on dark."""

from __future__ import annotations

import html

ACCENT = "#1b87a0"
MUTED = "#8a99a3"
# Okabe and Ito's colours, then some of Paul Tol's, without those that vanish on white or black.
CATEGORICAL = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#999933",
    "#aa4499",
    "#44aa99",
    "#8a99a3",
)
# Light enough for figures in INK to be read on every shade.
SEQUENTIAL = ("#f3fafb", "#c4e4ec", "#82c5d6", "#35a0ba")
INK = "#16232b"


def translucent(colour: str, alpha: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{alpha})"


def plot_text(text: str) -> str:
    """Users' text for a hover label, legend or axis, where Plotly reads HTML, TeX and %{fields}."""
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")
