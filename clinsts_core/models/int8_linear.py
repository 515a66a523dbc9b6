"""A linear layer with 8-bit weights, multiplied by ONNX Runtime or on a matrix unit."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from clinsts_core.models import int8_amx
from clinsts_core.models.int8_steps import Product, Quantised

# Its official builds report their use to Microsoft, from the moment of import, unless this is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()


def largest_weight() -> int:
    """Without VNNI, x86 adds pairs of products in 16 bits, and 8-bit weights would overflow."""
    abilities = torch.cpu.get_capabilities()
    has_vnni = abilities.get("avx512_vnni") or abilities.get("avx_vnni")
    return 127 if has_vnni or abilities["architecture"] != "x86_64" else 63


class Int8Linear:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        exact = weight.detach().numpy().T
        scales = np.maximum(np.abs(exact).max(axis=0), 1e-12) / largest_weight()
        whole = np.rint(exact / scales).astype(np.int8, order="C")
        self._multiply = _multiplier(whole)
        self._restoring = (
            scales,
            whole.sum(axis=0, dtype=np.float32) * scales,
            bias.detach().numpy(),
        )

    def __call__(self, given: Quantised) -> Product:
        return Product(self._multiply(given.levels), given.lowest, given.step, *self._restoring)


def _multiplier(weights: NDArray[np.int8]) -> Callable[[NDArray[np.uint8]], NDArray[np.int32]]:
    if int8_amx.is_usable() and int8_amx.fits(*weights.shape):
        return partial(int8_amx.multiply, weights=int8_amx.packed(weights))
    session = _session(weights)
    return lambda levels: session.run(["sums"], {"levels": levels})[0]


def _session(weights: NDArray[np.int8]) -> Any:
    inputs, outputs = weights.shape
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["levels", "weights"], ["sums"])],
        "product",
        [helper.make_tensor_value_info("levels", TensorProto.UINT8, ["tokens", inputs])],
        [helper.make_tensor_value_info("sums", TensorProto.INT32, ["tokens", outputs])],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # With a store of its own, each layer would write to memory that has left the cache.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
