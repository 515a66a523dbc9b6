"""Trains and tests one row. Each row has a process of its own, so that peak memory is its own."""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.accuracy.studies import MODELS, Labelled, load_study
from benchmarks.usage import gpu_in_use, peak_bytes
from clinsts_core.metrics import Scored, measure
from clinsts_core.models.base import HeldOut, Model
from clinsts_core.models.registry import build_model, load_model
from clinsts_core.models.settings import make_settings
from clinsts_core.progress import Progress

# For the rows that stand on them, and for the speed table.
_MODELS_KEPT = ("cross-encoder", "best", "distilled")


def result_path(results: Path, row: str) -> Path:
    return results / f"{row.replace('/', '-')}.json"


def model_path(results: Path, row: str) -> Path:
    return result_path(results, row).with_suffix(".model")


def measure_row(row: str, data: Path, results: Path) -> None:
    study, name = row.split("/")
    training, tests = load_study(study, data)
    pairs, labels = [pair for pair, _ in training], [score for _, score in training]
    path = result_path(results, row)
    checkpoints = path.with_suffix(".checkpoints")
    resumed, loads = checkpoints.exists(), []

    def listen(fraction: float, message: str, loss: float | None) -> None:
        loads.append(os.getloadavg()[0])
        print(f"\r{row}: {fraction:4.0%} {message:40}", end="", file=sys.stderr)

    teacher = load_model(model_path(results, f"{study}/best")) if name == "distilled" else None
    model = build_model(make_settings(MODELS[name]), teacher)
    started, cpu_started = time.perf_counter(), time.process_time()
    held_out = model.fit(pairs, labels, Progress(listen), checkpoints=checkpoints)
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    print(file=sys.stderr)
    if name in _MODELS_KEPT:
        model.save(model_path(results, row))
    result = {
        "settings": model.settings.model_dump(),
        "card": model.card(),
        "training_pairs": len(pairs),
        "held_out_pearson": _held_out_pearson(held_out, labels),
        "base_held_out_pearson": _held_out_pearson(
            model.base.held_out if model.base else None, labels
        ),
        "tests": {title: _test(model, test) for title, test in tests.items()},
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "peak_bytes": peak_bytes(),
        "gpu": gpu_in_use(),
        "resumed": resumed,
        "busy": bool(np.mean(loads) > cpu_seconds / seconds + 0.5),
    }
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(result), encoding="utf-8")
    partial.replace(path)
    shutil.rmtree(checkpoints, ignore_errors=True)


def _held_out_pearson(held_out: HeldOut | None, labels: list[float]) -> float | None:
    if held_out is None:
        return None
    return float(np.corrcoef(np.array(labels)[held_out.indices], held_out.predictions.scores)[0, 1])


def _test(model: Model, test: Labelled) -> dict[str, Any]:
    pairs, truth = [pair for pair, _ in test], np.array([score for _, score in test])
    found = model.predict(pairs)
    result: dict[str, Any] = {
        "figures": measure(pairs, Scored(truth, found.scores, found.classes)).to_json(),
        "scores": found.scores.tolist(),
        "classes": found.classes.tolist(),
    }
    if found.low is not None and found.high is not None:
        result["coverage"] = float(np.mean((found.low <= truth) & (truth <= found.high)))
        result["width"] = float(np.mean(found.high - found.low))
    return result
