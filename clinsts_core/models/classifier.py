"""Six classes and cross-entropy, as in Mutinda et al. (2021)."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from clinsts_core.models.base import Floats, Predictions
from clinsts_core.models.calibration import CLASSES
from clinsts_core.models.fine_tuned import FineTuned
from clinsts_core.models.network import Head
from clinsts_core.pairs import TOP_SCORE


class ClassHead(Head):
    """Its outputs are log-probabilities. A fractional score is a soft label."""

    def __init__(self, width: int, squared_error_weight: float = 0.0) -> None:
        super().__init__()
        self.linear = nn.Linear(width, len(CLASSES))
        self._squared_error_weight = squared_error_weight

    def forward(self, states: Tensor) -> Tensor:
        return torch.log_softmax(self.linear(states), dim=1)

    def loss(self, outputs: Tensor, scores: Tensor) -> Tensor:
        classes = torch.arange(len(CLASSES), dtype=outputs.dtype, device=outputs.device)
        wanted = (1 - (scores[:, None] - classes).abs()).clamp(min=0)
        squared_error = nn.functional.mse_loss(outputs.exp() @ classes, scores)
        return self._squared_error_weight * squared_error - (wanted * outputs).sum(dim=1).mean()


class Classifier(FineTuned):
    """The score is the expected class; the class is the likeliest one."""

    kind = "classifier"

    def make_head(self) -> Head:
        return ClassHead(self.encoder.width)

    def read(self, outputs: Floats) -> Predictions:
        shares = np.exp(outputs.astype(np.float64)).mean(axis=0)
        scores = np.clip(shares @ CLASSES, 0, TOP_SCORE)
        spread = np.sqrt((shares * (CLASSES - scores[:, None]) ** 2).sum(axis=1))
        return Predictions(
            scores.astype(np.float32), shares.argmax(axis=1), spread=spread.astype(np.float32)
        )


class Distribution(Classifier):
    """The fine-tuned member of `best`. Its loss adds the expected score's squared error."""

    kind = "distribution"

    def make_head(self) -> Head:
        return ClassHead(self.encoder.width, squared_error_weight=1.0)
