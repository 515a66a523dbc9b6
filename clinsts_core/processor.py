"""What this machine's processor can do, without loading torch."""

from __future__ import annotations

from functools import cache
from pathlib import Path

_CPU_INFO = Path("/proc/cpuinfo")
# They decide whether training uses bf16, and whether the fast path's weights get 7 bits or 8.
_DECISIVE = {"amx_bf16", "avx512_bf16", "avx512_vnni", "avx_vnni"}


@cache
def narrow_arithmetic() -> list[str]:
    """Its instructions for 16-bit floats and 8-bit integers. Only Linux tells."""
    words = _CPU_INFO.read_text(errors="replace").split() if _CPU_INFO.is_file() else []
    return sorted(_DECISIVE.intersection(words))
