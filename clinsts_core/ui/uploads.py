"""Puts uploaded files on disk for a workflow to read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from streamlit.runtime.uploaded_file_manager import UploadedFile

from clinsts_core.ui.downloads import safe_file_name
from clinsts_core.ui.session import current_context


@contextmanager
def saved_uploads(files: Iterable[UploadedFile]) -> Iterator[list[Path]]:
    """The files' paths in a private folder, which is deleted on leaving the block."""
    with TemporaryDirectory(dir=current_context().workspace.scratch_folder) as folder:
        paths = []
        for number, file in enumerate(files):
            path = Path(folder, str(number), safe_file_name(file.name))
            path.parent.mkdir()
            path.write_bytes(file.getbuffer())
            paths.append(path)
        yield paths
