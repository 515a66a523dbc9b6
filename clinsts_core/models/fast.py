"""A model's twin whose encoders run in fewer bits (8 on a CPU, 16 on a GPU), and its drift."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from clinsts_core.models.base import Model
from clinsts_core.models.embeddings import SentenceEncoder
from clinsts_core.models.encoder import NoFastPathError, best_device
from clinsts_core.models.fine_tuned import FineTuned
from clinsts_core.models.loop import DivergedError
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


class MixedPrecisionEncoder(torch.nn.Module):
    """Stands in for a transformers encoder, and runs its matrix products in 16 bits."""

    def __init__(self, module: Any) -> None:
        super().__init__()
        self.module, self.config = module, module.config

    def get_input_embeddings(self) -> Any:
        return self.module.get_input_embeddings()

    def forward(self, **inputs: Any) -> SimpleNamespace:
        with torch.autocast(best_device().type, torch.float16):
            output = self.module(**inputs)
        return SimpleNamespace(
            last_hidden_state=output.last_hidden_state.float(),
            hidden_states=[states.float() for states in output.hidden_states or ()],
        )


def fast_bits() -> int:
    return 8 if best_device().type == "cpu" else 16


def fast_arithmetic() -> list[object]:
    """All that a twin's results depend on beside its model, as JSON values."""
    if fast_bits() == 16:
        return [16]
    from clinsts_core.models.int8_linear import largest_weight

    return [8, largest_weight(), *map(metadata.version, ("numba", "onnxruntime"))]


def _narrowed(module: Any) -> Any:
    if not module.config.num_hidden_layers:
        return module
    if fast_bits() == 16:
        return MixedPrecisionEncoder(module)
    try:
        from clinsts_core.models.int8 import Int8Encoder
    except (ImportError, OSError) as error:  # a native library that this system can't load
        raise NoFastPathError(
            f"needs numba and ONNX Runtime, and one of them does not load ({type(error).__name__})"
        ) from error
    return Int8Encoder(module)


def accelerated(model: Model) -> Model:
    """Leaves `model` as it is. It can raise `NoFastPathError`."""
    twin = copy.copy(model)
    if model.base is not None:
        twin.base = accelerated(model.base)
    if isinstance(twin, FineTuned):
        twin.forwards = {}
        for fold in range(len(twin.fold_weights)):
            network = twin.network(fold)
            network.encoder = _narrowed(network.encoder)
            twin.forwards[fold] = network
    for name, part in vars(model).items():
        if isinstance(part, SentenceEncoder):
            encoder = replace(part.encoder, module=_narrowed(part.encoder.module))
            setattr(twin, name, replace(part, encoder=encoder))
    return twin


def measure_drift(
    exact: Model, fast: Model, pairs: Sequence[TextPair], progress: Progress = SILENT
) -> Drift:
    expected = exact.predict(pairs, progress.part(0.0, 0.8)).scores
    try:
        gaps = np.abs(fast.predict(pairs, progress.part(0.8, 1.0)).scores - expected)
    except DivergedError:  # 16 bits overflow where 32 do not
        gaps = np.array([math.inf])
    return Drift(float(np.sqrt(np.mean(gaps**2))), float(gaps.max()), float(expected.std()))
