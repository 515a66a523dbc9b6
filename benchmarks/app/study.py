"""A large workspace in the middle of a study: ten raters, two runs and a map.

The sentences are the Japanese case reports, numbered to make them distinct, and the demo's. The
ratings are simulated. The runs and the map are made from the first pairs, and repeated on the rest.
"""

from __future__ import annotations

import csv
import shutil
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import numpy as np
from sqlalchemy import insert, select, update

from clinsts_core.datasets.demo import demo_pairs
from clinsts_core.datasets.incoming import NewPair
from clinsts_core.store import maps, runs, schema
from clinsts_core.store.bulk import insert_rows, large_cache
from clinsts_core.store.database import Session
from clinsts_core.store.rating import studies as stored
from clinsts_core.store.scores import refresh_scores
from clinsts_core.store.tables.analysis import MapPoint
from clinsts_core.store.tables.base import now
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.rating import Assignment, PoolEntry, Rating
from clinsts_core.store.tables.runs import Prediction
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.analysis.comparing import match_runs, measure_comparison
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.maps import fingerprint, make_map
from clinsts_core.workflows.context import COMMAND_LINE, Context
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.rating.studies import StudyPlan, create_study
from clinsts_core.workflows.runs.training import TrainRequest, train_run

KEPT = Path(__file__).parents[1] / "results" / "app"
DATASET, STUDY = "notes", "study"
RATERS = ["lead", *(f"rater-{letter}" for letter in "abcdefghi")]
RUNS = ("first", "second")
# Four ratings of 72% of the pairs, and a repeat of every sixth of those: three ratings a pair.
_PLAN = StudyPlan(overlap_share=1, overlap_raters=4, repeat_share=0.04)
_SHARE_RATED, _REPEAT_EVERY = 0.72, 6
_FIRST_PAIRS = 500
_DEMO_PAIR_EVERY, _TEST_PAIR_EVERY = 50, 10


def copy_of_study(data: Path, pairs: int, folder: Path) -> Context:
    """A copy to rate in. The original is built once for each schema, and kept."""
    kept = KEPT / f"{pairs}-pairs-schema-{schema.known_revisions()[-1]}"
    if not kept.exists():
        unfinished = KEPT / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        with closing(Workspace(unfinished)) as workspace:
            _build(Context(workspace, COMMAND_LINE), data, pairs)
        unfinished.rename(kept)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(kept, folder)
    return Context(Workspace(folder), COMMAND_LINE)


def _build(context: Context, data: Path, size: int) -> None:
    pairs = _pairs(data, size)
    truth = np.array([pair.score for pair in pairs])
    add_pairs(context, DATASET, pairs[:_FIRST_PAIRS])
    for seed, run in enumerate(RUNS):
        train_run(context, TrainRequest(run, [DATASET], "lexical", options={"seed": seed}))
    map_id = make_map(context, RUNS[0], MapSettings("lexical", projection="tsne"))
    for pair in pairs[_FIRST_PAIRS:]:
        pair.score = None
    add_pairs(context, DATASET, pairs[_FIRST_PAIRS:])
    create_study(context, STUDY, DATASET, RATERS, _PLAN)
    lots = np.random.default_rng(0)
    with context.workspace.write() as session, large_cache(session):
        ids = np.array(session.scalars(select(Pair.id).order_by(Pair.id)).all())
        _rate(session, ids, truth, lots)
        _extend_predictions(session, ids, truth, lots)
        _extend_map(session, map_id, ids, lots)
    measure_comparison(context, match_runs(context, RUNS[::-1]))


