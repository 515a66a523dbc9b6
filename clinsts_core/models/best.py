"""The recommended model: a kernel regression on word alignments, and a fine-tuned encoder."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from clinsts_core.models import storage
from clinsts_core.models.base import Floats, HeldOut, Model, Predictions, Training
from clinsts_core.models.calibration import CLASSES
from clinsts_core.models.classifier import Distribution
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.folds import cross_predict, refine_folds
from clinsts_core.models.forest import Matrix
from clinsts_core.models.kernel import KernelRidge
from clinsts_core.models.pair_features import KERNEL_FOLDS, PAIRS_AT_ONCE, PairFeatures
from clinsts_core.models.stack import Stack, predictions_from
from clinsts_core.pairs import TextPair
from clinsts_core.progress import Progress

_WEIGHTS_FILE = "best.safetensors"


class Best(Model):
    kind = "best"

    base: Distribution

    def _fit(self, training: Training, progress: Progress) -> HeldOut:
        folds, labels, seed = self._folds(training), training.scores, self.settings.seed
        progress.report(0, "Loading the encoder")
        self.sentences = SentenceEncoder.open_for(self)
        self._fit_base(training, progress.part(0, 0.88))

        self._features = PairFeatures.fit(self.sentences, training.pairs)
        step = progress.part(0.88, 0.97)
        features, blocks = self._features.of(self.sentences, training.pairs, step)
        smooth = cross_predict(
            lambda rows: KernelRidge.fit(features[rows], labels[rows], blocks, seed).predict,
            features,
            refine_folds(training.grouped_as, folds, KERNEL_FOLDS),
            progress.part(0.97, 1),
        )
        self._kernel = KernelRidge.fit(features, labels, blocks, seed)

        members = _members(smooth, self.base.held_outputs[None])
        self._stack = Stack.fit(members, labels)
        self.facts["fine_tuned_weight"] = round(float(self._stack.member_weights[1]), 2)
        rows = cross_predict(
            lambda rows: Stack.fit(members[rows], labels[rows]).apply, members, folds
        )
        return HeldOut(np.arange(len(labels)), predictions_from(training.pairs, rows))

    def _predict(self, pairs: list[TextPair], progress: Progress) -> Predictions:
        rows = []
        for start in range(0, len(pairs), PAIRS_AT_ONCE):
            chunk = pairs[start : start + PAIRS_AT_ONCE]
            step = progress.part(start / len(pairs), (start + len(chunk)) / len(pairs))
            features, _ = self._features.of(self.sentences, chunk, step.part(0, 0.2))
            smooth = self._kernel.predict(features)
            tuned = self.base.outputs(chunk, step.part(0.2, 1))
            rows.append(self._stack.apply(_members(smooth, tuned)))
        return predictions_from(pairs, np.concatenate(rows))

    def _save(self, folder: Path) -> None:
        self.sentences.save(folder)
        arrays = {
            **self._features.to_arrays(),
            **storage.prefixed("kernel", self._kernel.to_arrays()),
            **storage.prefixed("stack", self._stack.to_arrays()),
        }
        storage.save_arrays(arrays, folder / _WEIGHTS_FILE)

    def _load(self, folder: Path) -> None:
        self.sentences = SentenceEncoder.load(folder, self.settings)
        arrays = storage.load_arrays(folder / _WEIGHTS_FILE)
        self._features = PairFeatures.from_arrays(arrays)
        self._kernel = KernelRidge.from_arrays(storage.under("kernel", arrays))
        self._stack = Stack.from_arrays(storage.under("stack", arrays))


def _members(smooth: Matrix, log_probabilities: Floats) -> Matrix:
    shares = np.exp(log_probabilities.astype(np.float64)).mean(axis=0)
    return np.stack([smooth, np.column_stack([shares @ CLASSES, shares])], axis=1)
