"""What the training matrix, the learning curve and the reproduction have in common."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinsts_core.progress import Progress
from clinsts_core.store import runs
from clinsts_core.store.tables.runs import Experiment
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.runs.checkpoints import key_of
from clinsts_core.workflows.runs.data import (
    Example,
    fingerprint_of,
    labels_of,
    origins_of,
    texts_of,
)

if TYPE_CHECKING:
    from clinsts_core.metrics import Scored
    from clinsts_core.models.base import Model

RESULT_FORMAT = 1


@dataclass(frozen=True)
class ExperimentView:
    id: int
    request: dict[str, Any]
    result: dict[str, Any]
    is_demo: bool
    created_at: datetime


@requires(Role.RESEARCHER)
def list_experiments(context: Context, kind: str) -> list[ExperimentView]:
    """The newest first."""
    with context.workspace.read() as session:
        found = runs.experiments_of_kind(session, kind)
    return [ExperimentView(e.id, e.request, e.result, e.is_demo, e.created_at) for e in found]


@requires(Role.RESEARCHER)
def delete_experiment(context: Context, experiment_id: int) -> None:
    with context.workspace.write() as session:
        runs.delete_experiment(session, experiment_id)
        context.audit(session, "delete experiment", str(experiment_id))


@requires(Role.RESEARCHER)
def record_experiment(
    context: Context, kind: str, request: dict[str, Any], result: dict[str, Any], is_demo: bool
) -> ExperimentView:
    result = {"format": RESULT_FORMAT, **result}
    experiment = Experiment(kind=kind, request=request, result=result, is_demo=is_demo)
    with context.workspace.write() as session:
        session.add(experiment)
    return ExperimentView(experiment.id, request, result, is_demo, experiment.created_at)


def train_and_predict(
    model: Model,
    training: Sequence[Example],
    targets: Sequence[Example],
    scratch: Path,
    progress: Progress,
) -> Scored:
    """Trains a model only for its predictions. They stay in `scratch`, so a restart skips it."""
    from clinsts_core.metrics import Scored
    from clinsts_core.models.storage import load_arrays, save_arrays

    folder = scratch / key_of(
        model.settings.model_dump(), fingerprint_of(training), fingerprint_of(targets)
    )
    finished = folder.with_suffix(".safetensors")
    if not finished.exists():
        folder.mkdir(exist_ok=True)
        model.fit(
            texts_of(training),
            labels_of(training),
            progress.part(0.0, 0.9),
            checkpoints=folder,
            also_predict=texts_of(targets),
            origins=origins_of(example.pair for example in training),
        )
        save_arrays(model.predict(texts_of(targets), progress.part(0.9, 1.0)).to_arrays(), finished)
        shutil.rmtree(folder, ignore_errors=True)
    arrays = load_arrays(finished)
    return Scored(labels_of(targets), arrays["scores"], arrays["classes"])


def steps_of(progress: Progress, titles: Sequence[str], costs: Sequence[float]) -> list[Progress]:
    """A share of the progress for each step, whose messages start with the step's title."""

    def titled(title: str, share: Progress) -> Progress:
        def listener(fraction: float, message: str, loss: float | None) -> None:
            share.report(fraction, f"{title}: {message}" if message else "", loss)

        return Progress(listener)

    total, done, steps = sum(costs) or 1.0, 0.0, []
    for title, cost in zip(titles, costs, strict=True):
        steps.append(titled(title, progress.part(done / total, (done + cost) / total)))
        done += cost
    return steps
