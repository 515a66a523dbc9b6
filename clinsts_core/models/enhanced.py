"""A cross-encoder with feature set I of Kades et al. (2021) appended to its pooled state."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from clinsts_core.models import storage
from clinsts_core.models.base import Floats, Training
from clinsts_core.models.cross_encoder import CrossEncoder, ScoreHead
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.inputs import PairInputs
from clinsts_core.models.network import Head
from clinsts_core.models.scaling import Scaler
from clinsts_core.pairs import TextPair
from clinsts_core.progress import SILENT, Progress
from clinsts_core.text.measures import first_set

_SCALER_FILE = "scaler.safetensors"


class Enhanced(CrossEncoder):
    kind = "enhanced"

    sentence_encoder: SentenceEncoder

    def make_head(self) -> Head:
        return ScoreHead(self._head_width)

    def inputs(self, pairs: Sequence[TextPair], progress: Progress = SILENT) -> PairInputs:
        return self._scaled_inputs(pairs, self._features(pairs, progress))

    def _training_inputs(self, training: Training, progress: Progress) -> PairInputs:
        if self._saves_whole_encoder:
            self.sentence_encoder = SentenceEncoder(self.encoder, self.settings.max_tokens)
        else:
            self.sentence_encoder = SentenceEncoder.open_for(self)
        features = self._features(training.pairs, progress)
        self._scaler = Scaler.fit(features)
        return self._scaled_inputs(training.pairs, features)

    def _features(self, pairs: Sequence[TextPair], progress: Progress) -> Floats:
        distances = self.sentence_encoder.distances(pairs, progress)
        return np.hstack([[first_set(*pair) for pair in pairs], distances], dtype=np.float32)

    def _scaled_inputs(self, pairs: Sequence[TextPair], features: Floats) -> PairInputs:
        scaled = self._scaler.apply(features).astype(np.float32)
        return PairInputs(self.encoder, pairs, self.settings.max_tokens, scaled)

    @property
    def _head_width(self) -> int:
        return self.encoder.width + len(self._scaler.mean)

    @property
    def _saves_whole_encoder(self) -> bool:
        """True where the encoder, before fine-tuning, also gives the sentence vectors."""
        settings = self.settings
        return settings.sentence_encoder == settings.encoder and settings.layers is None

    def _save(self, folder: Path) -> None:
        super()._save(folder)
        storage.save_arrays(self._scaler.to_arrays(), folder / _SCALER_FILE)
        if not self._saves_whole_encoder:
            self.sentence_encoder.save(folder)

    def _load(self, folder: Path) -> None:
        super()._load(folder)
        self._scaler = Scaler(**storage.load_arrays(folder / _SCALER_FILE))
        if self._saves_whole_encoder:
            self.sentence_encoder = SentenceEncoder(self.encoder, self.settings.max_tokens)
        else:
            self.sentence_encoder = SentenceEncoder.load(folder, self.settings)
