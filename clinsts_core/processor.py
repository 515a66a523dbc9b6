"""What this machine's processor can do and how it is shared, without loading torch."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

_CPU_INFO = Path("/proc/cpuinfo")
# They decide whether training uses bf16, and whether the fast path's weights get 7 bits or 8.
_DECISIVE = {"amx_bf16", "avx512_bf16", "avx512_vnni", "avx_vnni"}


@cache
def narrow_arithmetic() -> list[str]:
    """Its instructions for 16-bit floats and 8-bit integers. Only Linux tells."""
    words = _CPU_INFO.read_text(errors="replace").split() if _CPU_INFO.is_file() else []
    return sorted(_DECISIVE.intersection(words))


@cache
def blas_libraries() -> Any:
    # SciPy brings a BLAS of its own, which can only be found once it is loaded.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
