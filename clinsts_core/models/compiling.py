"""Compiles loops over floats to vector instructions, with numba."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.ir import FunctionType
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


class _ForgivingCache(FunctionCache):
    """numba's own fails the call on a full disk, and every later call on a damaged file."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # It minds only the function's own file, though the code of those that it calls is built in.
        return super()._index_key(sig, codegen), _sources()  # type: ignore[no-untyped-call]

    @contextmanager
    def _guard_against_spurious_io_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception:  # a damaged pickle can raise anything
            # The index is written first, and would lead the next process to an older file's code.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


@cache
def _sources() -> str:
    files = [Path(__file__), *sorted(Path(__file__).parent.glob("int8_*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def compiled(function: Function) -> Function:
    """On first use. The result runs beside other threads, and must never be given a NaN."""
    # A callee left as a call exists twice, optimised differently, and the process that compiled it
    # would round otherwise than those that load it.
    options: Any = {"forceinline": True, "nogil": True, "fastmath": True, "error_model": "numpy"}
    dispatcher: Any = numba.njit(function, **options)
    with suppress(RuntimeError):  # there is no folder to keep the machine code in
        dispatcher._cache = _ForgivingCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)


def _instruction(name: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        function = builder.module.declare_intrinsic(name, [kind], FunctionType(kind, [kind, kind]))
        return builder.call(function, values, fastmath=("fast",))

    return intrinsic(lambda _, one, other: (numba.float32(numba.float32, numba.float32), emit))


# For compiled code only. numba's own min and max keep a loop from being vectorised.
lesser, greater = _instruction("llvm.minnum"), _instruction("llvm.maxnum")


def _emit_widest(context: Any, builder: Any, signature: Any, values: Any) -> None:
    # llvmlite's own `add` knows no attribute that has a value.
    set.add(builder.function.attributes, '"prefer-vector-width"="512"')


# For the loops of the function that calls it. On Intel's processors LLVM would stop at 256 bits.
use_widest_vectors: Any = intrinsic(lambda _: (numba.void(), _emit_widest))
