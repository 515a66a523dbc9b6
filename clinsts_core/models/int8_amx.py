"""Matrix products of bytes on the matrix unit (AMX) of Intel's recent server processors.

The sums are exactly those of ONNX Runtime, whose own AMX code is slower on layers of this size.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

from clinsts_core.models.compiling import compiled
from clinsts_core.models.int8_steps import aligned

# A register holds 16 rows of 64 bytes. Four of them hold a square block of sums.
_ROWS, _DEPTH, _BLOCK = 16, 64, 32
# In bytes: a share of a core's second cache that leaves room for the tokens and the sums.
_CACHED_WEIGHTS = 600_000
# In the layout that LDTILECFG reads: palette 1, then the bytes a row and the rows of 8 registers.
_SHAPES = np.zeros(64, np.uint8)
_SHAPES[0], _SHAPES[16:32:2], _SHAPES[48:56] = 1, _DEPTH, _ROWS


@cache
def is_usable() -> bool:
    """numba must compile for it, and the operating system must grant this process its registers."""
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    return "+amx-int8" in features and bool(torch.cpu._init_amx())


def fits(inputs: int, outputs: int) -> bool:
    return inputs % _DEPTH == 0 and outputs % _BLOCK == 0


def packed(weights: NDArray[np.int8]) -> NDArray[np.uint8]:
    """From a row for each input, to the order in which the registers are loaded."""
    inputs, outputs = weights.shape
    parts = weights.reshape(inputs // _DEPTH, _ROWS, 4, outputs // _BLOCK, 2, _ROWS)
    result = aligned(outputs // _BLOCK, inputs * _BLOCK)
    result[:] = parts.transpose(3, 0, 4, 1, 5, 2).reshape(result.shape).view(np.uint8)
    return result


@compiled
def multiply(levels: NDArray[np.uint8], weights: NDArray[np.uint8]) -> NDArray[np.int32]:
    tokens, inputs = levels.shape
    if tokens < _BLOCK:
        few, levels = levels, aligned(_BLOCK, inputs)
        levels.reshape(-1)[: few.size] = few.reshape(-1)
    sums = aligned(len(levels), len(weights) * _BLOCK * 4).view(np.int32)
    _configure(_SHAPES)
    at_once = max(1, _CACHED_WEIGHTS // weights.shape[1])
    for first in range(0, len(weights), at_once):
        for start in range(0, len(levels), _BLOCK):
            # The last block overlaps the one before it, and so stays inside the arrays.
            row = min(start, len(levels) - _BLOCK)
            for panel in range(first, min(first + at_once, len(weights))):
                _block(levels, weights, sums, row, panel)
    _release()
    return sums[:tokens]


def _call(builder: Any, name: str, *given: Any) -> None:
    """Plain numbers name registers."""
    values = [ir.IntType(8)(value) if isinstance(value, int) else value for value in given]
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
    builder.call(builder.module.declare_intrinsic(f"llvm.x86.{name}", fnty=kind), values)


def _emit_block(context: Any, builder: Any, signature: Any, values: Any) -> None:
    kinds, (row, panel) = signature.args, values[3:]
    levels, weights, sums = (
        context.make_array(kinds[n])(context, builder, values[n]) for n in range(3)
    )
    whole = row.type

    def move(name: str, register: int, array: Any, down: Any, across: Any, stride: Any) -> None:
        offset = builder.add(builder.mul(down, builder.extract_value(array.strides, 0)), across)
        start = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
        _call(builder, name, register, start, stride)

    def scaled(index: Any, factor: int, plus: int = 0) -> Any:
        return builder.add(builder.mul(index, whole(factor)), whole(plus))

    halves = [(0, 0), (0, 1), (1, 0), (1, 1)]
    inputs, sums_stride = (builder.extract_value(array.strides, 0) for array in (levels, sums))
    for register in range(4):
        _call(builder, "tilezero", register)
    with cgutils.for_range(builder, builder.udiv(inputs, whole(_DEPTH))) as step:
        for register, (down, across) in enumerate(halves):
            if across == 0:
                rows = scaled(row, 1, down * _ROWS)
                move("tileloadd64", 4 + down, levels, rows, scaled(step.index, _DEPTH), inputs)
            if down == 0:
                place = scaled(step.index, _DEPTH * _BLOCK, across * _DEPTH * _ROWS)
                # Hinted as read once, so that the weights leave the tokens in the nearest cache.
                move("tileloaddt164", 6 + across, weights, panel, place, whole(_DEPTH))
            _call(builder, "tdpbusd", register, 4 + down, 6 + across)
    for register, (down, across) in enumerate(halves):
        place = scaled(panel, _BLOCK * 4, across * _ROWS * 4)
        move("tilestored64", register, sums, scaled(row, 1, down * _ROWS), place, sums_stride)


def _emit_configure(context: Any, builder: Any, signature: Any, values: Any) -> None:
    _call(
        builder, "ldtilecfg", context.make_array(signature.args[0])(context, builder, *values).data
    )


_block: Any = intrinsic(
    lambda _, levels, weights, sums, row, panel: (
        numba.void(levels, weights, sums, numba.intp, numba.intp),
        _emit_block,
    )
)
_configure: Any = intrinsic(lambda _, shapes: (numba.void(shapes), _emit_configure))
_release: Any = intrinsic(
    lambda _: (numba.void(), lambda _, builder, *__: _call(builder, "tilerelease"))
)
