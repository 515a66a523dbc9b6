"""`best` distilled into one small model: a kernel regression on a shallow encoder's alignments."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from clinsts_core.models import storage
from clinsts_core.models.base import Floats, HeldOut, Model, Predictions, Training
from clinsts_core.models.best import Best
from clinsts_core.models.classifier import Distribution
from clinsts_core.models.defaults import student_encoder
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.encoder import Encoder, NoFastPathError
from clinsts_core.models.fast import accelerated, measure_drift
from clinsts_core.models.folds import cross_predict, refine_folds
from clinsts_core.models.hub import locate_encoder
from clinsts_core.models.kernel import MOST_ANCHORS, KernelRidge
from clinsts_core.models.pair_features import KERNEL_FOLDS, PAIRS_AT_ONCE, PairFeatures
from clinsts_core.models.stack import Stack, predictions_from
from clinsts_core.pairs import TextPair, ordered
from clinsts_core.progress import SILENT, Progress

_WEIGHTS_FILE = "distilled.safetensors"
_NEIGHBOURS = 3
_CHECKED_PAIRS = 32


class Distilled(Model):
    """Its base is the teacher, which it lets go of once it has learnt.

    The teacher has seen every label. So the held-out predictions, and the class rule and intervals
    that are learnt from them, come from students that it did not teach.
    """

    kind = "distilled"

    def _fit(self, training: Training, progress: Progress) -> HeldOut:
        teacher, progress = self._teacher(training, progress)
        folds, labels, seed = self._folds(training), training.scores, self.settings.seed
        self.base = None
        self._open_encoder(teacher)
        new = _new_pairs(training.pairs, min(len(labels), MOST_ANCHORS // 2), seed)
        taught = _quickest(teacher, new).predict(new, progress.part(0, 0.7)).scores
        del teacher

        pairs = [*training.pairs, *new]
        self._features = PairFeatures.fit(self._sentences, training.pairs)
        features, blocks = self._features.of(self._sentences, pairs, progress.part(0.7, 0.85))
        members = cross_predict(
            lambda rows: KernelRidge.fit(features[rows], labels[rows], blocks, seed).predict,
            features[: len(labels)],
            refine_folds(training.grouped_as, folds, KERNEL_FOLDS),
            progress.part(0.85, 1),
        )[:, None]
        self._kernel = KernelRidge.fit(features, np.concatenate([labels, taught]), blocks, seed)
        self._stack = Stack.fit(members, labels)
        self.facts |= {"taught_pairs": len(new), "share_cut": float(self.cut(pairs).mean())}
        self.notes.append(
            "The out-of-fold figures are of students that learnt from the labels alone, since the "
            "teacher has seen them all. Test and dev figures are of the finished model."
        )
        rows = cross_predict(
            lambda rows: Stack.fit(members[rows], labels[rows]).apply, members, folds
        )
        return HeldOut(np.arange(len(labels)), predictions_from(training.pairs, rows))

    def _teacher(self, training: Training, progress: Progress) -> tuple[Best, Progress]:
        """With the progress that is left."""
        if self.base is None:
            # The teacher's training must not be lost for want of the student's encoder.
            own = self.settings.sentence_encoder or ""
            locate_encoder(student_encoder(own, self.facts["language"])[0])
            settings = self.settings.changed(kind="best")
            self.base, self._trains_base = Best(settings, Distribution(settings)), True
        share = 0.8 if self._trains_base else 0.0
        self._fit_base(training, progress.part(0, share))
        assert isinstance(self.base, Best)
        return self.base, progress.part(share, 1)

    def _open_encoder(self, teacher: Best) -> None:
        own = teacher.settings.sentence_encoder or ""
        name, layers = student_encoder(own, self.facts["language"])
        if name != own:
            encoder, facts = Encoder.open(name, layers)
        else:
            # From the teacher's copy, since an imported run may be all that this machine has.
            with TemporaryDirectory() as folder:
                teacher.sentences.encoder.save(Path(folder))
                encoder = Encoder.load(Path(folder), layers)
            facts = {"encoder": name, "revision": teacher.facts["sentence_revision"]}
        self.facts |= {**facts, "layers": encoder.module.config.num_hidden_layers}
        self._sentences = SentenceEncoder(encoder, self.settings.max_tokens)

    def _predict(self, pairs: list[TextPair], progress: Progress) -> Predictions:
        rows = []
        for start in range(0, len(pairs), PAIRS_AT_ONCE):
            chunk = pairs[start : start + PAIRS_AT_ONCE]
            step = progress.part(start / len(pairs), (start + len(chunk)) / len(pairs))
            features, _ = self._features.of(self._sentences, chunk, step)
            rows.append(self._stack.apply(self._kernel.predict(features)[:, None]))
        return predictions_from(pairs, np.concatenate(rows))

    def cut(self, pairs: Sequence[TextPair]) -> NDArray[np.bool_]:
        return self._sentences.cut(pairs)

    def pair_states(self, pairs: Sequence[TextPair], progress: Progress = SILENT) -> Floats:
        self._require_fitted()
        if len(pairs) == 0:
            return np.empty((0, self._sentences.encoder.width), dtype=np.float32)
        return self._features.aligner.align(self._sentences, pairs, progress).topic

    def _save(self, folder: Path) -> None:
        self._sentences.save(folder)
        arrays = {
            **self._features.to_arrays(),
            **storage.prefixed("kernel", self._kernel.to_arrays()),
            **storage.prefixed("stack", self._stack.to_arrays()),
        }
        storage.save_arrays(arrays, folder / _WEIGHTS_FILE)

    def _load(self, folder: Path) -> None:
        self._sentences = SentenceEncoder.load(folder, self.settings)
        arrays = storage.load_arrays(folder / _WEIGHTS_FILE)
        self._features = PairFeatures.from_arrays(arrays)
        self._kernel = KernelRidge.from_arrays(storage.under("kernel", arrays))
        self._stack = Stack.from_arrays(storage.under("stack", arrays))


def _new_pairs(pairs: Sequence[TextPair], count: int, seed: int) -> list[TextPair]:
    """Up to `count` unlabelled pairs, each of a training sentence and one that is much like it."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.neighbors import NearestNeighbors

    random = np.random.default_rng(seed)
    texts = sorted({text for pair in pairs for text in pair})
    # The frame gives even an empty sentence a bigram.
    letters = TfidfVectorizer(analyzer="char", ngram_range=(2, 3), dtype=np.float32)
    vectors = letters.fit_transform(f"<{text}>" for text in texts)
    asked = random.permutation(len(texts))[:count]
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS + 1, len(texts)), metric="cosine")
    nearest = search.fit(vectors).kneighbors(vectors[asked], return_distance=False)
    found = {
        ordered((texts[own], texts[other]))
        for own, others in zip(asked, nearest, strict=True)
        for other in others
        if other != own
    }
    new = sorted(found - set(pairs))
    return [new[position] for position in random.permutation(len(new))[:count]]


def _quickest(teacher: Model, pairs: Sequence[TextPair]) -> Model:
    with suppress(NoFastPathError):
        if len(pairs) > _CHECKED_PAIRS:
            twin = accelerated(teacher)
            if measure_drift(teacher, twin, pairs[:_CHECKED_PAIRS]).is_acceptable:
                return twin
    return teacher
