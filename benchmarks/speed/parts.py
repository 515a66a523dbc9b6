"""The parts of the speed table, and where each keeps its rows."""

from __future__ import annotations

import json
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

# Each module has `measure(data, work)`, which returns rows.
PARTS = {
    "scoring": "benchmarks.speed.scoring",
    "distilling": "benchmarks.speed.distilling",
    "fine-tuning": "benchmarks.speed.fine_tuning",
    "mining": "benchmarks.speed.mining",
    "keys": "benchmarks.app.keys",
    "pages": "benchmarks.app.pages",
    "memory": "benchmarks.speed.memory",
}


def result_path(work: Path, part: str) -> Path:
    return work / f"speed-{part}.json"


def measure_part(part: str, data: Path, work: Path) -> None:
    rows = import_module(PARTS[part]).measure(data, work)
    result_path(work, part).write_text(json.dumps([*map(asdict, rows)]), encoding="utf-8")
