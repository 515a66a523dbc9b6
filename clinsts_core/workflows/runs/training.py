"""Training a run, in the foreground or as a job."""

from __future__ import annotations

import shutil
import time
import uuid
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinsts_core.cluster.configured import configured_cluster
from clinsts_core.errors import InputError
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store import runs
from clinsts_core.store.erasure import erased_since_read
from clinsts_core.store.tables.runs import Run, RunDataset
from clinsts_core.workflows.context import Context, Role, checked_name, requires
from clinsts_core.workflows.jobs import job_kind, list_jobs, queue_job
from clinsts_core.workflows.runs import weights
from clinsts_core.workflows.runs.card import (
    OUT_OF_FOLD,
    RunCard,
    TrainedDataset,
    library_versions,
)
from clinsts_core.workflows.runs.catalog import RunSummary, get_run
from clinsts_core.workflows.runs.checkpoints import checkpoint_folder, key_of
from clinsts_core.workflows.runs.data import (
    Example,
    fingerprint_of,
    labels_of,
    origins_of,
    texts_of,
)
from clinsts_core.workflows.runs.plan import Plan, TrainRequest, make_plan, new_model
from clinsts_core.workflows.runs.predictions import fields_of

if TYPE_CHECKING:
    from clinsts_core.models.base import Model, Predictions

__all__ = ["TrainRequest", "queue_training", "queued_names", "train_run"]

TRAIN_JOB = "train"
_PAIRS_THAT_TELL_THE_LANGUAGE = 200
_LONGEST_QUEUE = 1000


@dataclass(frozen=True)
class _HeldOutPart:
    examples: list[Example]
    predictions: Predictions


@requires(Role.RESEARCHER)
def queue_training(context: Context, request: TrainRequest) -> int:
    """Checks the request, and returns its job's id."""
    request = _with_free_name(context, request)
    if request.name in queued_names(context):
        raise InputError(
            f"A run named '{request.name}' is already in the queue.", "Choose another name."
        )
    make_plan(context.workspace, request)
    parameters = {"request": asdict(request), "folder": uuid.uuid4().hex}
    return queue_job(context, TRAIN_JOB, f"Train {request.name}", parameters)


@requires(Role.RESEARCHER)
def queued_names(context: Context) -> set[str]:
    """Of the runs that are waiting or being trained."""
    jobs = list_jobs(context, [TRAIN_JOB], _LONGEST_QUEUE)
    return {job.parameters["request"]["name"] for job in jobs if job.is_active}


