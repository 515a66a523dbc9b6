"""Character, word, number, unit and negation features, in extra trees and a kernel regression."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clinsts_core.models import storage
from clinsts_core.models.base import Floats, HeldOut, Indices, Model, Predictions, Training
from clinsts_core.models.calibration import ClassRule
from clinsts_core.models.folds import cross_predict
from clinsts_core.models.forest import Forest, Matrix
from clinsts_core.models.kernel import Block, KernelRidge
from clinsts_core.pairs import TOP_SCORE, TextPair
from clinsts_core.progress import SILENT, Progress
from clinsts_core.text.features import lexical_features
from clinsts_core.text.normalize import normalize
from clinsts_core.text.profile import Rarity

TREES = 100
# Beyond this many pairs each tree sees a sample, which bounds the time and the size on disk.
MOST_PAIRS_A_TREE = 10_000
_PAIRS_AT_ONCE = 256
_WEIGHTS_FILE = "lexical.safetensors"


def feature_rows(pairs: Sequence[TextPair], rarity: Rarity, progress: Progress = SILENT) -> Floats:
    rows = []
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        progress.report(start / len(pairs), "Comparing words")
        rows.append(lexical_features(pairs[start : start + _PAIRS_AT_ONCE], rarity))
    return np.concatenate(rows)


def grow_forest(features: Floats, scores: Floats, seed: int) -> Forest:
    from sklearn.ensemble import ExtraTreesRegressor

    sampled = len(scores) > MOST_PAIRS_A_TREE
    trees = ExtraTreesRegressor(
        TREES,
        min_samples_leaf=2,
        max_features=0.3,
        bootstrap=sampled,
        max_samples=MOST_PAIRS_A_TREE if sampled else None,
        random_state=seed,
    )
    return Forest.of(trees.fit(features, scores).estimators_)


def identical(pairs: Sequence[TextPair]) -> list[bool]:
    return [normalize(first) == normalize(second) for first, second in pairs]


@dataclass(frozen=True)
class _Regressors:
    forest: Forest
    kernel: KernelRidge

    @classmethod
    def fit(cls, features: Floats, scores: Floats, seed: int) -> _Regressors:
        blocks = [Block(features.shape[1])]
        return cls(
            grow_forest(features, scores, seed), KernelRidge.fit(features, scores, blocks, seed)
        )

    def predict(self, features: Floats) -> Matrix:
        """A row for each pair: its score, the trees' spread, then a share for each class."""
        votes, smooth = self.forest.votes(features), self.kernel.predict(features)
        scores = np.clip((votes.mean(axis=1) + smooth[:, 0]) / 2, 0, TOP_SCORE)
        return np.column_stack([scores, votes.std(axis=1), smooth[:, 1:]])


class LexicalModel(Model):
    """Needs no download. The folds give the held-out predictions; the model is fitted on all."""

    kind = "lexical"

    def _fit(self, training: Training, progress: Progress) -> HeldOut:
        folds, labels, seed = self._folds(training), training.scores, self.settings.seed
        if self.settings.encoder is not None:
            self.notes.append("The lexical model uses no encoder, so the one given was ignored.")
        progress.report(0, "Counting words")
        self._rarity = Rarity.of(text for pair in training.pairs for text in pair)
        features = feature_rows(training.pairs, self._rarity, progress.part(0.1, 0.3))
        outputs = cross_predict(
            lambda rows: _Regressors.fit(features[rows], labels[rows], seed).predict,
            features,
            folds,
            progress.part(0.3, 0.85),
        )
        self._regressors = _Regressors.fit(features, labels, seed)

        def fit_rule(rows: Indices) -> ClassRule:
            return ClassRule.fit(outputs[rows, 0], outputs[rows, 2:], labels[rows])

        self._rule = fit_rule(np.arange(len(labels)))
        classes = cross_predict(lambda rows: _classifier(fit_rule(rows)), outputs, folds)
        return HeldOut(np.arange(len(labels)), _predictions(training.pairs, outputs, classes))

    def _predict(self, pairs: list[TextPair], progress: Progress) -> Predictions:
        parts = []
        for start in range(0, len(pairs), 512):
            progress.report(start / len(pairs), "Scoring")
            features = feature_rows(pairs[start : start + 512], self._rarity)
            parts.append(self._regressors.predict(features))
        outputs = np.concatenate(parts)
        return _predictions(pairs, outputs, _classifier(self._rule)(outputs))

    def _save(self, folder: Path) -> None:
        arrays = {
            "rarity": self._rarity.weights,
            **storage.prefixed("forest", self._regressors.forest.to_arrays()),
            **storage.prefixed("kernel", self._regressors.kernel.to_arrays()),
            **storage.prefixed("rule", self._rule.to_arrays()),
        }
        storage.save_arrays(arrays, folder / _WEIGHTS_FILE)

    def _load(self, folder: Path) -> None:
        arrays = storage.load_arrays(folder / _WEIGHTS_FILE)
        self._rarity = Rarity(arrays["rarity"])
        self._regressors = _Regressors(
            Forest(**storage.under("forest", arrays)),
            KernelRidge.from_arrays(storage.under("kernel", arrays)),
        )
        self._rule = ClassRule(**storage.under("rule", arrays))


def _classifier(rule: ClassRule) -> Callable[[Matrix], Indices]:
    return lambda outputs: rule.classes(outputs[:, 0], outputs[:, 2:])


def _predictions(pairs: Sequence[TextPair], outputs: Matrix, classes: Indices) -> Predictions:
    same = identical(pairs)
    return Predictions(
        np.where(same, TOP_SCORE, outputs[:, 0]).astype(np.float32),
        np.where(same, TOP_SCORE, classes),
        spread=np.where(same, 0, outputs[:, 1]).astype(np.float32),
    )
