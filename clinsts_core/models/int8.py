"""Runs the layers of a BERT-like encoder in 8-bit integers."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from clinsts_core.models import int8_steps as steps
from clinsts_core.models.encoder import NoFastPathError
from clinsts_core.models.int8_attention import attend
from clinsts_core.models.int8_linear import Int8Linear
from clinsts_core.models.int8_steps import Floats, Quantised
from clinsts_core.models.int8_tiles import TILE_COLUMNS

_BERT_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "second_norm": "output.LayerNorm",
}
_DISTILBERT_PARTS = {
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "mix": "attention.out_lin",
    "first_norm": "sa_layer_norm",
    "widen": "ffn.lin1",
    "narrow": "ffn.lin2",
    "second_norm": "output_layer_norm",
}
_MPNET_PARTS = _BERT_PARTS | {
    "query": "attention.attn.q",
    "key": "attention.attn.k",
    "value": "attention.attn.v",
    "mix": "attention.attn.o",
    "first_norm": "attention.LayerNorm",
}
# For each architecture: where its layers are, and what it calls their parts.
_LAYOUTS = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta"), ("encoder.layer", _BERT_PARTS)),
    "distilbert": ("transformer.layer", _DISTILBERT_PARTS),
    "mpnet": ("encoder.layer", _MPNET_PARTS),
}
# Enough to keep a core's multipliers busy, and few enough to stay in its cache.
PACK_TOKENS = 512
# Cores wait for each other only at the end of a batch.
_PACKS_A_THREAD, _MOST_BATCH_TOKENS = 8, 32_768


class Int8Encoder(nn.Module):
    """Stands in for a transformers encoder. The embeddings stay in torch, in 32 bits.

    The tokens of a few inputs go through together, without their padding. Each token is quantised
    by its own range, so an input's states owe nothing to its neighbours.
    """

    def __init__(self, module: Any) -> None:
        super().__init__()
        self.config = config = module.config
        activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
        looks_only_back = getattr(config, "is_decoder", False)
        if config.model_type not in _LAYOUTS or activation != "gelu" or looks_only_back:
            raise NoFastPathError(f"does not cover this {config.model_type} encoder")
        self.embeddings = module.embeddings
        path, parts = _LAYOUTS[config.model_type]
        nearness = _nearness(module)
        self._layers = [
            _Layer(
                SimpleNamespace(**{role: layer.get_submodule(at) for role, at in parts.items()}),
                config.num_attention_heads,
                nearness,
            )
            for layer in module.get_submodule(path)
        ]

    @property
    def batch_tokens(self) -> int:
        return min(torch.get_num_threads() * _PACKS_A_THREAD * PACK_TOKENS, _MOST_BATCH_TOKENS)

    def get_input_embeddings(self) -> Any:
        return self.embeddings.word_embeddings

    def forward(
        self,
        attention_mask: Tensor,
        input_ids: Tensor | None = None,
        output_hidden_states: bool = False,
        **inputs: Tensor,
    ) -> SimpleNamespace:
        embedded = self.embeddings(input_ids=input_ids, **inputs)
        given, mask = embedded.detach().numpy(), attention_mask.numpy().astype(np.bool_)
        kept = len(self._layers) if output_hidden_states else 1
        outputs = np.zeros((kept, *given.shape), dtype=np.float32)

        def run(rows: slice) -> None:
            states, lengths = given[rows][mask[rows]], mask[rows].sum(axis=1, dtype=np.int64)
            quantised = steps.quantise(states)
            for depth, layer in enumerate(self._layers, start=kept - len(self._layers)):
                quantised = layer.apply(states, quantised, lengths)
                if depth >= 0:
                    outputs[depth, rows][mask[rows]] = states

        threads = torch.get_num_threads()
        list(_pool(threads).map(run, _packs(mask.sum(axis=1), threads)))
        states = (embedded, *torch.from_numpy(outputs))
        return SimpleNamespace(last_hidden_state=states[-1], hidden_states=states)


class _Layer:
    def __init__(self, parts: SimpleNamespace, heads: int, nearness: Floats) -> None:
        self._heads, self._nearness = heads, nearness
        # Attention divides its scores by this, which the queries' weights can do once for all.
        root = math.sqrt(parts.query.out_features / heads)
        weight = torch.cat([parts.query.weight / root, parts.key.weight, parts.value.weight])
        bias = torch.cat([parts.query.bias / root, parts.key.bias, parts.value.bias])
        self._project = Int8Linear(_tiled(weight.T, 3 * heads).T, _tiled(bias, 3 * heads))
        self._mix = Int8Linear(_tiled(parts.mix.weight, heads), parts.mix.bias)
        self._widen = Int8Linear(parts.widen.weight, parts.widen.bias)
        self._narrow = Int8Linear(parts.narrow.weight, parts.narrow.bias)
        self._first_norm, self._second_norm = (
            (norm.weight.detach().numpy(), norm.bias.detach().numpy(), norm.eps)
            for norm in (parts.first_norm, parts.second_norm)
        )

    def apply(self, states: Floats, given: Quantised, lengths: NDArray[np.int64]) -> Quantised:
        """Changes `states` in place. `given` and the result are those states, quantised."""
        attended = attend(self._project(given), lengths, self._heads, self._nearness)
        given = steps.add_and_norm(self._mix(attended), states, *self._first_norm)
        wide = steps.activate(self._widen(given))
        return steps.add_and_norm(self._narrow(wide), states, *self._second_norm)


def _tiled(weights: Tensor, heads: int) -> Tensor:
    """Pads each head's share of the last dimension with zeros, up to whole tiles."""
    by_head = weights.unflatten(-1, (heads, -1))
    return nn.functional.pad(by_head, (0, -by_head.shape[-1] % TILE_COLUMNS)).flatten(-2)


def _nearness(module: Any) -> Floats:
    """MPNet adds to each attention score by how far apart the two tokens are."""
    if module.config.model_type != "mpnet":
        return np.empty((0, 0, 0), dtype=np.float32)
    longest = torch.empty(1, module.config.max_position_embeddings)
    by_query = module.encoder.compute_position_bias(longest)[0].detach().numpy()
    return np.ascontiguousarray(by_query.swapaxes(1, 2))


def _packs(lengths: NDArray[np.int64], threads: int) -> list[slice]:
    """Runs of neighbouring rows, of about equal size and as many for each thread."""
    ends = lengths.cumsum()
    count = threads * math.ceil(ends[-1] / (threads * PACK_TOKENS))
    edges = np.searchsorted(ends - lengths / 2, np.linspace(0, ends[-1], count + 1))
    return [slice(start, end) for start, end in pairwise(np.unique(edges))]


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    # A pack is too small to share out, so each core takes its own.
    return ThreadPoolExecutor(threads, thread_name_prefix="int8")
