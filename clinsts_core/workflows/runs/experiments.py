"""What the training matrix, the learning curve and the reproduction have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from clinsts_core.progress import Progress
from clinsts_core.store import runs
from clinsts_core.store.tables.runs import Experiment
from clinsts_core.workflows.context import Context, Role, requires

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


def steps_of(progress: Progress, titles: Sequence[str], costs: Sequence[float]) -> list[Progress]:
    """A share of the progress for each step, whose messages start with the step's title."""
    total, done, steps = sum(costs) or 1.0, 0.0, []
    for title, cost in zip(titles, costs, strict=True):
        steps.append(titled(title, progress.part(done / total, (done + cost) / total)))
        done += cost
    return steps


def titled(title: str, progress: Progress) -> Progress:
    def listener(fraction: float, message: str, loss: float | None) -> None:
        progress.report(fraction, f"{title}: {message}" if message else "", loss)

    return Progress(listener)
