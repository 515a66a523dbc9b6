"""What the kernel regressions of `best` and `distilled` know about a pair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinsts_core.models import storage
from clinsts_core.models.alignment import Aligner
from clinsts_core.models.base import Floats
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.kernel import Block
from clinsts_core.models.lexical import feature_rows
from clinsts_core.pairs import TextPair
from clinsts_core.progress import Progress
from clinsts_core.text.profile import CACHED_PROFILES, Rarity
from clinsts_core.text.sketches import SKETCH_WIDTH, sketches

# The kernel is cheap and is fitted on all pairs in the end. Cutting the encoder's folds up for it
# makes its out-of-fold errors, and so the intervals, more like those on new pairs.
KERNEL_FOLDS = 9
PAIRS_AT_ONCE = 1024
# Their sentences are still taken apart when the sketches ask for them again.
_PAIRS_IN_CACHE = CACHED_PROFILES // 4


@dataclass(frozen=True)
class PairFeatures:
    rarity: Rarity
    aligner: Aligner

    @classmethod
    def fit(cls, sentences: SentenceEncoder, pairs: Sequence[TextPair]) -> PairFeatures:
        texts = [text for pair in pairs for text in pair]
        return cls(Rarity.of(texts), Aligner.fit(sentences, texts))

    def of(
        self, sentences: SentenceEncoder, pairs: Sequence[TextPair], progress: Progress
    ) -> tuple[Floats, list[Block]]:
        lexical, hashed = self._of_words(pairs, progress.part(0, 0.1))
        aligned = self.aligner.align(sentences, pairs, progress.part(0.1, 1))
        blocks = [
            Block(lexical.shape[1], 0.5),
            Block(aligned.measures.shape[1], 0.5),
            Block(aligned.unmatched.shape[1], 0.3, is_topic=True),
            Block(aligned.topic.shape[1], 0.1, is_topic=True),
            *[Block(SKETCH_WIDTH, 0.12, is_topic=True)] * hashed.shape[1],
        ]
        parts = [lexical, aligned.measures, aligned.unmatched, aligned.topic]
        return np.hstack([*parts, hashed.reshape(len(pairs), -1)]), blocks

    def _of_words(self, pairs: Sequence[TextPair], progress: Progress) -> tuple[Floats, Floats]:
        lexical, hashed = [], []
        for start in range(0, len(pairs), _PAIRS_IN_CACHE):
            chunk = pairs[start : start + _PAIRS_IN_CACHE]
            step = progress.part(start / len(pairs), (start + len(chunk)) / len(pairs))
            lexical.append(feature_rows(chunk, self.rarity, step))
            hashed.append(sketches(chunk, self.rarity))
        return np.concatenate(lexical), np.concatenate(hashed)

    def to_arrays(self) -> storage.Arrays:
        aligner = storage.prefixed("aligner", self.aligner.to_arrays())
        return {"rarity": self.rarity.weights, **aligner}

    @classmethod
    def from_arrays(cls, arrays: storage.Arrays) -> PairFeatures:
        return cls(Rarity(arrays["rarity"]), Aligner(**storage.under("aligner", arrays)))
