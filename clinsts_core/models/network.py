"""An encoder with a head on its pooled state. A new model is a new `Head`."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from clinsts_core.models.encoder import Encoder, best_device, masked_mean
from clinsts_core.models.inputs import MARKS
from clinsts_core.models.settings import Settings
from clinsts_core.models.storage import Arrays


class Head(nn.Module, ABC):
    """Maps a pair's state to a row of outputs, and says how far they are from the score."""

    @abstractmethod
    def forward(self, states: Tensor) -> Tensor: ...

    @abstractmethod
    def loss(self, outputs: Tensor, scores: Tensor) -> Tensor: ...


class Network(nn.Module):
    def __init__(self, encoder: Encoder, head: Head, settings: Settings) -> None:
        super().__init__()
        table = encoder.module.get_input_embeddings().weight
        # Frozen word embeddings are most of a multilingual encoder, so all folds share them.
        shared = {id(table): table} if settings.freeze_embeddings else {}
        self.encoder = copy.deepcopy(encoder.module, dict(shared))
        if not shared:
            self.encoder.float()
        for parameter in self.encoder.parameters():
            parameter.requires_grad_(id(parameter) not in shared)
        for module in self.encoder.modules():
            if isinstance(module, nn.Dropout) and settings.dropout is not None:
                module.p = settings.dropout
        self.head = head
        self.marks = nn.Parameter(torch.zeros(MARKS, table.shape[1]))
        self._settings = settings
        self._has_types = getattr(self.encoder.config, "type_vocab_size", 0) > 1
        self.to(best_device()).eval()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        token_type_ids: Tensor,
        marks: Tensor,
        features: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The head's outputs and the pooled states."""
        words = self.encoder.get_input_embeddings()(input_ids)
        if self._settings.mark_matches:
            words = words + nn.functional.embedding(marks, self.marks)
        types = {"token_type_ids": token_type_ids} if self._has_types else {}
        output = self.encoder(inputs_embeds=words, attention_mask=attention_mask, **types)
        states = output.last_hidden_state.float()
        first = self._settings.pooling == "cls"
        pooled = states[:, 0] if first else masked_mean(states, attention_mask)
        with torch.autocast(pooled.device.type, enabled=False):
            return self.head(torch.cat([pooled, features], dim=1)), pooled

    def trained_weights(self) -> Arrays:
        return {
            name: parameter.detach().half().cpu().numpy()
            for name, parameter in self.named_parameters()
            if parameter.requires_grad
        }

    def set_weights(self, weights: Arrays) -> None:
        with torch.no_grad():
            for name, parameter in self.named_parameters():
                if parameter.requires_grad:
                    parameter.copy_(torch.from_numpy(weights[name]))
