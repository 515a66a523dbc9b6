"""The contract that every model keeps."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from clinsts_core.errors import InputError
from clinsts_core.models import storage
from clinsts_core.models.defaults import resolve
from clinsts_core.models.folds import assign_folds
from clinsts_core.models.settings import Settings, make_settings
from clinsts_core.pairs import TOP_SCORE, TextPair, group_pairs, ordered, pair_hash, text_hash
from clinsts_core.progress import SILENT, Progress
from clinsts_core.spread import Spread
from clinsts_core.text.language import detect_language

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

FEWEST_PAIRS = 30
BASE_FOLDER = "base"
_HELD_OUT_FILE = "held-out.safetensors"


@dataclass(frozen=True)
class Predictions:
    """One entry a pair, on 0-5."""

    scores: Floats
    classes: Indices
    # The 90% interval, from models that give one.
    low: Floats | None = None
    high: Floats | None = None
    # How far the model's members (folds, trees, heads) disagree, as a standard deviation.
    spread: Floats | None = None

    @classmethod
    def from_scores(cls, scores: NDArray[Any], spread: NDArray[Any] | None = None) -> Predictions:
        """Clips the scores to the scale and rounds them, half up, to get the classes."""
        clipped = np.clip(scores, 0, TOP_SCORE).astype(np.float32)
        classes = np.floor(clipped + 0.5).astype(np.int64)
        return cls(clipped, classes, spread=None if spread is None else spread.astype(np.float32))

    def to_arrays(self) -> storage.Arrays:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in arrays.items() if array is not None}


@dataclass(frozen=True)
class HeldOut:
    """Predictions for the training pairs at `indices`, by models that never saw their labels."""

    indices: Indices
    predictions: Predictions


@dataclass(frozen=True)
class Training:
    """What a model is fitted on. Each pair is already in its fixed order."""

    pairs: list[TextPair]
    scores: Floats
    checkpoints: Path | None = None
    also_predict: Sequence[TextPair] = ()
    origins: list[TextPair] | None = None
    spread: Spread | None = None

    @property
    def grouped_as(self) -> list[TextPair]:
        """What folds go by, so that a pair and its translation are never apart."""
        return self.origins or self.pairs

    @property
    def fingerprint(self) -> str:
        return text_hash("".join(pair_hash(pair) for pair in self.pairs))


class Model(ABC):
    """Scores lie in 0-5, ignore the order of the two sentences, and follow from the seed.

    A kind implements `_fit`, `_predict`, `_save` and `_load`. A second stage has a `base` model,
    which is saved and loaded with it, and starts its `_fit` with `_fit_base`.
    """

    kind: ClassVar[str]
    fewest_pairs: ClassVar[int] = FEWEST_PAIRS

    def __init__(self, settings: Settings, base: Model | None = None) -> None:
        self.settings = settings
        self.base = base
        self.held_out: HeldOut | None = None
        # What the model card shows: JSON values, and no sentence text.
        self.facts: dict[str, Any] = {}
        self.notes: list[str] = []
        self._fingerprint = ""
        self._trains_base = base is not None and base.held_out is None

    def fit(
        self,
        pairs: Sequence[TextPair],
        scores: Sequence[float],
        progress: Progress = SILENT,
        *,
        checkpoints: Path | None = None,
        also_predict: Sequence[TextPair] = (),
        origins: list[TextPair] | None = None,
        spread: Spread | None = None,
    ) -> HeldOut:
        """Trains on scores from 0 to 5, and fills in the defaults of `settings`.

        Each finished fold of an encoder is written to `checkpoints` and not trained again. A
        model that drops its fold weights still gives all folds' mean for `also_predict`.
        `origins` repeats `pairs`, with each translation replaced by the pair that it came from.
        With `spread`, an encoder's folds are trained elsewhere, to the same result.
        """
        labels = self._checked_scores(scores, len(pairs))
        training = Training(
            _in_order(pairs), labels, checkpoints, _in_order(also_predict), origins, spread
        )
        # Only a model with no training pairs takes its language from those it is to score.
        texts = [text for pair in training.pairs or training.also_predict for text in pair]
        language = detect_language(texts) if texts else "mixed"
        self.settings = resolve(self.settings, language, len(pairs))
        self.facts, self.notes, self.held_out = {"language": language}, [], None
        if grouping_note := group_pairs(training.grouped_as).note:
            self.notes.append(grouping_note)
        self.held_out = self._fit(training, progress)
        self._fingerprint = training.fingerprint
        progress.report(1.0)
        return self.held_out

    def predict(self, pairs: Sequence[TextPair], progress: Progress = SILENT) -> Predictions:
        self._require_fitted()
        if len(pairs) == 0:
            return self._no_predictions()
        return self._predict(_in_order(pairs), progress)

    def cut(self, pairs: Sequence[TextPair]) -> NDArray[np.bool_] | None:
        """Which pairs exceed the token limit; None if the model has no limit."""
        return None if self.base is None else self.base.cut(pairs)

    def pair_states(self, pairs: Sequence[TextPair], progress: Progress = SILENT) -> Floats | None:
        """The pooled state of each pair in one fold's encoder; None if there is no such encoder."""
        return None if self.base is None else self.base.pair_states(pairs, progress)

    def card(self) -> dict[str, Any]:
        """`language` and `notes`; with an encoder, also `encoder`, `revision` and `share_cut`."""
        below = {"notes": []} if self.base is None else self.base.card()
        return {**below, **self.facts, "notes": list(dict.fromkeys(below["notes"] + self.notes))}

    def save(self, folder: Path) -> None:
        """Writes everything that the model needs, and no sentence text."""
        held_out = self._require_fitted()
        folder.mkdir(parents=True, exist_ok=True)
        if self.base is not None:
            self.base.save(folder / BASE_FOLDER)
        self._save(folder)
        arrays = {"indices": held_out.indices, **held_out.predictions.to_arrays()}
        storage.save_arrays(arrays, folder / _HELD_OUT_FILE)
        storage.write_manifest(
            folder,
            {
                "kind": self.kind,
                "settings": self.settings.model_dump(),
                "facts": self.facts,
                "notes": self.notes,
                "fingerprint": self._fingerprint,
                "has_base": self.base is not None,
            },
        )

    @classmethod
    def load(cls, folder: Path, base: Model | None = None) -> Self:
        """`registry.load_model` finds the class and the base model, then calls this."""
        manifest = storage.read_manifest(folder)
        model = cls(make_settings(manifest["settings"]), base)
        model.facts, model.notes = manifest["facts"], manifest["notes"]
        model._fingerprint = manifest["fingerprint"]
        arrays = storage.load_arrays(folder / _HELD_OUT_FILE)
        model.held_out = HeldOut(arrays.pop("indices"), Predictions(**arrays))
        model._load(folder)
        return model

    @abstractmethod
    def _fit(self, training: Training, progress: Progress) -> HeldOut: ...

    @abstractmethod
    def _predict(self, pairs: list[TextPair], progress: Progress) -> Predictions:
        """Gets at least one pair, each in its fixed order."""

    @abstractmethod
    def _save(self, folder: Path) -> None: ...

    @abstractmethod
    def _load(self, folder: Path) -> None: ...

    def _folds(self, training: Training) -> Indices:
        """Each training pair's fold. A second stage shares its base's assignment."""
        if self.base is not None and self.base.settings.folds not in (None, 1):
            return self.base._folds(training)
        return assign_folds(training.grouped_as, self.settings.folds or 1, self.settings.seed)

    def _fit_base(self, training: Training, progress: Progress) -> HeldOut:
        """The base's held-out predictions. A finished base is not trained again."""
        assert self.base is not None
        if self._trains_base:
            self.base.settings = self.settings.changed(kind=self.base.settings.kind, graph=False)
            return self.base.fit(
                training.pairs,
                training.scores.tolist(),
                progress,
                checkpoints=training.checkpoints,
                also_predict=training.also_predict,
                origins=training.origins,
                spread=training.spread,
            )
        if self.base._fingerprint != training.fingerprint:
            raise InputError(
                "The base run was trained on other pairs than these.",
                "Give the datasets that it was trained on, or train without a base run.",
            )
        return self.base._require_fitted()

    def _no_predictions(self) -> Predictions:
        arrays = self._require_fitted().predictions.to_arrays()
        return Predictions(**{name: array[:0] for name, array in arrays.items()})

    def _require_fitted(self) -> HeldOut:
        if self.held_out is None:
            raise InputError("This model has not been trained.", "Call fit first.")
        return self.held_out

    def _checked_scores(self, scores: Sequence[float], pair_count: int) -> Floats:
        try:
            labels = np.asarray(scores, dtype=np.float32)
        except (TypeError, ValueError):
            raise InputError("A score is not a number.", "Give each pair one number.") from None
        if labels.shape != (pair_count,):
            raise InputError(
                f"There are {pair_count} pairs and {labels.size} scores.",
                "Give each pair one number.",
            )
        if not np.all((labels >= 0) & (labels <= TOP_SCORE)):
            raise InputError("A score is missing or lies outside 0-5.", "Map the scores to 0-5.")
        if pair_count < self.fewest_pairs:
            raise InputError(
                f"Too few labelled pairs: this model needs at least {self.fewest_pairs} to train "
                f"on, and there are {pair_count}.",
                "Rate or import more pairs, or use the bi-encoder, which needs no labels.",
            )
        return labels


def _in_order(pairs: Sequence[TextPair]) -> list[TextPair]:
    for pair in pairs:
        parts = pair if isinstance(pair, (tuple, list, np.ndarray)) else ()
        if len(parts) != 2 or not all(isinstance(part, str) for part in parts):
            raise InputError("A pair is not two sentences.", "Give each pair as (text, text).")
    return [ordered(pair) for pair in pairs]
