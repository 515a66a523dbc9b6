"""Mounts the browser components in assets/components/."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import streamlit as st

from clinsts_core.config import asset_path

if TYPE_CHECKING:
    from streamlit.components.v2.bidi_component import ComponentResult
    from streamlit.components.v2.types import ComponentRenderer


def mount(name: str, *, key: str, data: object = None, **options: Any) -> ComponentResult:
    """Shows the component in the folder <name>. Users' text belongs in `data`."""
    return _component(name)(key=key, data=data, **options)


@cache
def _component(name: str) -> ComponentRenderer:
    return st.components.v2.component(
        f"clinsts_{name}", js=_read(name, "js"), css=_read(name, "css"), html=_read(name, "html")
    )


def _read(name: str, suffix: str) -> str | None:
    """A component is one script and one sheet, so a folder's files are joined."""
    paths = sorted(asset_path("components", name).glob(f"*.{suffix}"))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths) or None
