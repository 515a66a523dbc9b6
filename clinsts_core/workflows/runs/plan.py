"""Checks a request to train, and settles its settings and pairs before any work is done."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinsts_core.errors import InputError
from clinsts_core.models.defaults import can_stand_on, resolve
from clinsts_core.models.settings import Settings, make_settings
from clinsts_core.pairs import Language
from clinsts_core.store import runs
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.medication.lexicon import give_lexicon
from clinsts_core.workflows.runs.catalog import RunSummary, summarise
from clinsts_core.workflows.runs.data import TrainingData, fingerprint_of, origins_of, read_sources
from clinsts_core.workflows.runs.weights import MODEL_FOLDER, folder_of

if TYPE_CHECKING:
    from clinsts_core.models.base import Model

_ENCODER_SETTINGS = ("encoder", "sentence_encoder")


@dataclass(frozen=True)
class TrainRequest:
    name: str
    # With a base run, these default to its datasets.
    datasets: list[str] = field(default_factory=list)
    # Defaults to the kind of the base run or the preset, else to lexical.
    kind: str | None = None
    base: str | None = None
    preset: str | None = None
    # Any of the model's settings. None counts as not given.
    options: dict[str, Any] = field(default_factory=dict)
    is_demo: bool = False


@dataclass(frozen=True)
class Plan:
    settings: Settings
    data: TrainingData
    base: RunSummary | None = None
    base_folder: Path | None = None


def make_plan(workspace: Workspace, request: TrainRequest) -> Plan:
    with workspace.read() as session:
        base_run = None if request.base is None else runs.get_run(session, request.base)
        base = None if base_run is None else summarise(session, base_run)
        settings = settings_of_request(request, base)
        names = request.datasets or (base.datasets if base else [])
        data = TrainingData.gather(read_sources(session, names))
    if base is None or base_run is None:
        check_trainable(settings, data)
        return Plan(settings, data)
    _check_base(base, settings, data)
    return Plan(settings, data, base, folder_of(workspace, base_run) / MODEL_FOLDER)


def new_model(workspace: Workspace, settings: Settings, base_folder: Path | None = None) -> Model:
    """Untrained. A medication graph knows the drug names that were added to the workspace."""
    from clinsts_core.models.registry import build_model, load_model

    base = None if base_folder is None else load_model(base_folder)
    return give_lexicon(workspace, build_model(settings, base))


def settings_of_request(request: TrainRequest, base: RunSummary | None) -> Settings:
    kind = request.kind or request.options.get("kind") or (base.kind if base else None)
    return settings_for(kind, request.options, request.preset)


def settings_for(kind: str | None, options: Mapping[str, Any], preset: str | None) -> Settings:
    values = {**options, "kind": kind}
    for name in _ENCODER_SETTINGS:
        # The worker, and whoever reads the model card, may stand in another folder.
        given = values.get(name)
        # What can't be a path is left for the model to refuse.
        with suppress(OSError, RuntimeError):
            if isinstance(given, str) and given and Path(given).expanduser().is_dir():
                values[name] = str(Path(given).expanduser().resolve())
    return make_settings(values, preset)


def settled_for(settings: Settings, language: Language) -> Settings:
    """With this language's encoder, and the defaults that go with it, for any number of pairs."""
    return resolve(settings, language, 0).changed(epochs=settings.epochs)


def check_trainable(settings: Settings, data: TrainingData) -> None:
    """Refuses at once what the model would refuse when its turn came."""
    from clinsts_core.models.base import FEWEST_PAIRS
    from clinsts_core.models.folds import assign_folds

    counts = data.counts
    if counts.trained < FEWEST_PAIRS:
        if settings.kind == "bi-encoder" and not settings.graph:
            return
        names = ", ".join(f"'{source.dataset.name}'" for source in data.sources)
        dropped = f" ({counts.dropped_as_test} more also stand in a test split)"
        raise InputError(
            f"Too few labelled pairs: training needs at least {FEWEST_PAIRS}, and there are "
            f"{counts.trained} in the training split of {names}"
            f"{dropped if counts.dropped_as_test else ''}.",
            "Rate or import more pairs, or use the bi-encoder, which needs no labels.",
        )
    folds = resolve(settings, "mixed", counts.trained).folds or 1
    assign_folds(origins_of(example.pair for example in data.training), folds, settings.seed)


def fetch_encoders(settings: Settings) -> None:
    """For work of many steps, which must not fail after hours for want of a later one's encoder."""
    from clinsts_core.models.hub import locate_encoder

    if settings.kind != "lexical":
        for name in filter(None, (settings.encoder, settings.sentence_encoder)):
            locate_encoder(name)


def parse_config(content: bytes, file_name: str) -> dict[str, Any]:
    """The settings in a TOML or JSON file."""
    try:
        text = content.decode("utf-8-sig")
        values = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
    except ValueError as error:
        raise InputError(
            f"{file_name} is not TOML or JSON in UTF-8 ({error}).",
            "Write one setting a line, such as: epochs = 4",
        ) from None
    return {name.replace("-", "_"): value for name, value in values.items()}


def _check_base(base: RunSummary, settings: Settings, data: TrainingData) -> None:
    if settings.kind != base.kind and not can_stand_on(settings.kind, base.kind):
        raise InputError(
            f"The base run '{base.name}' is {base.kind}, so it can't make a {settings.kind} run.",
            f"Choose voting, or {base.kind} with the medication graph. Only a best run can be "
            "distilled.",
        )
    if base.card.label_fingerprint != fingerprint_of(data.training):
        raise InputError(
            f"The base run '{base.name}' was trained on other pairs or labels than these.",
            f"Give its datasets ({', '.join(base.datasets)}); if they changed, train a new base.",
        )
