"""Roughly what a training would take, quickly enough to follow a form as it is filled in."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from itertools import cycle, islice

from clinsts_core.models.settings import make_settings
from clinsts_core.pairs import TextPair
from clinsts_core.store import runs
from clinsts_core.store.datasets import get_dataset
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.datasets.remembering import pair_totals
from clinsts_core.workflows.runs.catalog import get_run
from clinsts_core.workflows.runs.plan import TrainRequest, settings_of_request

_SAMPLE_PAIRS = 200


@dataclass(frozen=True)
class TrainingEstimate:
    # Before those that also stand in a test split are dropped.
    pairs: int
    seconds: float
    disk_bytes: int
    free_bytes: int


@requires(Role.RESEARCHER)
def estimate_training(context: Context, request: TrainRequest) -> TrainingEstimate:
    """For a small CPU. It checks the settings, but not the name or the number of pairs."""
    from clinsts_core.models.cost import DISTILLING_SHARE, estimate_cost

    base = None if request.base is None else get_run(context, request.base)
    settings = settings_of_request(request, base)
    pairs: list[TextPair] = []
    with context.workspace.read() as session:
        for name in set(request.datasets or (base.datasets if base else [])):
            dataset = get_dataset(session, name)
            sample = runs.training_sample(session, dataset.id, _SAMPLE_PAIRS)
            pairs.extend(islice(cycle(sample), pair_totals(session, dataset).scored_train))
    free = shutil.disk_usage(context.workspace.folder).free
    if base is not None and settings.kind == "distilled" != base.kind:
        cost = estimate_cost(make_settings(base.card.settings | {"kind": "distilled"}), pairs)
        seconds = DISTILLING_SHARE * base.card.seconds
        return TrainingEstimate(len(pairs), seconds, cost.disk_bytes, free)
    if base is not None:
        # A second stage costs about as much as the lexical model, and holds a copy of its base.
        settings = settings.changed(kind="lexical", folds=None)
    cost = estimate_cost(settings, pairs)
    return TrainingEstimate(
        pairs=len(pairs),
        seconds=cost.seconds,
        disk_bytes=cost.disk_bytes + (base.card.disk_bytes if base else 0),
        free_bytes=free,
    )
