"""Chooses between fast and 32-bit scoring for a run on this machine."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, NamedTuple

from clinsts_core.pairs import TextPair
from clinsts_core.progress import Progress
from clinsts_core.store import runs
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.runs.card import OUT_OF_FOLD, library_versions
from clinsts_core.workflows.runs.checkpoints import key_of
from clinsts_core.workflows.runs.weights import model_of

if TYPE_CHECKING:
    from clinsts_core.models.base import Model
    from clinsts_core.models.fast import Drift

CHECKED_PAIRS = 128


class Choice(NamedTuple):
    model: Model
    exact: bool
    # Why the fast path was refused.
    note: str | None = None


def fastest_model(
    workspace: Workspace, name: str, upcoming: Sequence[TextPair], progress: Progress
) -> Choice:
    """The run's fast twin, unless that drifts from the 32-bit scores on its validation pairs.

    A run with too few of those here, such as an imported one, is checked on `upcoming` pairs too.
    """
    model = model_of(workspace, name)
    own = model.base if model.settings.graph and model.base else model
    if own.settings.kind == "lexical" or own.facts.get("layers") == 0 or not upcoming:
        return Choice(model, exact=True)
    from clinsts_core.models.encoder import NoFastPathError
    from clinsts_core.models.fast import accelerated, fast_bits

    try:
        twin = accelerated(model)
    except NoFastPathError as error:
        return Choice(model, True, f"Scored in 32 bits: the fast path {error}.")
    drift = _drift(workspace, name, (model, twin), upcoming, progress)
    if drift.is_acceptable:
        return Choice(twin, exact=False)
    note = (
        f"Scored in 32 bits, which is slower: in {fast_bits()} bits this run's scores drift "
        f"by {drift.typical:.2g} typically and by up to {drift.largest:.2g}, which is too much "
        f"beside their spread of {drift.spread:.2g}."
    )
    return Choice(model, True, note)


def _drift(
    workspace: Workspace,
    name: str,
    models: tuple[Model, Model],
    upcoming: Sequence[TextPair],
    progress: Progress,
) -> Drift:
    from clinsts_core.models.fast import Drift, fast_arithmetic, measure_drift

    with workspace.read() as session:
        run = runs.get_run(session, name)
        # A run that dropped its fold weights only looks its dev and test pairs up.
        own = runs.sample_of_predicted(session, run.id, OUT_OF_FOLD, CHECKED_PAIRS)
    pairs = [*own, *upcoming][:CHECKED_PAIRS]
    key = key_of(run.folder, pairs, fast_arithmetic(), library_versions())
    file = workspace.cache_folder / f"drift-{key}"
    with suppress(OSError, ValueError, TypeError):
        return Drift(**json.loads(file.read_bytes()))
    progress.report(0.0, "Checking the fast path against 32 bits")
    drift = measure_drift(*models, pairs, progress)
    with suppress(OSError):
        file.write_text(json.dumps(asdict(drift)), encoding="utf-8")
    return drift
