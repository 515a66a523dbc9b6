"""The peak memory of `clinsts score` on a file, and on one ten times as long.

It uses a small lexical model, and a tiny bi-encoder for the fast path and the vector cache: growth
would hide behind a real encoder's weights. Short sentences keep it quick, and a further column
makes each row as long as a usual one.
"""

from __future__ import annotations

import json
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.accuracy.studies import load_study
from benchmarks.table import Row
from benchmarks.usage import peak_bytes
from clinsts_core.datasets.tables import write_table
from clinsts_core.models.tiny import build_tiny_encoder

ROWS = 100_000
SAMPLED_PAIRS = 100
KINDS = ("lexical", "bi-encoder")
# The kinds run side by side, since neither is timed.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def clinsts(workspace: Path, *arguments: object) -> tuple[Any, float]:
    """What the command prints, and its peak memory in megabytes."""
    command = [
        sys.executable,
        "-m",
        "clinsts_core",
        "--workspace",
        *map(str, (workspace, *arguments)),
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | ONE_THREAD) as process:
        assert process.stdout is not None
        result = json.load(process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"clinsts {arguments[0]} failed.")
    return result, peak_bytes(usage) / 1e6


def peaks_of(kind: str, data: Path) -> list[float]:
    training, _ = load_study("random", data)
    short = sorted((pair for pair, _ in training), key=lambda pair: len("".join(pair)))
    with TemporaryDirectory() as scratch:
        workspace, file = Path(scratch, "workspace"), Path(scratch, "pairs.csv")
        labelled = ((*pair, score) for pair, score in training[:SAMPLED_PAIRS])
        write_table(file, ["sentence1", "sentence2", "score"], labelled)
        clinsts(workspace, "import", file, "--dataset", "cr")
        model: list[object] = ["--model", kind]
        if kind != "lexical":
            texts = [text for pair, _ in training for text in pair]
            model += ["--encoder", tiny_encoder(Path(scratch, "encoder"), texts)]
        clinsts(workspace, "train", "--dataset", "cr", "--name", "run", *model)
        peaks = []
        for count in (ROWS, 10 * ROWS):
            # A number makes each sentence new, so that no cache can level off early.
            numbered = zip(range(count), cycle(short[:SAMPLED_PAIRS]))
            rows = (
                (f"{n} {first}", f"{n} {second}", f"{n:0200}") for n, (first, second) in numbered
            )
            write_table(file, ["sentence1", "sentence2", "note"], rows)
            output = file.with_name("scored.csv")
            result, peak = clinsts(workspace, "score", "run", file, "--output", output)
            if result["exact"] != (kind == "lexical"):
                raise SystemExit(f"The {kind} run did not take the fast path.")
            peaks.append(peak)
    return peaks


def tiny_encoder(folder: Path, texts: list[str]) -> Path:
    """Built in a process of its own, since a child's peak memory counts its parent's."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(build_tiny_encoder, (folder, texts))


def measure(data: Path, work: Path) -> list[Row]:
    with ThreadPoolExecutor() as pool:
        peaks = dict(zip(KINDS, pool.map(partial(peaks_of, data=data), KINDS), strict=True))
    return [
        Row(
            f"peak memory of `score`, {10 * ROWS:,} pairs",
            f"the same at {ROWS:,} pairs",
            "within 1.2×",
            "",
            "; ".join(
                f"{kind} {many / few:.2f}× ({many:,.0f} MB against {few:,.0f} MB)"
                for kind, (few, many) in peaks.items()
            ),
            all(many <= 1.2 * few for few, many in peaks.values()),
        )
    ]
