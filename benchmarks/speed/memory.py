"""The peak memory of `clinsts score` on a file, and on one ten times as long.

It uses a small lexical model: growth would hide behind an encoder's weights. Short sentences keep
it quick, and a further column makes each row as long as a usual one.
"""

from __future__ import annotations

import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.accuracy.studies import load_study
from benchmarks.table import Row
from benchmarks.usage import peak_bytes
from clinsts_core.datasets.tables import write_table

ROWS = 100_000
SAMPLED_PAIRS = 100


def peak_megabytes(workspace: Path, *arguments: object) -> float:
    command = [
        sys.executable,
        "-m",
        "clinsts_core",
        "--workspace",
        *map(str, (workspace, *arguments)),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"clinsts {arguments[0]} failed.")
    return peak_bytes(usage) / 1e6


def measure(data: Path, work: Path) -> list[Row]:
    training, _ = load_study("random", data)
    short = sorted((pair for pair, _ in training), key=lambda pair: len("".join(pair)))
    with TemporaryDirectory() as scratch:
        workspace, file = Path(scratch, "workspace"), Path(scratch, "pairs.csv")
        labelled = ((*pair, score) for pair, score in training[:SAMPLED_PAIRS])
        write_table(file, ["sentence1", "sentence2", "score"], labelled)
        peak_megabytes(workspace, "import", file, "--dataset", "cr")
        peak_megabytes(workspace, "train", "--dataset", "cr", "--name", "lex")
        peaks = []
        for count in (ROWS, 10 * ROWS):
            # A number makes each sentence new, so that no cache can level off early.
            numbered = zip(range(count), cycle(short[:SAMPLED_PAIRS]))
            rows = (
                (f"{n} {first}", f"{n} {second}", f"{n:0200}") for n, (first, second) in numbered
            )
            write_table(file, ["sentence1", "sentence2", "note"], rows)
            output = file.with_name("scored.csv")
            peaks.append(peak_megabytes(workspace, "score", "lex", file, "--output", output))
    few, many = peaks
    return [
        Row(
            f"peak memory of `score`, {10 * ROWS:,} pairs",
            f"the same at {ROWS:,} pairs",
            "within 1.2×",
            "",
            f"{many / few:.2f}× ({many:,.0f} MB against {few:,.0f} MB)",
            many <= 1.2 * few,
        )
    ]
