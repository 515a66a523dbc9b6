"""The cosine of two sentence vectors, calibrated to the scale. It scores without any label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clinsts_core.models import storage
from clinsts_core.models.base import FEWEST_PAIRS, Floats, HeldOut, Model, Predictions, Training
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.encoder import Encoder
from clinsts_core.models.folds import cross_predict
from clinsts_core.pairs import TOP_SCORE, TextPair
from clinsts_core.progress import Progress

_CURVE_FILE = "calibration.safetensors"
_COSINE_DISTANCE = 3


@dataclass(frozen=True)
class _Curve:
    """Straight lines between points, from cosine to score."""

    cosines: NDArray[np.float64]
    scores: NDArray[np.float64]

    @classmethod
    def fit(cls, cosines: Floats, scores: Floats) -> _Curve:
        """An isotonic fit through the middle of each of its steps, so that few scores tie."""
        from sklearn.isotonic import IsotonicRegression

        fitted = IsotonicRegression().fit_transform(cosines.astype(float), scores.astype(float))
        levels, step = np.unique(fitted, return_inverse=True)
        return cls(np.bincount(step, cosines) / np.bincount(step), levels)

    def apply(self, cosines: Floats) -> NDArray[np.float64]:
        return np.interp(cosines, self.cosines, self.scores)


class BiEncoder(Model):
    kind = "bi-encoder"
    fewest_pairs = 0

    def cut(self, pairs: Sequence[TextPair]) -> NDArray[np.bool_]:
        self._require_fitted()
        return self._sentences.cut(pairs)

    def _fit(self, training: Training, progress: Progress) -> HeldOut:
        progress.report(0, "Loading the encoder")
        encoder, facts = Encoder.open(self.settings.encoder or "")
        self._sentences = SentenceEncoder(encoder, self.settings.max_tokens)
        cut = self._sentences.cut(training.pairs or training.also_predict)
        self.facts |= {**facts, "share_cut": float(cut.sum() / max(len(cut), 1))}
        cosines, labels = self._cosines(training.pairs, progress), training.scores
        if len(labels) < FEWEST_PAIRS:
            self.notes.append(
                f"With fewer than {FEWEST_PAIRS} labelled pairs the scores are not calibrated: "
                "each is five times the cosine."
            )
            self._curve = _Curve(np.array([0.0, 1.0]), np.array([0.0, TOP_SCORE]))
            scores = self._curve.apply(cosines)
        else:
            self._curve = _Curve.fit(cosines, labels)
            scores = cross_predict(
                lambda rows: _Curve.fit(cosines[rows], labels[rows]).apply,
                cosines,
                self._folds(training),
            )
        return HeldOut(np.arange(len(labels)), Predictions.from_scores(scores))

    def _predict(self, pairs: list[TextPair], progress: Progress) -> Predictions:
        return Predictions.from_scores(self._curve.apply(self._cosines(pairs, progress)))

    def _cosines(self, pairs: Sequence[TextPair], progress: Progress) -> Floats:
        return 1 - self._sentences.distances(pairs, progress)[:, _COSINE_DISTANCE]

    def _save(self, folder: Path) -> None:
        self._sentences.save(folder)
        storage.save_arrays(vars(self._curve), folder / _CURVE_FILE)

    def _load(self, folder: Path) -> None:
        self._sentences = SentenceEncoder.load(folder, self.settings)
        self._curve = _Curve(**storage.load_arrays(folder / _CURVE_FILE))
