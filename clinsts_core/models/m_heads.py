"""`enhanced` with several heads that specialise on different pairs (Kades et al. 2021)."""

from __future__ import annotations

import torch
from torch import Tensor

from clinsts_core.models.cross_encoder import ScoreHead
from clinsts_core.models.enhanced import Enhanced
from clinsts_core.models.network import Head

WINNER_WEIGHT = 0.95


class CompetingHeads(ScoreHead):
    """For each pair, the head with the least loss takes most of the weight."""

    def loss(self, outputs: Tensor, scores: Tensor) -> Tensor:
        errors = (outputs - scores[:, None]) ** 2
        weights = torch.full_like(errors, (1 - WINNER_WEIGHT) / (outputs.shape[1] - 1))
        weights.scatter_(1, errors.argmin(dim=1, keepdim=True), WINNER_WEIGHT)
        return (weights * errors).sum(dim=1).mean()


class MHeads(Enhanced):
    kind = "m-heads"

    def make_head(self) -> Head:
        return CompetingHeads(self._head_width, self.settings.heads)
