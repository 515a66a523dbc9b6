"""Times a large import beside pandas, and measures how long it keeps another writer waiting.

    python benchmarks/importing.py [--pairs 100000]

The peer is pandas: `read_csv`, then `to_sql` into a plain SQLite table with no checks or indexes.
"""

from __future__ import annotations

import argparse
import random
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import pandas

from clinsts_core.datasets.tables import Cell, InputFile, write_table
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import COMMAND_LINE, Context
from clinsts_core.workflows.datasets.adding import Destination
from clinsts_core.workflows.datasets.importing import ImportRequest, import_file

SECONDS_BETWEEN_WRITES = 0.05


def write_pairs(file: Path, count: int, score_columns: list[str]) -> None:
    generator = random.Random(0)
    words = ["".join(generator.choices("aeioulmnrst", k=7)) for _ in range(5000)]

    def sentence() -> str:
        return " ".join(generator.choices(words, k=12))

    rows: Iterator[list[Cell]] = (
        [sentence(), sentence(), *(generator.randrange(6) for _ in score_columns)]
        for _ in range(count)
    )
    write_table(file, ["sentence1", "sentence2", *score_columns], rows)


@contextmanager
def another_writer(workspace: Workspace) -> Iterator[list[float]]:
    """Gives the seconds that each of its writes had to wait."""
    waits = [0.0]
    done = Event()

    def write() -> None:
        while not done.wait(SECONDS_BETWEEN_WRITES):
            start = time.perf_counter()
            with workspace.write() as session:
                session.connection()
            waits.append(time.perf_counter() - start)

    writer = Thread(target=write)
    writer.start()
    try:
        yield waits
    finally:
        done.set()
        writer.join()


def measure(folder: Path, count: int, score_columns: list[str]) -> str:
    file = folder / "pairs.csv"
    write_pairs(file, count, score_columns)
    start = time.perf_counter()
    with closing(sqlite3.connect(folder / "peer.sqlite")) as peer:
        pandas.read_csv(file).to_sql("pairs", peer)
    peer_seconds = time.perf_counter() - start
    workspace = Workspace(folder / "workspace")
    request = ImportRequest(InputFile.at(file), Destination("large"))
    with another_writer(workspace) as waits:
        start = time.perf_counter()
        report = import_file(Context(workspace, COMMAND_LINE), request)
        seconds = time.perf_counter() - start
    workspace.close()
    return (
        f"| {report.added:,} pairs, {report.ratings:,} ratings | {seconds:.1f} s "
        f"| {seconds / peer_seconds:.0f}× | {max(waits):.1f} s |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100_000)
    count = parser.parse_args().pairs
    print("| file | import | against pandas | longest wait of another writer |\n|---|---|---|---|")
    for score_columns in (["score"], ["rater_a", "rater_b", "rater_c"]):
        with TemporaryDirectory() as folder:
            print(measure(Path(folder), count, score_columns))


if __name__ == "__main__":
    main()
