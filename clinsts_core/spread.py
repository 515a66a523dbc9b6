"""How work is handed to other machines, without knowing which or how it gets there."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from clinsts_core.progress import Progress

R = TypeVar("R")


class Copies(Protocol):
    """A worker's copies of the folders that its tasks name."""

    def of(self, folder: Path) -> Path: ...

    def loaded(self, folder: Path, load: Callable[[Path], R]) -> R:
        """What `load` makes of the copy. Later tasks of the same work get the same object."""


@dataclass(frozen=True)
class Task(Generic[R]):
    # It is pickled, and may be run again. Text travels in here, which a worker keeps in memory.
    # What it returns may reach a worker's disk, so that holds no text.
    work: Callable[[Copies, Progress], R]
    # Each reaches a worker's disk once, so they hold no text either.
    folders: Sequence[Path] = ()
    # Of the whole work's progress.
    share: float = 1.0


class Spread(Protocol):
    def check(self) -> None:
        """Raises at once what would keep `run` from starting."""

    def run(
        self, tasks: Iterable[Task[R]], progress: Progress
    ) -> Generator[tuple[int, R], None, None]:
        """Each task's position and result, as it finishes. Closing the generator stops the work.

        Tasks are drawn only a few ahead of the oldest unfinished one, so they may be a stream.
        """
