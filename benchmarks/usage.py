"""What a benchmark's process has used. It imports nothing of ours, so that peers can use it too."""

from __future__ import annotations

import resource
import sys


def peak_bytes(usage: resource.struct_rusage | None = None) -> int:
    """Of this process, or of the one that `usage` is about."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def gpu_in_use() -> str | None:
    torch = sys.modules.get("torch")
    return torch.cuda.get_device_name() if torch and torch.cuda.is_initialized() else None
