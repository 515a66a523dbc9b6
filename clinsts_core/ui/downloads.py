"""A download button whose file is written only when it is pressed."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st

from clinsts_core.ui.session import current_context
from clinsts_core.ui.text import plain

_LONGEST_STEM = 60


def download_button(
    label: str, file_name: str, write: Callable[[Path], object], **options: Any
) -> None:
    """`write` runs in another thread, where Streamlit's functions and state are out of reach."""
    name = safe_file_name(file_name)
    scratch = current_context().workspace.scratch_folder

    def contents() -> bytes:
        with TemporaryDirectory(dir=scratch) as folder:
            path = Path(folder, name)
            write(path)
            return path.read_bytes()

    options = {"icon": ":material/download:", "on_click": "ignore", **options}
    st.download_button(plain(label), contents, file_name=name, **options)


def safe_file_name(name: str) -> str:
    """A name that is one short path component on every system, with its extension kept."""
    path = Path(re.sub(r"[^\w.\- ()]+", "_", name).strip(". ") or "file")
    return path.stem[:_LONGEST_STEM] + path.suffix[:12]
