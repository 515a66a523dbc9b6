"""Measures each part of the speed table, and prints it with the last results of the others."""

from __future__ import annotations

import argparse
import json
import multiprocessing
import sys
from pathlib import Path

from benchmarks.speed.parts import PARTS, measure_part, result_path
from benchmarks.table import Row, render, write_into


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, help="holds ja-cr/, stsb/ and notes/")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument("--work", type=Path, default=Path("benchmarks/results"))
    parser.add_argument("--docs", type=Path, help="put the table into this Markdown file")
    options = parser.parse_args()
    if not (options.data / "ja-cr").is_dir():
        parser.error(f"{options.data} holds no ja-cr folder; docs/benchmarks.md lists the files")
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    for part in options.only:
        print(f"Measuring {part}", file=sys.stderr)
        result_path(work, part).unlink(missing_ok=True)
        # A process of its own, so that no part leaves threads or memory to the next.
        worker = multiprocessing.get_context("spawn").Process(
            target=measure_part, args=(part, options.data.resolve(), work)
        )
        worker.start()
        worker.join()
    found = [part for part in PARTS if result_path(work, part).exists()]
    saved = [json.loads(result_path(work, part).read_bytes()) for part in found]
    table = render([Row(**row) for rows in saved for row in rows])
    print(table)
    if options.docs:
        write_into(options.docs, "speed table", table)
    if failed := [part for part in options.only if part not in found]:
        sys.exit(f"These parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