@job_kind(TRAIN_JOB)
def training_job(
    context: Context, parameters: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    run = train_run(context, TrainRequest(**parameters["request"]), progress, parameters["folder"])
    return {"name": run.name, "seconds": run.card.seconds}


@requires(Role.RESEARCHER)
def train_run(
    context: Context, request: TrainRequest, progress: Progress = SILENT, folder: str | None = None
) -> RunSummary:
    """Trains, predicts the held-out pairs, and stores the run whole or not at all.

    After an interruption, the same request goes on from its last finished fold. Work that may
    be repeated names the run's `folder`, and gets the run back if that is already finished.
    """
    workspace = context.workspace
    with workspace.read() as session:
        finished = None if folder is None else runs.run_in_folder(session, folder)
    if finished is not None:
        return get_run(context, finished.name)
    request = _with_free_name(context, request)
    plan = make_plan(workspace, request)
    key = key_of(
        request.name,
        plan.settings.model_dump(),
        str(plan.base_folder),
        [source.label_fingerprint for source in plan.data.sources],
        fingerprint_of(plan.data.training),
    )
    with checkpoint_folder(workspace, key) as scratch:
        staged = scratch / "run"
        shutil.rmtree(staged, ignore_errors=True)
        model = new_model(workspace, plan.settings, plan.base_folder)
        card, parts = _train(model, plan, request, scratch, staged, progress)
        run = Run(
            name=request.name,
            kind=card.settings["kind"],
            folder=folder or uuid.uuid4().hex,
            card=card.model_dump(),
            is_demo=request.is_demo or plan.data.is_demo,
        )
        links, rows = _dataset_links(plan), _prediction_rows(parts)
        with weights.publishing(workspace, run, staged) as session:
            if erased_since_read(session, (example.pair for example in plan.data.training)):
                raise InputError(
                    "A training sentence was erased meanwhile, so the run was not kept.",
                    "Train it again.",
                )
            runs.add_run(session, run, links, plan.data.trained_hashes, rows)
            context.audit(session, "train", run.name, pairs=card.counts.trained)
    return get_run(context, request.name)


def _with_free_name(context: Context, request: TrainRequest) -> TrainRequest:
    name = checked_name(request.name, "run")
    with context.workspace.read() as session:
        weights.require_free_name(session, name)
    return replace(request, name=name)


def _train(
    model: Model, plan: Plan, request: TrainRequest, scratch: Path, staged: Path, progress: Progress
) -> tuple[RunCard, dict[str, _HeldOutPart]]:
    from clinsts_core.metrics import Scored, measure

    started = time.perf_counter()
    data = plan.data
    progress.report(0.0, "Preparing")
    held_back = {split: found for split in ("dev", "test") if (found := data.held_back(split))}
    to_predict = [pair for examples in held_back.values() for pair in texts_of(examples)]
    samples = [p.texts for s in data.sources for p in s.pairs[:_PAIRS_THAT_TELL_THE_LANGUAGE]]
    held_out = model.fit(
        texts_of(data.training),
        labels_of(data.training),
        progress.part(0.0, 0.92),
        checkpoints=scratch / "folds",
        also_predict=to_predict if to_predict or data.training else samples,
        origins=origins_of(example.pair for example in data.training),
        spread=configured_cluster(),
    )
    parts = {}
    if len(held_out.indices):
        examples = [data.training[index] for index in held_out.indices]
        parts[OUT_OF_FOLD] = _HeldOutPart(examples, held_out.predictions)

    progress.report(0.92, "Scoring the held-out pairs")
    scoring_started, done = time.perf_counter(), 0
    for split, examples in held_back.items():
        share = progress.part(0.92, 0.98).part(
            done / len(to_predict), (done := done + len(examples)) / len(to_predict)
        )
        parts[split] = _HeldOutPart(examples, model.predict(texts_of(examples), share))
    # Without its fold weights a model only looks these pairs up, which says nothing of its speed.
    timed = to_predict and model.settings.keep_fold_weights
    speed = round(done / (time.perf_counter() - scoring_started), 1) if timed else None

    progress.report(0.98, "Saving")
    model.save(staged / weights.MODEL_FOLDER)
    figures = {}
    for split, part in parts.items():
        scored = Scored(labels_of(part.examples), part.predictions.scores, part.predictions.classes)
        origins = origins_of(example.pair for example in part.examples)
        figures[split] = measure(origins, scored).to_json()
    facts = model.card()
    trained = Counter(example.pair.dataset_id for example in data.training)
    card = RunCard(
        settings=model.settings.model_dump(),
        preset=request.preset,
        base=request.base,
        datasets=[
            TrainedDataset(
                name=d.name, trained=trained[d.id], scale=str(d.scale), translator=d.translator
            )
            for d in (source.dataset for source in data.sources)
        ],
        counts=data.counts,
        label_fingerprint=fingerprint_of(data.training),
        language=facts.pop("language"),
        notes=[*_notes(plan, request, model), *facts.pop("notes")],
        facts=facts,
        figures=figures,
        seconds=round(time.perf_counter() - started, 2),
        pairs_per_second=speed,
        disk_bytes=weights.size_of(staged),
        libraries=library_versions(),
    )
    # The last chance to cancel: nothing after this reports.
    progress.report(1.0)
    return card, parts


def _notes(plan: Plan, request: TrainRequest, model: Model) -> list[str]:
    notes = []
    if dropped := plan.data.dropped_as_test:
        notes.append(
            f"Training pairs dropped because they also stand in a test split: {dropped:,}."
        )
    unused = [name for name in ("encoder", "epochs") if request.options.get(name) is not None]
    if unused and model.settings.kind == "lexical":
        notes.append(
            f"The lexical model has no encoder, so these had no effect: {', '.join(unused)}. "
            "Choose another model to use them."
        )
    overruled = [
        name
        for name, value in request.options.items()
        if value is not None and getattr(plan.settings, name) != getattr(model.settings, name)
    ]
    if plan.base is not None and overruled:
        notes.append(f"These settings were taken from the base run: {', '.join(overruled)}.")
    return notes


def _dataset_links(plan: Plan) -> list[RunDataset]:
    return [
        RunDataset(
            dataset_id=source.dataset.id,
            revision=source.dataset.revision,
            label_fingerprint=source.label_fingerprint,
            label_total=source.label_total,
        )
        for source in plan.data.sources
    ]


def _prediction_rows(parts: dict[str, _HeldOutPart]) -> list[dict[str, Any]]:
    return [
        {"pair_id": example.pair.id, "split": split, "label": example.label, **fields}
        for split, part in parts.items()
        for example, fields in zip(part.examples, fields_of(part.predictions), strict=True)
    ]
