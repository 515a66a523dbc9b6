"""Runs the layers of a BERT-like encoder in 8-bit integers, on ONNX Runtime.

The graph is written straight from the weights: that takes a moment where tracing takes a minute,
and gives the runtime's fused operators without relying on its pattern matching.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

# Its official builds report their use to Microsoft, from the moment of import, unless this is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

_FUSED = "com.microsoft"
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
# For each architecture: where its layers are, and what it calls their parts.
_LAYOUTS = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta"), ("encoder.layer", _BERT_PARTS)),
    "distilbert": ("transformer.layer", _DISTILBERT_PARTS),
}


class UnsupportedEncoderError(Exception):
    """Its message is the encoder's architecture."""


def largest_weight() -> int:
    """Without VNNI, x86 adds pairs of products in 16 bits, and 8-bit weights would overflow."""
    abilities = torch.cpu.get_capabilities()
    has_vnni = abilities.get("avx512_vnni") or abilities.get("avx_vnni")
    return 127 if has_vnni or abilities["architecture"] != "x86_64" else 63


class Int8Encoder(nn.Module):
    """Stands in for a transformers encoder. The embeddings stay in torch, in 32 bits.

    Each input goes through alone. So nothing is spent on padding, and the scales that dynamic
    quantisation takes from the data owe nothing to an input's neighbours.
    """

    def __init__(self, module: Any) -> None:
        super().__init__()
        self.config = config = module.config
        activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
        if config.model_type not in _LAYOUTS or activation != "gelu":
            raise UnsupportedEncoderError(config.model_type)
        self.embeddings = module.embeddings
        path, parts = _LAYOUTS[config.model_type]
        graph = _Graph(config.num_attention_heads)
        states = ["states"]
        for layer in module.get_submodule(path):
            own = SimpleNamespace(**{role: layer.get_submodule(at) for role, at in parts.items()})
            states.append(graph.layer(states[-1], own))
        self._outputs = states[1:]
        self._session = graph.session(config.hidden_size, self._outputs)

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
        given = embedded.detach().numpy()
        wanted = self._outputs if output_hidden_states else self._outputs[-1:]
        layers = np.zeros((len(wanted), *given.shape), dtype=np.float32)

        def run(row: int, length: int) -> None:
            results = self._session.run(wanted, {"states": given[row : row + 1, :length]})
            for layer, result in zip(layers, results, strict=True):
                layer[row, :length] = result[0]

        lengths = attention_mask.sum(dim=1).tolist()
        list(_threads().map(run, range(len(lengths)), lengths))
        states = (embedded, *torch.from_numpy(layers))
        return SimpleNamespace(last_hidden_state=states[-1], hidden_states=states)


@cache
def _threads() -> ThreadPoolExecutor:
    # One input is too small to share out, so each core takes its own.
    return ThreadPoolExecutor(torch.get_num_threads(), thread_name_prefix="int8")


class _Graph:
    def __init__(self, heads: int) -> None:
        self._heads = heads
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def layer(self, states: str, parts: SimpleNamespace) -> str:
        projections = self._linear(states, [parts.query, parts.key, parts.value])
        split = [f"{projections}.{name}" for name in ("query", "key", "value")]
        self._nodes.append(helper.make_node("Split", [projections], split, axis=2))
        attended = self._node("MultiHeadAttention", split, _FUSED, num_heads=self._heads)
        states = self._add_and_norm(self._linear(attended, [parts.mix]), states, parts.first_norm)
        wide = self._product_by_token(states, self._node("Abs", [states]), parts.widen)
        wide = self._node("BiasGelu", [wide, self._constant(parts.widen.bias)], _FUSED)
        # GELU's values are hardly ever negative, so they are their own sizes.
        narrowed = self._product_by_token(wide, wide, parts.narrow)
        narrowed = self._node("Add", [narrowed, self._constant(parts.narrow.bias)])
        return self._add_and_norm(narrowed, states, parts.second_norm)

    def session(self, width: int, outputs: Sequence[str]) -> Any:
        def described(name: str) -> Any:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", width])

        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [described("states")],
            [described(name) for name in outputs],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        # The optimiser would join each Add and LayerNormalization into a slower operator.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def _linear(self, states: str, layers: Sequence[nn.Linear], biased: bool = True) -> str:
        weight = torch.cat([layer.weight for layer in layers]).detach().numpy().T
        scales = np.maximum(np.abs(weight).max(axis=0), 1e-12) / largest_weight()
        whole = np.rint(weight / scales).astype(np.int8)
        inputs = [states, self._constant(whole), self._constant(scales)]
        if biased:
            inputs += ["", self._constant(torch.cat([layer.bias for layer in layers]))]
        return self._node("DynamicQuantizeMatMul", inputs, _FUSED)

    def _product_by_token(self, states: str, sizes: str, layer: nn.Linear) -> str:
        """Scales each token by its own peak: a few large ones would leave the rest few levels."""
        peaks = self._node("ReduceMax", [sizes], axes=[2])
        peaks = self._node("Max", [peaks, self._constant(np.ones(1, np.float32))])
        product = self._linear(self._node("Div", [states, peaks]), [layer], biased=False)
        return self._node("Mul", [product, peaks])

    def _add_and_norm(self, states: str, skipped: str, norm: nn.LayerNorm) -> str:
        summed = self._node("Add", [states, skipped])
        weights = [self._constant(norm.weight), self._constant(norm.bias)]
        return self._node("LayerNormalization", [summed, *weights], epsilon=norm.eps)

    def _node(self, operator: str, inputs: Sequence[str], domain: str = "", **settings: Any) -> str:
        output = f"output{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **settings))
        return output

    def _constant(self, values: NDArray[Any] | Tensor) -> str:
        values = values.detach().numpy() if isinstance(values, Tensor) else values
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name