def _pairs(data: Path, size: int) -> list[NewPair]:
    with (data / "ja-cr" / "random-split.tsv").open(encoding="utf-8", newline="") as stream:
        reports = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    demo = demo_pairs("demo-ja", now())
    pairs = []
    for n in range(size):
        if n % _DEMO_PAIR_EVERY == 0:
            source = demo[n // _DEMO_PAIR_EVERY % len(demo)]
            pairs.append(NewPair(*source.texts, key=str(n), score=source.score, split="train"))
            continue
        row = reports[n % len(reports)]
        first, second = (f"{row[side]} ({n})" for side in ("sentence1", "sentence2"))
        pairs.append(NewPair(first, second, str(n), float(row["score"]), split=_split(n)))
    return pairs


def _split(position: int) -> str:
    return "test" if position % _TEST_PAIR_EVERY == 1 else "train"


def _rate(session: Session, ids: np.ndarray, truth: np.ndarray, lots: np.random.Generator) -> None:
    """In bulk: one by one, the ratings would take an hour."""
    study = stored.get_study(session, STUDY)
    raters = np.array([rater.id for rater, _ in stored.members_of(session, study)])
    by_draw = session.execute(select(PoolEntry.pair_id, PoolEntry.draw).order_by(PoolEntry.draw))
    done = by_draw.all()[: round(_SHARE_RATED * len(ids))]
    asked = []
    for number, (pair_id, _) in enumerate(done):
        panel = lots.permutation(raters)[: _PLAN.overlap_raters].tolist()
        asked += [(pair_id, rater, "study", "overlap") for rater in panel]
        if number % _REPEAT_EVERY == 0:
            asked.append((pair_id, panel[0], "repeat", "random"))
    pair_ids, rater_ids, purposes, draws = zip(*asked, strict=True)
    turns = np.zeros(len(asked), dtype=int)
    for own in (np.equal(rater_ids, rater) for rater in raters):
        turns[own] = np.arange(1, own.sum() + 1)
    assignments = {"pair_id": pair_ids, "rater_id": rater_ids, "purpose": purposes, "drawn": draws}
    assignments |= {"study_id": (study.id,) * len(asked), "turn": tuple(turns.tolist())}
    felt = truth[np.searchsorted(ids, pair_ids)] + lots.normal(0, 0.5, len(asked))
    start = now() - timedelta(seconds=len(asked))
    ratings = {
        "assignment_id": insert_rows(session, Assignment, assignments),
        "score": felt.round().clip(0, 5).tolist(),
        "seconds": lots.lognormal(2, 0.4, len(asked)).tolist(),
        "guideline_version": [0] * len(asked),
        "created_at": [start + timedelta(seconds=second) for second in range(len(asked))],
    }
    insert_rows(session, Rating, ratings)
    full = update(PoolEntry).values(stage="open", taken=_PLAN.overlap_raters)
    session.connection().execute(full.where(PoolEntry.draw <= done[-1].draw))
    refresh_scores(session, sorted(set(pair_ids)))


def _extend_predictions(
    session: Session, ids: np.ndarray, truth: np.ndarray, lots: np.random.Generator
) -> None:
    for name in RUNS:
        run_id = runs.get_run(session, name).id
        scores = (truth + lots.normal(0, 0.8, len(ids))).clip(0, 5).tolist()
        rows = range(_FIRST_PAIRS, len(ids))
        columns = {
            "run_id": [run_id] * len(rows),
            "pair_id": ids[_FIRST_PAIRS:].tolist(),
            "split": ["test" if _split(row) == "test" else "out-of-fold" for row in rows],
            "label": truth[_FIRST_PAIRS:].tolist(),
            "score": scores[_FIRST_PAIRS:],
            "predicted_class": [round(score) for score in scores[_FIRST_PAIRS:]],
        }
        insert_rows(session, Prediction, columns)


def _extend_map(session: Session, map_id: int, ids: np.ndarray, lots: np.random.Generator) -> None:
    pair_map = maps.get_map(session, map_id)
    real = maps.point_columns(session, pair_map)
    nudges = lots.normal(0, np.ptp(real["x"]) / 100, (len(ids), 2)).tolist()
    points = [
        {
            "map_id": map_id,
            "pair_id": pair_id,
            "vector_row": row,
            "x": real["x"][row % _FIRST_PAIRS] + nudges[row][0],
            "y": real["y"][row % _FIRST_PAIRS] + nudges[row][1],
            "cluster": real["cluster"][row % _FIRST_PAIRS],
            "traits": real["traits"][row % _FIRST_PAIRS],
            "sentence_group": row,
        }
        for row, pair_id in enumerate(ids.tolist())
        if row >= _FIRST_PAIRS
    ]
    session.connection().execute(insert(MapPoint), points)
    pair_map.vectors *= len(ids) // _FIRST_PAIRS
    pair_map.size, pair_map.pairs_fingerprint = len(ids), fingerprint(ids.tolist())
