"""The recommended model: a kernel regression on word alignments, and a fine-tuned encoder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from clinsts_core.models import storage
from clinsts_core.models.alignment import Aligner
from clinsts_core.models.base import Floats, HeldOut, Model, Predictions, Training
from clinsts_core.models.calibration import CLASSES
from clinsts_core.models.classifier import Distribution
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.folds import cross_predict, refine_folds
from clinsts_core.models.forest import Matrix
from clinsts_core.models.kernel import Block, KernelRidge
from clinsts_core.models.lexical import feature_rows, identical
from clinsts_core.models.stack import Stack
from clinsts_core.pairs import TOP_SCORE, TextPair
from clinsts_core.progress import Progress
from clinsts_core.text.features import SKETCH_WIDTH, sketches
from clinsts_core.text.profile import Rarity

# The kernel is cheap and is fitted on all pairs in the end. Cutting the encoder's folds up for it
# makes its out-of-fold errors, and so the intervals, more like those on new pairs.
KERNEL_FOLDS = 9
_WEIGHTS_FILE = "best.safetensors"
_PAIRS_AT_ONCE = 1024


class Best(Model):
    kind = "best"

    base: Distribution

    def _fit(self, training: Training, progress: Progress) -> HeldOut:
        folds, labels, seed = self._folds(training), training.scores, self.settings.seed
        progress.report(0, "Loading the encoder")
        self._sentences = SentenceEncoder.open_for(self)
        self._fit_base(training, progress.part(0, 0.88))

        texts = [text for pair in training.pairs for text in pair]
        self._rarity, self._aligner = Rarity.of(texts), Aligner.fit(self._sentences, texts)
        features, blocks = self._features(training.pairs, progress.part(0.88, 0.97))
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
        return HeldOut(np.arange(len(labels)), _predictions(training.pairs, rows))

    def _predict(self, pairs: list[TextPair], progress: Progress) -> Predictions:
        rows = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            chunk = pairs[start : start + _PAIRS_AT_ONCE]
            step = progress.part(start / len(pairs), (start + len(chunk)) / len(pairs))
            smooth = self._kernel.predict(self._features(chunk, step.part(0, 0.2))[0])
            tuned = self.base.outputs(chunk, step.part(0.2, 1))
            rows.append(self._stack.apply(_members(smooth, tuned)))
        return _predictions(pairs, np.concatenate(rows))

    def _features(
        self, pairs: Sequence[TextPair], progress: Progress
    ) -> tuple[Floats, list[Block]]:
        lexical = feature_rows(pairs, self._rarity, progress.part(0, 0.1))
        hashed = np.stack([np.array(sketches(*pair, self._rarity), np.float32) for pair in pairs])
        aligned = self._aligner.align(self._sentences, pairs, progress.part(0.1, 1))
        blocks = [
            Block(lexical.shape[1], 0.5),
            Block(aligned.measures.shape[1], 0.5),
            Block(aligned.unmatched.shape[1], 0.3, is_topic=True),
            Block(aligned.topic.shape[1], 0.1, is_topic=True),
            *[Block(SKETCH_WIDTH, 0.12, is_topic=True)] * hashed.shape[1],
        ]
        parts = [lexical, aligned.measures, aligned.unmatched, aligned.topic]
        return np.hstack([*parts, hashed.reshape(len(pairs), -1)]), blocks

    def _save(self, folder: Path) -> None:
        self._sentences.save(folder)
        arrays = {
            "rarity": np.array(self._rarity.weights),
            **storage.prefixed("aligner", self._aligner.to_arrays()),
            **storage.prefixed("kernel", self._kernel.to_arrays()),
            **storage.prefixed("stack", self._stack.to_arrays()),
        }
        storage.save_arrays(arrays, folder / _WEIGHTS_FILE)

    def _load(self, folder: Path) -> None:
        self._sentences = SentenceEncoder.load(folder, self.settings)
        arrays = storage.load_arrays(folder / _WEIGHTS_FILE)
        self._rarity = Rarity(arrays["rarity"].tolist())
        self._aligner = Aligner(**storage.under("aligner", arrays))
        self._kernel = KernelRidge.from_arrays(storage.under("kernel", arrays))
        self._stack = Stack.from_arrays(storage.under("stack", arrays))


def _members(smooth: Matrix, log_probabilities: Floats) -> Matrix:
    shares = np.exp(log_probabilities.astype(np.float64)).mean(axis=0)
    return np.stack([smooth, np.column_stack([shares @ CLASSES, shares])], axis=1)


def _predictions(pairs: Sequence[TextPair], rows: Matrix) -> Predictions:
    rows[identical(pairs)] = [TOP_SCORE] * 4 + [0]
    scores, classes, low, high, spread = np.ascontiguousarray(rows.T, dtype=np.float32)
    return Predictions(scores, classes.astype(np.int64), low, high, spread)
