"""Invented pairs and requests for the tests of runs."""

import csv
from dataclasses import replace

from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.pairs import pairs_of_dataset
from clinsts_core.workflows.runs.training import TrainRequest
from tests.samples import rated_pairs


def graded_pairs(count, start=0):
    """Every fifth is a test pair. Different `start`s can give pairs with nothing in common."""
    pairs = rated_pairs(start + count)[start:]
    return [replace(pair, key=str(number), ratings=[]) for number, pair in enumerate(pairs)]


def request(name, *datasets, kind=None, base=None, **options):
    return TrainRequest(
        name, list(datasets or ["notes"]), kind, base, None, {"folds": 2, **options}
    )


def pair_ids(workspace, dataset="notes"):
    with workspace.read() as session:
        return [pair.id for pair in pairs_of_dataset(session, get_dataset(session, dataset).id)]


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def stray_files(workspace):
    """What a failed training or import may not leave behind."""
    scratch = [path for path in workspace.scratch_folder.rglob("*") if path.suffix != ".lock"]
    return [*workspace.runs_folder.iterdir(), *(path for path in scratch if path.is_file())]
