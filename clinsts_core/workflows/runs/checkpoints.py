"""Scratch folders in which interrupted work finds what it had finished."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from clinsts_core.errors import InputError
from clinsts_core.pairs import text_hash
from clinsts_core.store.workspace import Workspace

CHECKPOINTS_FOLDER = "training"
DAYS_KEPT = 7


def key_of(*parts: object) -> str:
    """A file name that changes with any of these JSON values."""
    return text_hash(json.dumps(parts, sort_keys=True))


@contextmanager
def checkpoint_folder(workspace: Workspace, key: str) -> Iterator[Path]:
    """Held by one process at a time. It outlives an interruption, but not success or bad input."""
    folder = _root(workspace) / key
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            "The same training is already under way.", "Wait for it to finish, or cancel it."
        ) from None
    try:
        folder.mkdir(exist_ok=True)
        discard_idle_checkpoints(workspace, older_than_days=DAYS_KEPT)
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
    except InputError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    finally:
        lock.release()


def discard_idle_checkpoints(workspace: Workspace, older_than_days: float = 0) -> None:
    """Spares those of work that is under way."""
    oldest = time.time() - older_than_days * 24 * 3600
    for folder in _root(workspace).iterdir():
        with suppress(Timeout, FileNotFoundError):
            if folder.is_dir() and folder.stat().st_mtime < oldest:
                with FileLock(folder.with_suffix(".lock"), blocking=False):
                    shutil.rmtree(folder, ignore_errors=True)


def _root(workspace: Workspace) -> Path:
    root = workspace.scratch_folder / CHECKPOINTS_FOLDER
    root.mkdir(exist_ok=True)
    return root
