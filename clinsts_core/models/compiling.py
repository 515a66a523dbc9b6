"""Compiles loops over floats to vector instructions, with numba."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite.ir import FunctionType
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """On first use. The result runs beside other threads, and must never be given a NaN."""
    options: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # there is no folder to keep the machine code in
        return cast(Function, numba.njit(function, **options))


def _instruction(name: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        function = builder.module.declare_intrinsic(name, [kind], FunctionType(kind, [kind, kind]))
        return builder.call(function, values, fastmath=("fast",))

    return intrinsic(lambda _, one, other: (numba.float32(numba.float32, numba.float32), emit))


# For compiled code only. numba's own min and max keep a loop from being vectorised.
lesser, greater = _instruction("llvm.minnum"), _instruction("llvm.maxnum")
