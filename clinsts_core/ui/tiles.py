"""A row of headline figures, each with its interval or the reason why it is undefined."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from clinsts_core.estimate import Estimate
from clinsts_core.ui.text import as_html


@dataclass(frozen=True)
class Tile:
    label: str
    value: Estimate | float | str
    note: str = ""
    help: str | None = None
    style: str = ".2f"


def tiles(row: Sequence[Tile]) -> None:
    st.html(f'<div class="cs-tiles">{"".join(_tile_html(tile) for tile in row)}</div>')


def _tile_html(tile: Tile) -> str:
    figure, details = _figure_and_details(tile.value, tile.style)
    notes = "".join(f"<small>{as_html(line)}</small>" for line in (*details, tile.note) if line)
    hint = f' tabindex="0" data-help="{as_html(tile.help)}"' if tile.help else ""
    return (
        f'<div class="cs-tile"{hint}><span>{as_html(tile.label)}</span>'
        f"<strong>{as_html(figure)}</strong>{notes}</div>"
    )


def _figure_and_details(value: Estimate | float | str, style: str) -> tuple[str, list[str]]:
    if isinstance(value, str):
        return value, []
    if not isinstance(value, Estimate):
        return format(value, "," if isinstance(value, int) else style), []
    details = [value.reason] if value.reason else []
    if value.value is None:
        return "–", details
    if value.low is not None and value.high is not None:
        details.insert(0, f"95% CI {value.low:{style}} to {value.high:{style}}")
    return f"{value.value:{style}}", details
