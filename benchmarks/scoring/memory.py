"""The peak memory of `clinsts score` on a file, and on one ten times as long.

    python -m benchmarks.scoring.memory DATA [--rows 100000]

It uses the lexical model, which is the smallest: growth would hide behind an encoder's weights.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.accuracy.studies import load_study
from clinsts_core.datasets.tables import write_table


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
    return usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    _, tests = load_study("random", arguments.data)
    with TemporaryDirectory() as scratch:
        workspace, file = Path(scratch, "workspace"), Path(scratch, "pairs.csv")
        labelled = arguments.data / "ja-cr" / "random-split.tsv"
        peak_megabytes(workspace, "import", labelled, "--dataset", "cr")
        peak_megabytes(workspace, "train", "--dataset", "cr", "--name", "lex")
        peaks = []
        for count in (arguments.rows, 10 * arguments.rows):
            # A number makes each sentence new, so that no cache can level off early.
            numbered = zip(range(count), cycle(tests["random"]))
            rows = ((f"{n} {first}", f"{n} {second}") for n, ((first, second), _) in numbered)
            write_table(file, ["sentence1", "sentence2"], rows)
            output = file.with_name("scored.csv")
            peaks.append(peak_megabytes(workspace, "score", "lex", file, "--output", output))
            print(f"{count:,} pairs: {peaks[-1]:,.0f} MB")
    print(f"Ten times the pairs take {peaks[1] / peaks[0]:.2f}× the memory.")


if __name__ == "__main__":
    main()
