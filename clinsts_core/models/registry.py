"""Makes and loads models by kind. A kind's libraries load only when it is used."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from clinsts_core.errors import InputError
from clinsts_core.models import storage
from clinsts_core.models.base import BASE_FOLDER, Model
from clinsts_core.models.defaults import can_stand_on
from clinsts_core.models.settings import Settings

_CLASSES = {
    "lexical": "lexical.LexicalModel",
    "bi-encoder": "bi_encoder.BiEncoder",
    "cross-encoder": "cross_encoder.CrossEncoder",
    "classifier": "classifier.Classifier",
    "enhanced": "enhanced.Enhanced",
    "m-heads": "m_heads.MHeads",
    "voting": "voting.Voting",
    "best": "best.Best",
    "distilled": "distilled.Distilled",
    "distribution": "classifier.Distribution",
    "graph": "graph.GraphModel",
}


def build_model(settings: Settings, base: Model | None = None) -> Model:
    """An untrained model. `voting`, `distilled` and the graph can stand on a finished `base`."""
    if base is not None:
        settings = _settings_on(base, settings)
    model = base
    if base is None or settings.kind != base.settings.kind:
        if settings.kind == "voting" and base is None:
            base = build_model(settings.changed(kind="enhanced", graph=False))
        if settings.kind == "best":
            base = _model_class("distribution")(settings.changed(graph=False))
        model = _model_class(settings.kind)(settings.changed(graph=False), base)
    if settings.graph:
        return _model_class("graph")(settings, model)
    assert model is not None
    return model


def load_model(folder: Path) -> Model:
    with storage.reading(folder):
        manifest = storage.read_manifest(folder)
        base = load_model(folder / BASE_FOLDER) if manifest["has_base"] else None
        return _model_class(manifest["kind"]).load(folder, base)


def _settings_on(base: Model, settings: Settings) -> Settings:
    """A run on a base has the base's settings, since that is how its encoder was trained."""
    adds_stage = can_stand_on(settings.kind, base.settings.kind)
    if base.settings.graph:
        raise InputError(
            "The base run already has the medication graph.", "Choose a run without it as the base."
        )
    if not adds_stage and not settings.graph:
        raise InputError(
            "A base run is only used to add voting or the medication graph to it, or to distil it.",
            "Choose voting, the graph or (on a best run) distilled, or train without a base run.",
        )
    return base.settings.changed(
        kind=settings.kind if adds_stage else base.settings.kind,
        folds=settings.folds if base.settings.folds == 1 else base.settings.folds,
        seed=settings.seed,
        graph=settings.graph,
        rules=settings.rules,
        sentence_encoder=settings.sentence_encoder
        or base.settings.sentence_encoder
        or base.settings.encoder
        or settings.encoder,
    )


def _model_class(kind: str) -> type[Model]:
    module, name = _CLASSES[kind].split(".")
    model_class: type[Model] = getattr(import_module(f"{__package__}.{module}"), name)
    return model_class
