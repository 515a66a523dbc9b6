"""Predictions for a stream of pairs, a chunk at a time, here or on the cluster's workers."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from clinsts_core.pairs import TextPair
from clinsts_core.progress import Progress
from clinsts_core.spread import Copies, Spread, Task

if TYPE_CHECKING:
    from clinsts_core.models.base import Model, Predictions

T = TypeVar("T")


@dataclass(frozen=True)
class Chunk(Generic[T]):
    pairs: list[TextPair]
    # Of the whole stream.
    share: float
    # Stays on this machine.
    rows: T


def predicted_here(
    model: Model, chunks: Iterable[Chunk[T]], progress: Progress
) -> Generator[tuple[T, Predictions], None, None]:
    done = 0.0
    for chunk in chunks:
        step = progress.part(done, done := done + chunk.share)
        yield chunk.rows, model.predict(chunk.pairs, step)


def predicted_on(
    cluster: Spread, model_folder: Path, exact: bool, chunks: Iterable[Chunk[T]], progress: Progress
) -> Generator[tuple[T, Predictions], None, None]:
    """In the stream's order, whichever worker finishes first."""
    rows: dict[int, T] = {}
    early: dict[int, Predictions] = {}

    def tasks() -> Iterator[Task[Predictions]]:
        for number, chunk in enumerate(chunks):
            rows[number] = chunk.rows
            work = partial(_on_a_worker, model_folder, exact, chunk.pairs)
            yield Task(work, [model_folder], chunk.share)

    with closing(cluster.run(tasks(), progress)) as results:
        for number, predictions in results:
            early[number] = predictions
            while (oldest := min(rows, default=-1)) in early:
                yield rows.pop(oldest), early.pop(oldest)


def _on_a_worker(
    model_folder: Path, exact: bool, pairs: list[TextPair], copies: Copies, progress: Progress
) -> Predictions:
    return copies.loaded(model_folder, partial(_load, exact=exact)).predict(pairs, progress)


def _load(folder: Path, exact: bool) -> Model:
    from clinsts_core.models.registry import load_model

    model = load_model(folder)
    if exact:
        return model
    from clinsts_core.models.fast import accelerated

    return accelerated(model)
