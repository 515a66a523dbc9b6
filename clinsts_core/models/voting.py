"""The mean of seven regressors on a base model's score and feature set II (Kades et al. 2021)."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinsts_core.errors import InputError
from clinsts_core.models import storage
from clinsts_core.models.base import Floats, HeldOut, Model, Predictions, Training
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.enhanced import Enhanced
from clinsts_core.models.folds import cross_predict
from clinsts_core.models.forest import Forest, Matrix
from clinsts_core.models.scaling import Scaler
from clinsts_core.pairs import TextPair
from clinsts_core.progress import Progress
from clinsts_core.text.measures import second_set

_WEIGHTS_FILE = "voters.safetensors"
_FORESTS = ("random", "adaptive", "boosted")
# A base with more folds has them merged into this many for the second stage.
_MOST_FOLDS = 10


def make_regressors(seed: int) -> list[Any]:
    """The four linear ones, then the three that are made of trees."""
    from sklearn import ensemble, linear_model, svm

    return [
        linear_model.LinearRegression(),
        linear_model.Lasso(alpha=0.01),
        linear_model.SGDRegressor(random_state=seed),
        svm.LinearSVR(random_state=seed),
        ensemble.RandomForestRegressor(min_samples_leaf=5, max_features=1 / 3, random_state=seed),
        ensemble.AdaBoostRegressor(random_state=seed),
        ensemble.GradientBoostingRegressor(random_state=seed),
    ]


@dataclass(frozen=True)
class Voters:
    """The fitted regressors as arrays."""

    scaler: Scaler
    forests: dict[str, Forest]
    numbers: storage.Arrays

    @classmethod
    def fit(cls, features: NDArray[Any], scores: Floats, seed: int) -> Voters:
        from sklearn.exceptions import ConvergenceWarning

        scaler = Scaler.fit(features)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            *linear, random, adaptive, boosted = (
                regressor.fit(scaler.apply(features), scores) for regressor in make_regressors(seed)
            )
        trees = random.estimators_, adaptive.estimators_, boosted.estimators_[:, 0]
        numbers = {
            "slopes": np.column_stack([regressor.coef_ for regressor in linear]),
            "intercepts": np.hstack([regressor.intercept_ for regressor in linear]),
            "adaptive_weights": adaptive.estimator_weights_[: len(adaptive.estimators_)],
            "boosting": np.array([boosted.init_.constant_.item(), boosted.learning_rate]),
        }
        return cls(scaler, dict(zip(_FORESTS, map(Forest.of, trees), strict=True)), numbers)

    def votes(self, features: NDArray[Any]) -> Matrix:
        """A column for each regressor."""
        scaled, numbers = self.scaler.apply(features), self.numbers
        random, adaptive, boosted = (self.forests[name].votes(scaled) for name in _FORESTS)
        start, rate = numbers["boosting"]
        return np.column_stack(
            [
                scaled @ numbers["slopes"] + numbers["intercepts"],
                random.mean(axis=1),
                _weighted_median(adaptive, numbers["adaptive_weights"]),
                start + rate * boosted.sum(axis=1),
            ]
        )


class Voting(Model):
    kind = "voting"

    base: Model

    def _fit(self, training: Training, progress: Progress) -> HeldOut:
        folds = self._folds(training)
        held = self._fit_base(training, progress.part(0, 0.92))
        folds = folds[held.indices] % _MOST_FOLDS
        if len(held.indices) < self.fewest_pairs or len(set(folds)) < 2:
            raise InputError(
                f"The base run has held-out predictions for only {len(held.indices)} pairs.",
                "Train it with 3 folds, so that every pair has one.",
            )
        if len(held.indices) < len(training.pairs):
            self.notes.append(
                f"The base run was trained once, so the voters learnt from its "
                f"{len(held.indices)} validation pairs only. A base with folds does better."
            )
        self._sentence_encoder = self._borrowed_encoder() or SentenceEncoder.open_for(self)
        pairs, labels = [training.pairs[row] for row in held.indices], training.scores[held.indices]
        features = self._features(pairs, held.predictions.scores, progress.part(0.92, 0.97))
        votes = cross_predict(
            lambda rows: Voters.fit(features[rows], labels[rows], self.settings.seed).votes,
            features,
            folds,
            progress.part(0.97, 1),
        )
        self._voters = Voters.fit(features, labels, self.settings.seed)
        return HeldOut(held.indices, _elected(votes))

    def _predict(self, pairs: list[TextPair], progress: Progress) -> Predictions:
        scores = self.base.predict(pairs, progress.part(0, 0.8)).scores
        return _elected(self._voters.votes(self._features(pairs, scores, progress.part(0.8, 1))))

    def _features(self, pairs: Sequence[TextPair], scores: Floats, progress: Progress) -> Floats:
        distances = self._sentence_encoder.distances(pairs, progress)
        measures = np.array([second_set(*pair) for pair in pairs], dtype=np.float32)
        return np.column_stack([scores, measures, distances])

    def _borrowed_encoder(self) -> SentenceEncoder | None:
        """The base's sentence encoder, if it is the one wanted; it is then not stored twice."""
        same = self.base.settings.sentence_encoder == self.settings.sentence_encoder
        return self.base.sentence_encoder if same and isinstance(self.base, Enhanced) else None

    def _save(self, folder: Path) -> None:
        arrays = storage.prefixed("scaler", self._voters.scaler.to_arrays())
        arrays |= storage.prefixed("numbers", self._voters.numbers)
        for name, forest in self._voters.forests.items():
            arrays |= storage.prefixed(name, forest.to_arrays())
        storage.save_arrays(arrays, folder / _WEIGHTS_FILE)
        if self._borrowed_encoder() is None:
            self._sentence_encoder.save(folder)

    def _load(self, folder: Path) -> None:
        arrays = storage.load_arrays(folder / _WEIGHTS_FILE)
        self._voters = Voters(
            Scaler(**storage.under("scaler", arrays)),
            {name: Forest(**storage.under(name, arrays)) for name in _FORESTS},
            storage.under("numbers", arrays),
        )
        borrowed = self._borrowed_encoder()
        self._sentence_encoder = borrowed or SentenceEncoder.load(folder, self.settings)


def _elected(votes: Matrix) -> Predictions:
    return Predictions.from_scores(votes.mean(axis=1), votes.std(axis=1))


def _weighted_median(votes: Matrix, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    order = votes.argsort(axis=1)
    reached = weights[order].cumsum(axis=1)
    middle = (reached >= reached[:, -1:] / 2).argmax(axis=1)
    rows = np.arange(len(votes))
    medians: NDArray[np.float64] = votes[rows, order[rows, middle]]
    return medians
