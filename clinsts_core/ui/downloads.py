"""A download button whose file is written only when it is pressed.

It asks a route of our own. st.download_button asks over the WebSocket, and Streamlit discards the
answer, or the file, if a page happens to rerun at that moment.
"""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import streamlit as st

from clinsts_core.ui.components import mount
from clinsts_core.ui.i18n import t
from clinsts_core.ui.server.downloads import DOWNLOAD_PATH, OFFERS, Offer
from clinsts_core.ui.session import current_context

_LONGEST_STEM = 60
_OFFERS_KEY = "shell.downloads"


def download_button(
    label: str,
    file_name: str,
    write: Callable[[Path], object],
    *,
    key: str = "",
    kind: Literal["primary", "secondary", "menu"] = "secondary",
) -> None:
    """`write` runs in another thread, where Streamlit's functions and state are out of reach."""
    # A button keeps its token for as long as the tab is open, whatever reruns in between.
    own: dict[str, tuple[str, Offer]] = st.session_state.setdefault(_OFFERS_KEY, {})
    key = key or label
    token = own[key][0] if key in own else secrets.token_hex(16)
    offer = OFFERS[token] = Offer(current_context(), safe_file_name(file_name), write)
    own[key] = token, offer
    mount(
        "download_button",
        key=f"download-{token}",
        data={
            "label": label,
            "kind": kind,
            "url": f"{DOWNLOAD_PATH}/{token}",
            "lost": t("shell.download_lost"),
        },
        width="stretch" if kind == "menu" else "content",
    )


def safe_file_name(name: str) -> str:
    """A name that is one short path component on every system, with its extension kept."""
    path = Path(re.sub(r"[^\w.\- ()]+", "_", name).strip(". ") or "file")
    return path.stem[:_LONGEST_STEM] + path.suffix[:12]
