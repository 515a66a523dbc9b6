"""The files of a saved model: JSON and safetensors, so loading one runs none of its content."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from clinsts_core.errors import InputError

Arrays = dict[str, NDArray[Any]]

# Format 2 adds encoders with no layers. Other models stay in 1, which every release reads.
FORMAT = 2
MANIFEST = "model.json"
_DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
    SafetensorError,
)


def save_arrays(arrays: Mapping[str, NDArray[Any]], path: Path) -> None:
    """The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, partial)
    partial.replace(path)


def load_arrays(path: Path) -> Arrays:
    return dict(load_file(path))


def prefixed(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    """Undoes `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def write_manifest(folder: Path, content: Mapping[str, Any]) -> None:
    needed = 2 if content["facts"].get("layers") == 0 else 1
    text = json.dumps({"format": needed, **content}, indent=2, allow_nan=False)
    (folder / MANIFEST).write_text(text, encoding="utf-8")


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    if manifest["format"] > FORMAT:
        raise InputError(
            f"The model in {folder} was saved by a newer ClinSTS.", "Upgrade ClinSTS to use it."
        )
    return manifest


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Turns the ways in which a damaged folder fails into one clear error."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            f"{folder} does not hold a complete saved model ({type(error).__name__}).",
            "Copy the whole folder again, or train the model again.",
        ) from error
