"""Small matrix products of 16-bit integers, for attention.

No BLAS has them, and they run twice as fast as 32-bit floats. They are written in LLVM's portable
vector form, which it turns into whatever instructions the processor has.
"""

from __future__ import annotations

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from clinsts_core.models.compiling import compiled

# The part of a product that is summed in registers.
TILE_ROWS, TILE_COLUMNS = 8, 16

# Each holds two 16-bit integers that are neighbours along the dimension that is summed over.
Twins = NDArray[np.int32]


@compiled
def multiply(left: Twins, right: Twins, into: NDArray[np.float32]) -> None:
    """`into` must be whole tiles, and it and `right` must have unbroken rows."""
    for column in range(0, into.shape[1], TILE_COLUMNS):
        for row in range(0, into.shape[0], TILE_ROWS):
            _tile(left, right, into, row, column)


def _vector(kind: Any, count: int = TILE_COLUMNS) -> Any:
    return ir.VectorType(kind, count)


_SUMS = _vector(ir.IntType(32))


def _emit_tile(context: Any, builder: Any, signature: Any, values: Any) -> None:
    kinds, (row, column) = signature.args, values[3:]
    arrays = [context.make_array(kinds[n])(context, builder, values[n]) for n in range(3)]
    rows = [builder.add(row, row.type(offset)) for offset in range(TILE_ROWS)]

    def address(array: int, *index: Any) -> Any:
        return cgutils.get_item_pointer(  # type: ignore[no-untyped-call]
            context, builder, kinds[array], arrays[array], index
        )

    def picked(vector: Any, lanes: Any) -> Any:
        return builder.shuffle_vector(vector, vector, _SUMS(list(lanes)))

    def untwinned(twins: Any) -> Any:
        halves = builder.bitcast(twins, _vector(ir.IntType(16), 2 * TILE_COLUMNS))
        return builder.sext(halves, _vector(ir.IntType(32), 2 * TILE_COLUMNS))

    sums = [cgutils.alloca_once_value(builder, _SUMS(None)) for _ in rows]  # type: ignore[no-untyped-call]
    with cgutils.for_range(builder, builder.extract_value(arrays[1].shape, 0)) as step:
        across = builder.bitcast(address(1, step.index, column), _SUMS.as_pointer())
        right = untwinned(builder.load(across, align=4))
        for own, total in zip(rows, sums, strict=True):
            twin = builder.load(address(0, own, step.index))
            first = builder.insert_element(_SUMS(None), twin, ir.IntType(32)(0))
            products = builder.mul(untwinned(picked(first, [0] * TILE_COLUMNS)), right)
            halves = (picked(products, range(half, 2 * TILE_COLUMNS, 2)) for half in (0, 1))
            builder.store(builder.add(builder.load(total), builder.add(*halves)), total)
    floats = _vector(ir.FloatType())
    for own, total in zip(rows, sums, strict=True):
        place = builder.bitcast(address(2, own, column), floats.as_pointer())
        builder.store(builder.sitofp(builder.load(total), floats), place, align=4)


_tile: Any = intrinsic(
    lambda _, left, right, into, row, column: (
        numba.void(left, right, into, numba.intp, numba.intp),
        _emit_tile,
    )
)
