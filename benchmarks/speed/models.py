"""The trained models and the pairs that the scoring benchmarks share with the accuracy table."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from benchmarks.accuracy.measure import measure_row, model_path
from benchmarks.accuracy.studies import load_study
from clinsts_core.models.base import Floats, Model
from clinsts_core.models.registry import load_model
from clinsts_core.pairs import TextPair


def trained(kind: str, data: Path, work: Path) -> Model:
    """On the random split, with its defaults. It is trained only the first time."""
    row, results = f"random/{kind}", work / "accuracy"
    if not model_path(results, row).exists():
        results.mkdir(exist_ok=True)
        measure_row(row, data, results)
    return load_model(model_path(results, row))


def distinct_test_pairs(data: Path) -> tuple[list[TextPair], list[float]]:
    labelled = dict(load_study("random", data)[1]["random"])
    return list(labelled), list(labelled.values())


def pearson(scores: Floats | list[float], truth: list[float]) -> float:
    return float(np.corrcoef(scores, truth)[0, 1])
