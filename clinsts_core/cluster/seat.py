"""The server's side of one worker: sends it each folder once, and tasks one at a time."""

from __future__ import annotations

import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from clinsts_core.cluster import remote
from clinsts_core.cluster.machine import Threads
from clinsts_core.spread import Task

# No machine holds a whole file in memory, and Dask warns of a task above 10 MB.
PIECE_BYTES = 8_000_000


class WorkerLostError(Exception):
    """The task can be run again elsewhere."""


class Seat:
    """Every call is pinned to the worker, so nothing reaches one that was not examined."""

    def __init__(self, client: Any, address: str) -> None:
        self.address = address
        self.lease_key = f"clinsts-lease-{uuid.uuid4().hex}"
        self._client = client
        self._lease: Any = None
        self._call: Any = None
        self._opener = ""
        self._delivered: set[Path] = set()
        self._left = False

    def run(self, number: int, task: Task[Any], threads: Threads) -> Any:
        """Waits for the result, so it has a thread of its own."""
        if self._lease is None:
            self._lease = self._submit(self.lease_key, remote.open_lease, self.lease_key)
            self._opener = self._result(self._lease)
        for folder in task.folders:
            if folder not in self._delivered:
                self._deliver(folder)
        work = remote.Sealed(pickle.dumps(task.work))
        return pickle.loads(self._ask(remote.perform, number, threads, work).content)

    def leave(self) -> None:
        """Stops the worker's task, and has it delete its copies."""
        self._left = True
        # A client that has closed raises a bare Exception, and holds nothing any more.
        with suppress(Exception):
            if futures := [future for future in (self._lease, self._call) if future is not None]:
                self._client.cancel(futures)

    def _deliver(self, folder: Path) -> None:
        for file in sorted(path for path in folder.rglob("*") if path.is_file()):
            name = file.relative_to(folder).as_posix()
            with file.open("rb") as stream:
                for offset in range(0, file.stat().st_size or 1, PIECE_BYTES):
                    piece = remote.Sealed(stream.read(PIECE_BYTES))
                    self._ask(remote.receive, folder, name, offset, piece)
        self._delivered.add(folder)

    def _ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        key = f"clinsts-{function.__name__}-{uuid.uuid4().hex}"
        self._call = self._submit(key, function, self.lease_key, self._opener, *arguments)
        answer = self._result(self._call)
        self._call = None
        if isinstance(answer, remote.Failure):
            raise answer.error or WorkerLostError
        return answer

    def _submit(self, key: str, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._left:
            raise WorkerLostError
        try:
            return self._client.submit(function, *arguments, key=key, workers=[self.address])
        except Exception as error:  # a closed client raises a bare Exception
            raise WorkerLostError from error

    def _result(self, future: Any) -> Any:
        try:
            return future.result()
        except Exception as error:  # tasks raise nothing, so this is the cluster's own trouble
            raise WorkerLostError from error
