"""A run's folder: how it appears with its row, how it goes, and the model inside it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from clinsts_core.errors import InputError
from clinsts_core.store import runs
from clinsts_core.store.database import Session
from clinsts_core.store.tables.runs import Run
from clinsts_core.store.workspace import Workspace

if TYPE_CHECKING:
    from clinsts_core.models.base import Model

MODEL_FOLDER = "model"
# Beside a folder whose row is being added or deleted. After a crash, the row decides its fate.
_IN_DOUBT = ".in-doubt"
_MODELS_KEPT_LOADED = 3


def folder_of(workspace: Workspace, run: Run) -> Path:
    return workspace.runs_folder / run.folder


def model_of(workspace: Workspace, name: str) -> Model:
    """The run's model, shared with other callers in this process."""
    with workspace.read() as session:
        run = runs.get_run(session, name)
    return _loaded(folder_of(workspace, run) / MODEL_FOLDER, run.id)


def model_folder_of(workspace: Workspace, name: str) -> Path:
    with workspace.read() as session:
        return folder_of(workspace, runs.get_run(session, name)) / MODEL_FOLDER


@lru_cache(maxsize=_MODELS_KEPT_LOADED)
def _loaded(folder: Path, _run_id: int) -> Model:
    from clinsts_core.models.registry import load_model

    return load_model(folder)


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def require_free_name(session: Session, name: str) -> None:
    if runs.find_run(session, name) is not None:
        raise InputError(
            f"There is already a run named '{name}', and a run never changes.",
            "Choose another name, or delete that run first.",
        )


@contextmanager
def publishing(workspace: Workspace, run: Run, staged: Path) -> Iterator[Session]:
    """Moves `staged` into place if, and only if, the block adds the run's row."""
    _flush_to_disk(staged)
    folder = folder_of(workspace, run)
    try:
        with workspace.write() as session:
            require_free_name(session, run.name)
            yield session
            folder.with_suffix(_IN_DOUBT).touch()
            shutil.rmtree(folder, ignore_errors=True)
            shutil.move(staged, folder)
    finally:
        _settle_folders(workspace)


@contextmanager
def removing(workspace: Workspace, name: str) -> Iterator[Session]:
    """Deletes the run's row and then its folder."""
    with workspace.write() as session:
        run = runs.get_run(session, name)
        folder_of(workspace, run).with_suffix(_IN_DOUBT).touch()
        session.delete(run)
        yield session
    _loaded.cache_clear()
    _settle_folders(workspace)


def _settle_folders(workspace: Workspace) -> None:
    # Writers take turns, so no other process is between marking a folder and committing its row.
    with workspace.write() as session:
        for marker in workspace.runs_folder.glob(f"*{_IN_DOUBT}"):
            if runs.run_in_folder(session, marker.stem) is None:
                shutil.rmtree(marker.with_suffix(""), ignore_errors=True)
            marker.unlink()


def _flush_to_disk(folder: Path) -> None:
    for file in folder.rglob("*"):
        if file.is_file():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
