"""A download button whose file is written only when it is pressed."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st

from clinsts_core.ui.messages import error_markdown
from clinsts_core.ui.session import current_context
from clinsts_core.ui.text import plain

_LONGEST_STEM = 60
_SECONDS_TO_WATCH = 30


def download_button(
    label: str, file_name: str, write: Callable[[Path], object], **options: Any
) -> None:
    """`write` runs in another thread, where Streamlit's functions and state are out of reach."""
    name = safe_file_name(file_name)
    scratch = current_context().workspace.scratch_folder
    outcomes: SimpleQueue[Exception | None] = SimpleQueue()

    def contents() -> bytes:
        try:
            with TemporaryDirectory(dir=scratch) as folder:
                path = Path(folder, name)
                write(path)
                written = path.read_bytes()
        except Exception as error:
            outcomes.put(error)
            raise
        outcomes.put(None)
        return written

    def explain_failure() -> None:
        # Streamlit says only that the download failed.
        with suppress(Empty):
            if error := outcomes.get(timeout=_SECONDS_TO_WATCH):
                st.toast(error_markdown(error), icon=":material/error:", duration="infinite")

    options = {"icon": ":material/download:", **options}
    st.download_button(plain(label), contents, file_name=name, on_click=explain_failure, **options)


def safe_file_name(name: str) -> str:
    """A name that is one short path component on every system, with its extension kept."""
    path = Path(re.sub(r"[^\w.\- ()]+", "_", name).strip(". ") or "file")
    return path.stem[:_LONGEST_STEM] + path.suffix[:12]
