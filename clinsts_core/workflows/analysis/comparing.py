"""Comparing runs on the held-out pairs that they have in common."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clinsts_core.analysis.comparison import Statistics, common_pairs, compare_scores
from clinsts_core.analysis.entrants import Comparison, Entrant
from clinsts_core.datasets.tables import replacing
from clinsts_core.errors import InputError
from clinsts_core.metrics import Scored
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store import comparisons, runs
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import datasets_by_id
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.jobs import job_kind, queue_job
from clinsts_core.workflows.lagging import LaggingResults
from clinsts_core.workflows.rating.rounds import disclosure
from clinsts_core.workflows.runs.card import HELD_OUT_SPLITS, OUT_OF_FOLD
from clinsts_core.workflows.runs.catalog import RunSummary, get_run
from clinsts_core.workflows.runs.data import origins_of, stands_in
from clinsts_core.workflows.runs.predictions import PredictedPair, stored_predictions
from clinsts_core.workflows.runs.report import DEMO_REMARK

COMPARISON_JOB = "comparison"
# Up to this many predictions are resampled in a second or two, so a page needs no job for them.
MOST_PREDICTIONS_AT_ONCE = 12_000

_matched: LaggingResults[Comparison] = LaggingResults(most_kept=4)


@requires(Role.RESEARCHER)
def match_runs(context: Context, names: Sequence[str], split: str | None = None) -> Comparison:
    """By default on test pairs; on dev or out-of-fold pairs only if a run has no test pairs."""
    if split is not None and split not in HELD_OUT_SPLITS:
        raise InputError(f"There is no split '{split}'.", f"Use {' or '.join(HELD_OUT_SPLITS)}.")
    if not names:
        raise InputError("No run was chosen.", "Choose the runs to compare.")
    chosen = [get_run(context, name) for name in names]
    with context.workspace.read() as session:
        dataset_ids = {dataset_id for run in chosen for dataset_id in run.dataset_ids}
        return _matched.get(
            context,
            session,
            datasets_by_id(session, dataset_ids),
            (split, *((run.id, run.created_at, *run.datasets) for run in chosen)),
            lambda: _match(session, chosen, split or _common_split(chosen)),
        )


@requires(Role.RESEARCHER)
def measure_comparison(
    context: Context, comparison: Comparison, progress: Progress = SILENT
) -> Statistics:
    """Resamples only if these labels and predictions have not been compared before."""
    statistics = _stored(context, comparison)
    if statistics is None:
        scored = [entrant.scored for entrant in comparison.entrants]
        statistics = compare_scores(scored, comparison.grouping.groups, progress)
        with context.workspace.write() as session:
            comparisons.keep_statistics(session, comparison.digest, statistics.to_json())
    return statistics


@requires(Role.RESEARCHER)
def ready_statistics(context: Context, comparison: Comparison) -> Statistics | None:
    """None if they are not stored, and are too much work for a page: then queue them."""
    if len(comparison.pairs) * len(comparison.entrants) <= MOST_PREDICTIONS_AT_ONCE:
        return measure_comparison(context, comparison)
    return _stored(context, comparison)


@requires(Role.RESEARCHER)
def queue_comparison(context: Context, comparison: Comparison) -> int:
    """The job gets these very labels: in a live study, they have moved on when its turn comes."""
    scored = [
        (one.scored.truth, one.scored.scores, one.scored.classes) for one in comparison.entrants
    ]
    with replacing(_queued_scores(context, comparison.digest)) as stream:
        np.savez(stream, scored=scored, groups=comparison.grouping.groups)
    parameters = {"runs": comparison.names, "split": comparison.split, "digest": comparison.digest}
    return queue_job(context, COMPARISON_JOB, "Comparison of runs", parameters)


@job_kind(COMPARISON_JOB)
def comparison_job(
    context: Context, parameters: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    file = _queued_scores(context, parameters.get("digest", ""))
    if not file.exists():
        comparison = match_runs(context, parameters["runs"], parameters["split"])
        measure_comparison(context, comparison, progress)
        return {"pairs": len(comparison.pairs)}
    with np.load(file) as queued:
        scored = [Scored(*columns) for columns in queued["scored"]]
        groups = queued["groups"].tolist()
    statistics = compare_scores(scored, groups, progress)
    with context.workspace.write() as session:
        comparisons.keep_statistics(session, parameters["digest"], statistics.to_json())
    file.unlink(missing_ok=True)
    return {"pairs": len(groups)}


def comparison_document(comparison: Comparison, statistics: Statistics) -> dict[str, Any]:
    names = comparison.names
    return {
        "n": len(comparison.pairs),
        "split": comparison.split,
        "left_out": {"trained_on": comparison.trained_on, "not_shared": comparison.not_shared},
        "runs": [
            {"name": run.name, "out_of_date": run.out_of_date, **figures.to_json()}
            for run, figures in zip(comparison.entrants, statistics.figures, strict=True)
        ],
        "differences": [
            {
                "runs": [names[one.first], names[one.second]],
                "metric": one.metric,
                **{"low": None, "high": None, **one.estimate.to_json()},
                "p": one.p,
                "p_uncorrected": one.p_uncorrected,
                "verdict": one.verdict(names),
            }
            for one in statistics.differences
        ],
        "warnings": list(comparison.notes),
    }


def _queued_scores(context: Context, digest: str) -> Path:
    return context.workspace.cache_folder / f"comparison-{digest}.npz"


def _stored(context: Context, comparison: Comparison) -> Statistics | None:
    with context.workspace.read() as session:
        document = comparisons.find_statistics(session, comparison.digest)
    return None if document is None else Statistics.from_json(document)


def _common_split(chosen: Sequence[RunSummary]) -> str:
    held = (split for split in HELD_OUT_SPLITS if all(split in run.card.figures for run in chosen))
    return next(held, "test")


def _match(session: Session, chosen: Sequence[RunSummary], split: str) -> Comparison:
    held = [_labelled_predictions(session, run, split) for run in chosen]
    # An out-of-fold prediction is by a model that did not see the pair, though the run did.
    seen = [] if split == OUT_OF_FOLD else [runs.trained_hashes(session, run.id) for run in chosen]
    trained = frozenset().union(*seen)
    common = common_pairs(
        [[row.pair.hash for row in rows] for rows in held],
        [np.array([row.label for row in rows]) for rows in held],
        {row.pair.hash for rows in held for row in rows if stands_in(row.pair, trained)},
    )
    if not len(common.rows[0]):
        raise InputError(
            f"These runs have no {split} pair in common that none of them was trained on "
            f"({common.trained_on:,} were trained on, {common.not_shared:,} are not shared).",
            "Compare runs that share a test set. The training matrix tests across datasets.",
        )
    matched = [[rows[row] for row in own] for rows, own in zip(held, common.rows, strict=True)]
    labels = np.array([[row.label for row in rows] for rows in matched])
    notes = [f"{run.name}: {run.out_of_date}" for run in chosen if run.out_of_date]
    if differing := int((np.ptp(labels, axis=0) > 1e-9).sum()):
        notes.append(
            f"The runs' datasets give different scores to {differing:,} of these pairs. "
            f"Those of '{chosen[0].name}' were used for every run."
        )
    pair_ids = {row.pair.id for rows in matched for row in rows}
    if split != OUT_OF_FOLD and (corrected := disclosure(session, pair_ids)):
        notes.append(corrected)
    entrants = [
        Entrant(
            name=run.name,
            scored=Scored(
                labels[0], [row.score for row in rows], [row.predicted_class for row in rows]
            ),
            pair_ids=np.array([row.pair.id for row in rows], dtype=np.int64),
            settings={"datasets": " + ".join(run.datasets), **run.card.settings},
            seconds=run.card.seconds,
            pairs_per_second=run.card.pairs_per_second,
            out_of_date=run.out_of_date is not None,
        )
        for run, rows in zip(chosen, matched, strict=True)
    ]
    if any(run.is_demo for run in chosen):
        notes.append(DEMO_REMARK)
    pairs = [row.pair.texts for row in matched[0]]
    origins = origins_of(row.pair for row in matched[0])
    return Comparison(entrants, pairs, split, common.not_shared, common.trained_on, notes, origins)


def _labelled_predictions(session: Session, run: RunSummary, split: str) -> list[PredictedPair]:
    rows = [row for row in stored_predictions(session, run.id, [split]) if row.label is not None]
    if not rows:
        raise InputError(
            f"The run '{run.name}' has no scored {split} pairs in this workspace.",
            "Leave it out, or give its dataset a scored test split and train it again.",
        )
    return rows
