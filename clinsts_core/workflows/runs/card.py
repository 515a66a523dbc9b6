"""What is recorded about a run: stored with it, and carried along when it is exported."""

from __future__ import annotations

import platform
from importlib import metadata
from typing import Any

from pydantic import BaseModel, ConfigDict

CARD_FORMAT = 1
OUT_OF_FOLD = "out-of-fold"
HELD_OUT_SPLITS = ("test", "dev", OUT_OF_FOLD)
_LIBRARIES = ("clinsts", "numpy", "scikit-learn", "torch", "transformers", "fugashi")


class _Recorded(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Counts(_Recorded):
    """What became of the datasets' pairs."""

    trained: int
    # Labelled training pairs that also stand in a test split, in either order or translated.
    dropped_as_test: int
    unlabelled: int
    excluded: int


class TrainedDataset(_Recorded):
    name: str
    trained: int
    scale: str
    translator: str | None = None


class RunCard(_Recorded):
    format: int = CARD_FORMAT
    settings: dict[str, Any]
    preset: str | None = None
    base: str | None = None
    datasets: list[TrainedDataset]
    counts: Counts
    # Of the training pairs and their labels, in the order of training.
    label_fingerprint: str
    language: str
    # From the model: its encoder, the encoder's revision, the share of inputs cut, and the like.
    facts: dict[str, Any]
    notes: list[str]
    # By split, as `Figures.to_json` gives them, against the labels at the time of training.
    figures: dict[str, dict[str, Any]]
    seconds: float
    pairs_per_second: float | None = None
    disk_bytes: int
    libraries: dict[str, str]


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            versions[name] = "not installed"
    return versions
