"""Times scoring, and runs a peer's process. It imports nothing of the product."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

REPEATS = 3
WARM_UP_PAIRS = 32


def pairs_a_second(
    predict: Callable[[Any], object], pairs: list[Any], repeats: int = REPEATS
) -> float:
    """The best of several times, after a warm-up."""
    predict(pairs[:WARM_UP_PAIRS])
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        predict(pairs)
        seconds.append(time.perf_counter() - started)
    return len(pairs) / min(seconds)


def in_own_process(module: str, task: dict[str, Any], packages: Path | None = None) -> Any:
    """The module reads its task from standard input, and prints its result last, both as JSON."""
    silent = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_OFFLINE")
    environment = {**os.environ, **dict.fromkeys(silent, "1")}
    if packages is not None:
        environment["PYTHONPATH"] = str(packages)
    done = subprocess.run(
        [sys.executable, "-m", module],
        input=json.dumps(task),
        env=environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{module} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.splitlines()[-1])
