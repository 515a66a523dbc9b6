"""The data of each study, and the rows of the table."""

from __future__ import annotations

import csv
import random
from pathlib import Path
from statistics import fmean
from typing import Any

from clinsts_core.models.settings import KINDS
from clinsts_core.pairs import Scale, TextPair, ordered

Labelled = list[tuple[TextPair, float]]

SMALL_STUDY_PAIRS = 500
MODELS: dict[str, dict[str, Any]] = {kind: {"kind": kind} for kind in KINDS}
# The cross-encoder as both papers have it, to show what the match marks and mean pooling add.
MODELS["plain"] = {"kind": "cross-encoder", "pooling": "cls", "mark_matches": False, "dropout": 0.1}
_MAIN_MODELS = ("lexical", "bi-encoder", "cross-encoder", "best")
ROWS = [
    *(f"random/{model}" for model in MODELS),
    *(f"disjoint/{model}" for model in _MAIN_MODELS),
    *(f"small/{model}" for model in KINDS),
    *(f"stsb/{model}" for model in (*_MAIN_MODELS, "distilled")),
]
TEST_TITLES = {
    "random": "ja-cr, random split",
    "disjoint": "ja-cr, disjoint split",
    "small": f"ja-cr, {SMALL_STUDY_PAIRS} training pairs of the random split",
    "stsb": "STS Benchmark",
    "biosses": "BIOSSES, trained on STS Benchmark",
}


def load_study(study: str, data: Path) -> tuple[Labelled, dict[str, Labelled]]:
    """The training pairs, without those that also stand in a test set, and the test sets."""
    if study == "stsb":
        training = _stsb(data / "stsb" / "sts-train.csv")
        tests = {"stsb": _stsb(data / "stsb" / "sts-test.csv"), "biosses": _biosses(data)}
    else:
        split = "disjoint" if study == "disjoint" else "random"
        _, *rows = _rows(data / "ja-cr" / f"{split}-split.tsv")
        training, test = (
            [((row[1], row[2]), float(row[3])) for row in rows if row[4] == part]
            for part in ("train", "test")
        )
        tests = {study: test}
    tested = {ordered(pair) for test in tests.values() for pair, _ in test}
    training = [(pair, score) for pair, score in training if ordered(pair) not in tested]
    if study == "small":
        training = random.Random(0).sample(training, SMALL_STUDY_PAIRS)
    return training, tests


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _stsb(path: Path) -> Labelled:
    return [((row[5], row[6]), float(row[4])) for row in _rows(path)]


def _biosses(data: Path) -> Labelled:
    _, *rows = _rows(data / "biosses" / "pairs_with_raters.tsv")
    return [((row[1], row[2]), Scale(0, 4).to_common(fmean(map(float, row[3:])))) for row in rows]
