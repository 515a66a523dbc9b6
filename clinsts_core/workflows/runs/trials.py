"""Models that are trained only for their predictions, here or each on a worker of the cluster."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from clinsts_core.cluster.configured import configured_cluster
from clinsts_core.models.defaults import resolve, student_encoder
from clinsts_core.models.settings import Settings
from clinsts_core.pairs import TextPair
from clinsts_core.progress import Progress
from clinsts_core.spread import Copies, Spread, Task
from clinsts_core.store.workspace import Workspace
from clinsts_core.text.language import detect_language
from clinsts_core.workflows.runs.checkpoints import key_of
from clinsts_core.workflows.runs.data import (
    Example,
    fingerprint_of,
    labels_of,
    origins_of,
    texts_of,
)
from clinsts_core.workflows.runs.experiments import steps_of, titled
from clinsts_core.workflows.runs.plan import new_model

if TYPE_CHECKING:
    from clinsts_core.metrics import Scored
    from clinsts_core.models.base import Model
    from clinsts_core.models.storage import Arrays


@dataclass(frozen=True)
class Trial:
    title: str
    settings: Settings
    training: Sequence[Example]
    targets: Sequence[Example]

    @property
    def cost(self) -> int:
        return len(self.training) + 1


@dataclass(frozen=True)
class _Material:
    """All that a worker learns of a trial's pairs: no id and no metadata."""

    pairs: list[TextPair]
    labels: list[float]
    origins: list[TextPair]
    targets: list[TextPair]

    @classmethod
    def of(cls, trial: Trial) -> _Material:
        origins = origins_of(example.pair for example in trial.training)
        pairs, labels = texts_of(trial.training), labels_of(trial.training)
        return cls(pairs, labels, origins, texts_of(trial.targets))


def run_trials(
    workspace: Workspace, trials: Sequence[Trial], scratch: Path, progress: Progress
) -> list[Scored]:
    """Each trial's predictions stay in `scratch`, so a restart skips it."""
    from clinsts_core.metrics import Scored
    from clinsts_core.models.storage import load_arrays, save_arrays

    files = [scratch / f"{_key(trial)}.safetensors" for trial in trials]
    if (cluster := configured_cluster()) is not None:
        left = {file: trial for file, trial in zip(files, trials, strict=True) if not file.exists()}
        total = sum(trial.cost for trial in trials)
        start = 1 - sum(trial.cost for trial in left.values()) / total
        _run_on(cluster, workspace, left, scratch, progress.part(start, 1))
    steps = steps_of(progress, [t.title for t in trials], [t.cost for t in trials])
    scored = []
    for trial, file, step in zip(trials, files, steps, strict=True):
        if not file.exists():
            model, folds = new_model(workspace, trial.settings), file.with_suffix("")
            folds.mkdir(exist_ok=True)
            save_arrays(_predictions(model, _Material.of(trial), step, folds), file)
            shutil.rmtree(folds, ignore_errors=True)
        arrays = load_arrays(file)
        scored.append(Scored(labels_of(trial.targets), arrays["scores"], arrays["classes"]))
    return scored


def _key(trial: Trial) -> str:
    fingerprints = fingerprint_of(trial.training), fingerprint_of(trial.targets)
    return key_of(trial.settings.model_dump(), *fingerprints)


def _predictions(
    model: Model, material: _Material, progress: Progress, checkpoints: Path | None = None
) -> Arrays:
    model.fit(
        material.pairs,
        material.labels,
        progress.part(0.0, 0.9),
        checkpoints=checkpoints,
        also_predict=material.targets,
        origins=material.origins,
    )
    return model.predict(material.targets, progress.part(0.9, 1.0)).to_arrays()


def _run_on(
    cluster: Spread,
    workspace: Workspace,
    trials: dict[Path, Trial],
    scratch: Path,
    progress: Progress,
) -> None:
    from clinsts_core.models.encoder import Encoder
    from clinsts_core.models.storage import save_arrays

    cluster.check()
    # The longest first, so that no worker is left with one at the end.
    files = sorted(trials, key=lambda file: -trials[file].cost)
    total = sum(trial.cost for trial in trials.values())
    packed: dict[str, Path] = {}
    tasks = []
    for trial in (trials[file] for file in files):
        material = _Material.of(trial)
        encoders = {}
        for name in _encoders_of(trial.settings, material):
            if name not in packed:
                progress.report(0, "Loading the encoder")
                packed[name] = scratch / f"encoder-{key_of(name)}"
                Encoder.open(name)[0].save(packed[name])
            encoders[name] = packed[name]
        model = new_model(workspace, trial.settings)
        work = partial(_on_a_worker, trial.title, model, material, encoders)
        tasks.append(Task(work, list(encoders.values()), trial.cost / total))
    with closing(cluster.run(tasks, progress)) as results:
        for number, arrays in results:
            save_arrays(arrays, files[number])


def _encoders_of(settings: Settings, material: _Material) -> list[str]:
    if settings.kind == "lexical":
        return []
    texts = [text for pair in material.pairs or material.targets for text in pair]
    language = detect_language(texts)
    settings = resolve(settings, language, len(material.pairs))
    names = [settings.encoder, settings.sentence_encoder]
    if settings.kind == "distilled":
        names.append(student_encoder(settings.sentence_encoder or "", language)[0])
    return [name for name in names if name]


def _on_a_worker(
    title: str,
    model: Model,
    material: _Material,
    encoders: dict[str, Path],
    copies: Copies,
    progress: Progress,
) -> Arrays:
    from clinsts_core.models.hub import only_these_encoders

    with only_these_encoders({name: copies.of(folder) for name, folder in encoders.items()}):
        return _predictions(model, material, titled(title, progress))
