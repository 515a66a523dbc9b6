"""Kills rating, importing, training and backing up at random moments, and checks what is left.

Run: python -m tests.stress.kills [KILLS]
"""

import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from clinsts_core.store import archive, health
from clinsts_core.workflows.backup import back_up
from clinsts_core.workflows.context import open_context
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.datasets.managing import count_ratings, delete_dataset, list_datasets
from clinsts_core.workflows.runs.catalog import delete_run, list_runs
from clinsts_core.workflows.runs.predictions import held_out_predictions
from clinsts_core.workflows.runs.scoring import score_pairs
from clinsts_core.workflows.runs.training import TrainRequest, train_run
from tests.rating.team import Player, start_study, stored_ratings
from tests.samples import rated_pairs

IMPORTED_PAIRS = 1000


def rate(context, side_file):
    player = Player(context.workspace, "rater-a")
    with side_file.open("a", buffering=1) as acknowledged:
        for _ in range(40):
            print(*player.rate(1), file=acknowledged)


def check_rate(context, side_file):
    acknowledged = side_file.read_text().split() if side_file.exists() else []
    stored = Counter(row.key for row in stored_ratings(context.workspace) if row.purpose == "study")
    assert all(stored[number] == 1 for number in acknowledged)
    return f"{'some' if acknowledged else 'none'} acknowledged"


def load(context, _side_file):
    add_pairs(context, "import", rated_pairs(IMPORTED_PAIRS))


def check_load(context, _side_file):
    for dataset in list_datasets(context):
        if dataset.name == "import":
            assert dataset.scored == IMPORTED_PAIRS
            assert count_ratings(context, "import") == 2 * IMPORTED_PAIRS
            delete_dataset(context, "import")
            return "whole"
    return "absent"


def train(context, _side_file):
    train_run(context, TrainRequest("run", ["ward"], options={"folds": 2}))


def check_train(context, _side_file):
    if not list_runs(context):
        return "absent"
    assert len(held_out_predictions(context, "run")) == 40
    assert len(score_pairs(context, "run", [("Cough.", "Fever.")]).scores) == 1
    delete_run(context, "run")
    return "whole"


def backup(context, side_file):
    back_up(context, side_file)


def check_backup(_context, side_file):
    if not side_file.exists():
        return "absent"
    with tempfile.TemporaryDirectory() as folder:
        archive.unpack_archive(side_file, Path(folder))
    return "whole"


CHECKS = {rate: check_rate, load: check_load, train: check_train, backup: check_backup}


def attempt(context, work, side_file, seconds):
    """Returns how long the work ran, whether it was killed, and what it left."""
    folder = context.workspace.folder
    context.workspace.close()
    process = multiprocessing.get_context("fork").Process(
        target=lambda: work(open_context(folder), side_file)
    )
    started = time.monotonic()
    process.start()
    process.join(seconds)
    process.kill()
    process.join()
    elapsed = time.monotonic() - started
    assert process.exitcode in (0, -9)
    assert health.is_sound(context.workspace.database)
    left = CHECKS[work](context, side_file)
    side_file.unlink(missing_ok=True)
    return elapsed, process.exitcode == -9, left


def main(kills=100):
    # A forked child would hang in a thread pool that its parent had started.
    os.environ["OMP_NUM_THREADS"] = "1"
    lots = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        context, side_file = open_context(Path(folder, "workspace")), Path(folder, "side")
        start_study(context, 40 * kills + 200)
        add_pairs(context, "ward", rated_pairs(40))
        for work in CHECKS:
            seconds = min(attempt(context, work, side_file, None)[0] for _ in range(2))
            outcomes = Counter()
            while outcomes.total() < kills // len(CHECKS):
                # Most of the writing is at the end.
                moment = seconds * lots.triangular(0, 1.1, 1)
                elapsed, killed, left = attempt(context, work, side_file, moment)
                if killed:
                    outcomes[left] += 1
                else:
                    seconds = elapsed
            print(f"{work.__name__}: {dict(outcomes)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
