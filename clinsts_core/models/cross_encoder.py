"""Both sentences in one input, one linear output, squared error."""

from __future__ import annotations

from torch import Tensor, nn

from clinsts_core.models.base import Floats, Predictions
from clinsts_core.models.fine_tuned import FineTuned
from clinsts_core.models.network import Head
from clinsts_core.pairs import TOP_SCORE


class ScoreHead(Head):
    def __init__(self, width: int, outputs: int = 1) -> None:
        super().__init__()
        self.linear = nn.Linear(width, outputs)

    def forward(self, states: Tensor) -> Tensor:
        scores: Tensor = TOP_SCORE / 2 + self.linear(states)
        return scores

    def loss(self, outputs: Tensor, scores: Tensor) -> Tensor:
        return nn.functional.mse_loss(outputs[:, 0], scores)


class CrossEncoder(FineTuned):
    kind = "cross-encoder"

    def make_head(self) -> Head:
        return ScoreHead(self.encoder.width)

    def read(self, outputs: Floats) -> Predictions:
        folds, _, heads = outputs.shape
        # Held-out predictions come from one fold, so only heads can disagree on them.
        spread = outputs.std(axis=(0, 2)) if folds > 1 or heads > 1 else None
        return Predictions.from_scores(outputs.mean(axis=(0, 2), dtype=float), spread)
