"""What runs on a Dask worker.

A lease is a small result that Dask keeps on the worker for as long as the server wants it. It goes
when the work ends, is cancelled or its process is killed; the task stops and the files go with it.
"""

from __future__ import annotations

import gc
import logging
import math
import pickle
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar, cast

from distributed import get_worker

from clinsts_core.cluster.machine import Threads
from clinsts_core.errors import CancelledError, ClinSTSError, as_known, describe_without_text
from clinsts_core.pairs import text_hash
from clinsts_core.progress import Progress

R = TypeVar("R")

PROGRESS_TOPIC = "clinsts-progress"
SECONDS_BETWEEN_REPORTS = 0.25

log = logging.getLogger(__name__)
# torch's random state and its number of threads belong to the whole process.
_ONE_TASK_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Sealed:
    """Bytes that neither the scheduler looks into, nor a log line shows."""

    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Failure:
    """Returned, since Dask would log a raised error's message. None if the lease had gone."""

    error: ClinSTSError | None


class _Lease:
    def __init__(self, key: str) -> None:
        self.key, self.worker = key, get_worker()
        self._root = Path(self.worker.local_directory, key)
        self._loaded: dict[Path, Any] = {}

    def is_held(self) -> bool:
        return self.key in self.worker.state.tasks and self.worker.status.name != "closed"

    def of(self, folder: Path) -> Path:
        return self._root / text_hash(str(folder))

    def loaded(self, folder: Path, load: Callable[[Path], R]) -> R:
        if folder not in self._loaded:
            self._loaded[folder] = load(self.of(folder))
        return cast("R", self._loaded[folder])

    def tidy_up_afterwards(self) -> None:
        while self.is_held():
            time.sleep(SECONDS_BETWEEN_REPORTS)
        with _ONE_TASK_AT_A_TIME:
            del _leases[self.key]
            self._loaded.clear()
            shutil.rmtree(self._root, ignore_errors=True)
            gc.collect()


_leases: dict[str, _Lease] = {}


def open_lease(key: str) -> str:
    """Its own name, which differs if Dask has opened it again on a restarted worker."""
    lease = _leases[key] = _Lease(key)
    threading.Thread(target=lease.tidy_up_afterwards, daemon=True).start()
    return str(lease.worker.id)


def receive(key: str, opener: str, folder: Path, name: str, offset: int, piece: Sealed) -> Any:
    def write(lease: _Lease) -> None:
        file = lease.of(folder) / name
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with file.open("r+b" if offset else "wb") as stream:
            stream.seek(offset)
            stream.write(piece.content)

    return _under_lease(key, opener, write)


def perform(key: str, opener: str, number: int, threads: Threads, work: Sealed) -> Any:
    def run(lease: _Lease) -> Sealed:
        progress = Progress(_Reporter(lease, number))
        progress.report(0)
        with threads.applied():
            return Sealed(pickle.dumps(pickle.loads(work.content)(lease, progress)))

    return _under_lease(key, opener, run)


def _under_lease(key: str, opener: str, action: Callable[[_Lease], R]) -> R | Failure:
    try:
        with _ONE_TASK_AT_A_TIME:
            lease = _leases.get(key)
            if lease is None or lease.worker.id != opener:
                return Failure(None)
            return action(lease)
    except CancelledError:
        return Failure(None)
    except ClinSTSError as error:
        return Failure(type(error)(error.cause, error.remedy))
    except Exception as error:
        place = f"On the Dask worker {get_worker().address}"
        if known := as_known(error):
            return Failure(ClinSTSError(f"{place}: {known.cause}", known.remedy))
        log.error("A task failed:\n%s", describe_without_text(error))
        cause = f"{place}, a task failed unexpectedly ({type(error).__name__})."
        return Failure(ClinSTSError(cause, "That worker's output shows where; please report it."))


class _Reporter:
    """Sends progress to the server a few times a second, and notices a cancellation."""

    def __init__(self, lease: _Lease, number: int) -> None:
        self._lease, self._number = lease, number
        self._sent_at = -math.inf
        self._losses: list[float] = []
        self._has_sent_loss = False

    def __call__(self, fraction: float, message: str, loss: float | None) -> None:
        if not self._lease.is_held():
            raise CancelledError
        if loss is not None:
            self._losses.append(loss)
        is_first_loss = loss is not None and not self._has_sent_loss
        if time.monotonic() - self._sent_at < SECONDS_BETWEEN_REPORTS and not is_first_loss:
            return
        mean_loss = fmean(self._losses) if self._losses else None
        self._sent_at, self._losses = time.monotonic(), []
        self._has_sent_loss |= is_first_loss
        report = [self._lease.key, self._number, float(fraction), message, mean_loss]
        self._lease.worker.log_event(PROGRESS_TOPIC, report)
