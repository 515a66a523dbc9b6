"""What two machines must have in common to compute the same numbers."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

from clinsts_core.processor import blas_libraries, narrow_arithmetic

_PACKAGES = (
    "clinsts",
    "distributed",
    "numba",
    "numpy",
    "onnxruntime",
    "scikit-learn",
    "scipy",
    "tokenizers",
    "torch",
    "transformers",
)


@cache
def describe() -> dict[str, Any]:
    """Plain values, which any release can read. Cached: an upgrade counts after a restart."""
    import numpy as np

    versions = {name: _version(name) for name in _PACKAGES}
    versions["Python"] = ".".join(platform.python_version_tuple()[:2])
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {}).get("found", [])
    processor = " ".join([platform.machine(), *extensions, *narrow_arithmetic()])
    return {"versions": versions, "processor": processor}


def _version(package: str) -> str:
    try:
        return metadata.version(package).partition("+")[0]
    except metadata.PackageNotFoundError:
        return "none"


@dataclass(frozen=True)
class Threads:
    """Sums are split among threads, so their number changes a result's last bits."""

    torch: int
    blas: int

    @classmethod
    def here(cls) -> Threads:
        import torch

        counts = [library["num_threads"] for library in blas_libraries().info()]
        return cls(torch.get_num_threads(), max(counts, default=1))

    @contextmanager
    def applied(self) -> Iterator[None]:
        import torch

        if torch.get_num_threads() != self.torch:
            torch.set_num_threads(self.torch)
        with blas_libraries().limit(limits=self.blas):
            yield
