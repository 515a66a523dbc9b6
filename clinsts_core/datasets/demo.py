"""The bundled demo pairs, with ratings by three simulated raters."""

from __future__ import annotations

import csv
from datetime import datetime, timedelta
from random import Random

from clinsts_core.config import asset_path
from clinsts_core.datasets.incoming import NewPair, NewRating
from clinsts_core.pairs import TOP_SCORE

DEMO_DATASETS = {"demo-en": "English", "demo-ja": "Japanese"}

# How much higher each rates than the label, and their usual seconds a pair.
_HABITS = {"simulated-a": (0.0, 7.0), "simulated-b": (0.25, 5.0), "simulated-c": (-0.2, 10.0)}
_SHARE_RATED_BY_SEVERAL = 0.4
_SHARE_OF_SLIPS = 0.02
_STUDY_LENGTH = timedelta(days=14)


def demo_pairs(name: str, study_end: datetime) -> list[NewPair]:
    with asset_path("demo", f"{name}.tsv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    lots = Random(name)
    return [
        NewPair(
            row["sentence1"],
            row["sentence2"],
            key=row["id"],
            score=float(row["score"]),
            split=row["split"],
            details={"topic": row["topic"], "origin": row["origin"]},
            ratings=_simulated_ratings(float(row["score"]), index / len(rows), study_end, lots),
        )
        for index, row in enumerate(rows)
    ]


def _simulated_ratings(
    label: float, study_done: float, study_end: datetime, lots: Random
) -> list[NewRating]:
    """The raters scatter around the label, less so as the study goes on."""
    several = lots.random() < _SHARE_RATED_BY_SEVERAL
    raters = lots.sample(sorted(_HABITS), lots.choice((2, 2, 3)) if several else 1)
    ratings = []
    for turn, rater in enumerate(raters):
        bias, pace = _HABITS[rater]
        felt = lots.gauss(label + bias, 0.75 - 0.35 * study_done)
        if lots.random() < _SHARE_OF_SLIPS:
            felt = lots.randint(0, TOP_SCORE)
        ratings.append(
            NewRating(
                rater,
                score=min(max(round(felt), 0), TOP_SCORE),
                time=study_end - _STUDY_LENGTH * (1 - study_done) + timedelta(minutes=turn),
                seconds=round(pace * lots.lognormvariate(0, 0.4), 1),
            )
        )
    return ratings
