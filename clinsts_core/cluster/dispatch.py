"""Gives each free worker the next task, and a lost worker's task to another.

Left to itself, Dask would queue long tasks where their files already are, and would place text on
any worker that joins.
"""

from __future__ import annotations

import math
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from clinsts_core.cluster.connection import Connection
from clinsts_core.cluster.machine import Threads
from clinsts_core.cluster.remote import PROGRESS_TOPIC, SECONDS_BETWEEN_REPORTS
from clinsts_core.cluster.seat import Seat, WorkerLostError
from clinsts_core.errors import ClinSTSError
from clinsts_core.progress import Progress
from clinsts_core.spread import Task

R = TypeVar("R")

MOST_ATTEMPTS = 3
# Time enough for Dask's nanny to start a killed worker again.
SECONDS_WITHOUT_WORKERS = 30.0
SECONDS_BETWEEN_LOOKS = 1.0
TASKS_AHEAD_FOR_A_WORKER = 4


@dataclass
class _Open(Generic[R]):
    """A task that was drawn and has not finished."""

    number: int
    task: Task[R]
    attempts: int = 0
    seat: Seat | None = None
    # None until its worker has begun.
    fraction: float | None = None
    message: str = ""


class Dispatch(Generic[R]):
    """All state belongs to the calling thread. Others hand it their news through `_news`."""

    def __init__(self, connection: Connection, tasks: Iterable[Task[R]], progress: Progress):
        self._connection, self._progress = connection, progress
        self._tasks, self._drawn, self._exhausted = iter(tasks), 0, False
        self._open: dict[int, _Open[R]] = {}
        self._finished: list[tuple[int, R]] = []
        self._seats: dict[str, Seat] = {}
        self._news: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._threads = Threads.here()
        self._share_done = self._share_shown = 0.0
        self._looked_at, self._had_workers_at = -math.inf, time.monotonic()

    def results(self) -> Generator[tuple[int, R], None, None]:
        self._connection.client.subscribe_topic(
            PROGRESS_TOPIC, lambda event: self._news.put(partial(self._hear, *event[1]))
        )
        while True:
            self._look_at_workers()
            self._fill_seats()
            while self._finished:
                yield self._finished.pop()
            if self._exhausted and not self._open:
                return
            self._report()
            try:
                self._news.get(timeout=SECONDS_BETWEEN_REPORTS)()
            except queue.Empty:
                continue

    def _look_at_workers(self) -> None:
        # A finished task is handed over first, in case the look ends the work.
        if self._finished or time.monotonic() - self._looked_at < SECONDS_BETWEEN_LOOKS:
            return
        takes_tasks = self._connection.workers()
        self._looked_at = time.monotonic()
        begun = {one.seat for one in self._open.values() if one.fraction is not None}
        for address, seat in list(self._seats.items()):
            # Short of memory, a worker pauses: it finishes what it has begun, and starts nothing.
            if address not in takes_tasks or not (takes_tasks[address] or seat in begun):
                self._lose(seat)
        for address, takes in takes_tasks.items():
            if takes and address not in self._seats:
                self._seats[address] = Seat(self._connection.client, address)
        if self._seats:
            self._had_workers_at = self._looked_at
        elif self._looked_at - self._had_workers_at > SECONDS_WITHOUT_WORKERS:
            raise ClinSTSError(
                "The Dask cluster has no worker left that takes tasks.",
                "Start its workers, with enough memory, and then the work again. Finished folds "
                "and models are kept.",
            )

    def _fill_seats(self) -> None:
        taken = {one.seat for one in self._open.values()}
        for seat in [seat for seat in self._seats.values() if seat not in taken]:
            waiting = (one for one in self._open.values() if one.seat is None)
            if (one := next(waiting, None) or self._draw()) is None:
                return
            one.seat, one.attempts = seat, one.attempts + 1
            threading.Thread(target=self._attend, args=(seat, one), daemon=True).start()

    def _draw(self) -> _Open[R] | None:
        ahead = self._drawn - min(self._open, default=self._drawn)
        if self._exhausted or ahead >= TASKS_AHEAD_FOR_A_WORKER * len(self._seats):
            return None
        if (task := next(self._tasks, None)) is None:
            self._exhausted = True
            return None
        one = self._open[self._drawn] = _Open(self._drawn, task)
        self._drawn += 1
        return one

    def _attend(self, seat: Seat, one: _Open[R]) -> None:
        outcome: Any
        try:
            outcome = seat.run(one.number, one.task, self._threads)
        except BaseException as error:  # the calling thread deals with it
            outcome = error
        self._news.put(partial(self._settle, seat, one, outcome))

    def _settle(self, seat: Seat, one: _Open[R], outcome: Any) -> None:
        if one.seat is not seat:
            return
        if isinstance(outcome, WorkerLostError):
            # Raises if it is the scheduler that has gone.
            self._connection.workers()
            self._lose(seat)
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            del self._open[one.number]
            self._share_done += one.task.share
            self._finished.append((one.number, outcome))

    def _lose(self, seat: Seat) -> None:
        del self._seats[seat.address]
        seat.leave()
        for one in self._open.values():
            if one.seat is seat:
                one.seat, one.fraction, one.message = None, None, ""
                if one.attempts >= MOST_ATTEMPTS:
                    raise ClinSTSError(
                        f"A task lost its Dask worker {one.attempts} times, most likely for lack "
                        "of memory.",
                        "Raise the workers' --memory-limit, or choose a smaller encoder or batch.",
                    )

    def _hear(
        self, lease_key: str, number: int, fraction: float, message: str, loss: float | None
    ) -> None:
        one = self._open.get(number)
        if one is not None and one.seat is not None and one.seat.lease_key == lease_key:
            one.fraction, one.message = fraction, message or one.message
            self._report(loss)

    def _report(self, loss: float | None = None) -> None:
        """With the oldest task's message. A task that starts again does not move the bar back."""
        under_way = sum(one.task.share * (one.fraction or 0) for one in self._open.values())
        self._share_shown = max(self._share_shown, self._share_done + under_way)
        message = next((one.message for one in self._open.values() if one.message), "")
        if not message and not self._share_shown:
            message = "Sending the work to the cluster"
        self._progress.report(self._share_shown, message, loss)
