"""Trains every model that has no result yet, then prints the tables."""

from __future__ import annotations

import argparse
import multiprocessing
import sys
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.accuracy.measure import measure_row, result_path
from benchmarks.accuracy.studies import ROWS
from benchmarks.accuracy.tables import render
from benchmarks.table import write_into


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("data", type=Path, help="holds ja-cr/, stsb/ and biosses/")
    parser.add_argument(
        "--rows",
        nargs="*",
        default=["*"],
        help="such as random/best or 'small/*'; none: just print",
    )
    parser.add_argument("--again", action="store_true", help="also train rows that have a result")
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results/accuracy"))
    parser.add_argument("--docs", type=Path, help="put the tables into this Markdown file")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    chosen: list[str] = []
    for pattern in options.rows:
        matches = [row for row in ROWS if fnmatch(row, pattern)]
        if not matches:
            parser.error(f"no row matches {pattern}; the rows are {', '.join(ROWS)}")
        chosen += [row for row in matches if row not in chosen]

    options.results.mkdir(parents=True, exist_ok=True)
    failed = []
    for row in chosen:
        if options.again or not result_path(options.results, row).exists():
            worker = multiprocessing.get_context("spawn").Process(
                target=measure_row, args=(row, options.data, options.results)
            )
            worker.start()
            worker.join()
            if worker.exitcode:
                failed.append(row)
    tables = render(options.data, options.results)
    print(tables)
    if options.docs:
        write_into(options.docs, "accuracy tables", tables)
    if failed:
        sys.exit(f"These rows failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
