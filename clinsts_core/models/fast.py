"""A model's twin whose encoders run in 8-bit integers, and how far its scores drift."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clinsts_core.models.base import Model
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.fine_tuned import FineTuned
from clinsts_core.models.int8 import Int8Encoder
from clinsts_core.pairs import TextPair
from clinsts_core.progress import SILENT, Progress

# Noise of this share of the scores' standard deviation lowers r by less than 0.002.
MOST_TYPICAL_SHARE = 0.06
MOST_DRIFT = 0.4


@dataclass(frozen=True)
class Drift:
    """In points of the 0-5 scale, from the 32-bit scores."""

    # The root mean square.
    typical: float
    largest: float
    # The standard deviation of the 32-bit scores.
    spread: float

    @property
    def is_acceptable(self) -> bool:
        return self.typical <= MOST_TYPICAL_SHARE * self.spread and self.largest <= MOST_DRIFT


def accelerated(model: Model) -> Model:
    """Leaves `model` as it is. Raises `UnsupportedEncoderError` for an unknown architecture."""
    twin = copy.copy(model)
    if model.base is not None:
        twin.base = accelerated(model.base)
    if isinstance(twin, FineTuned):
        twin.forwards = {}
        for fold in range(len(twin.fold_weights)):
            network = twin.network(fold)
            network.encoder = Int8Encoder(network.encoder)
            twin.forwards[fold] = network
    for name, part in vars(model).items():
        if isinstance(part, SentenceEncoder):
            encoder = replace(part.encoder, module=Int8Encoder(part.encoder.module))
            setattr(twin, name, replace(part, encoder=encoder))
    return twin


def measure_drift(
    exact: Model, fast: Model, pairs: Sequence[TextPair], progress: Progress = SILENT
) -> Drift:
    expected = exact.predict(pairs, progress.part(0.0, 0.8)).scores
    gaps = np.abs(fast.predict(pairs, progress.part(0.8, 1.0)).scores - expected)
    return Drift(float(np.sqrt(np.mean(gaps**2))), float(gaps.max()), float(expected.std()))
