"""Runs the folds of a fine-tuned model one after another, or spread over other machines."""

from __future__ import annotations

import copy
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from clinsts_core.models.base import Model, Training
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.encoder import Encoder
from clinsts_core.models.storage import Arrays
from clinsts_core.progress import Progress
from clinsts_core.spread import Copies, Task

if TYPE_CHECKING:
    from clinsts_core.models.fine_tuned import FineTuned

# Takes the model, and `progress` by name.
TrainFold = Callable[..., Arrays]


def trained_folds(
    model: FineTuned, folds: Mapping[int, TrainFold], training: Training, progress: Progress
) -> Generator[tuple[int, Arrays], None, None]:
    """Each fold's number and result, as it finishes."""
    if training.spread is None or not folds:
        for done, (fold, train) in enumerate(folds.items()):
            step = progress.part(done / len(folds), (done + 1) / len(folds))
            yield fold, train(model, progress=step)
        return
    if training.checkpoints is not None:
        training.checkpoints.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=training.checkpoints) as packed:
        # As it is in memory: half the size of its source, and only the layers in use.
        model.encoder.save(folder := Path(packed))
        bare, numbers = _without_encoders(model), list(folds)
        tasks = [
            Task(partial(_on_a_worker, bare, train, folder), [folder], 1 / len(folds))
            for train in folds.values()
        ]
        with closing(training.spread.run(tasks, progress)) as results:
            for position, result in results:
                yield numbers[position], result


def _without_encoders(model: FineTuned) -> FineTuned:
    bare = copy.copy(model)
    for name, part in vars(model).items():
        if isinstance(part, (Encoder, SentenceEncoder, Model)):
            setattr(bare, name, None)
    return bare


def _on_a_worker(
    model: FineTuned, train: TrainFold, encoder: Path, copies: Copies, progress: Progress
) -> Arrays:
    model.encoder = copies.loaded(encoder, Encoder.load)
    return train(model, progress=progress)
