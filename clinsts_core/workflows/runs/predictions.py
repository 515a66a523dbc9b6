"""The held-out predictions that were stored with a run."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from clinsts_core.store import runs
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import all_datasets
from clinsts_core.store.pairs import StoredPair
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.runs.data import common_label

if TYPE_CHECKING:
    from clinsts_core.metrics import Scored
    from clinsts_core.models.base import Predictions


class PredictedPair(NamedTuple):
    """Labels and scores are on 0-5."""

    pair: StoredPair
    dataset: str
    # out-of-fold, dev or test
    split: str
    # The reference score now, and as it stood when the run was trained.
    label: float | None
    trained_label: float | None
    score: float
    predicted_class: int
    low: float | None = None
    high: float | None = None
    spread: float | None = None


@requires(Role.RESEARCHER)
def held_out_predictions(
    context: Context, name: str, splits: Collection[str] | None = None
) -> list[PredictedPair]:
    """In import order, without the pairs that have been excluded since."""
    with context.workspace.read() as session:
        return stored_predictions(session, runs.get_run(session, name).id, splits)


def stored_predictions(
    session: Session, run_id: int, splits: Collection[str] | None = None
) -> list[PredictedPair]:
    datasets = {dataset.id: (dataset.name, dataset.scale) for dataset in all_datasets(session)}
    rows = []
    for pair, fields in runs.predictions_of_run(session, run_id, splits):
        name, scale = datasets[pair.dataset_id]
        label = None if pair.score is None else common_label(pair.score, scale)
        trained_label = fields.pop("label")
        rows.append(PredictedPair(pair, name, label=label, trained_label=trained_label, **fields))
    return rows


def as_scored(rows: Sequence[PredictedPair]) -> Scored:
    """For rows that all have a label."""
    from clinsts_core.metrics import Scored

    labels = [row.label for row in rows if row.label is not None]
    return Scored(labels, [row.score for row in rows], [row.predicted_class for row in rows])


def fields_of(predictions: Predictions) -> list[dict[str, Any]]:
    """One dictionary a pair, under the names that the table and `PredictedPair` use."""
    arrays: dict[str, Any] = {
        "score": predictions.scores,
        "predicted_class": predictions.classes,
        "low": predictions.low,
        "high": predictions.high,
        "spread": predictions.spread,
    }
    blank = [None] * len(predictions.scores)
    columns = [blank if array is None else array.tolist() for array in arrays.values()]
    return [dict(zip(arrays, values, strict=True)) for values in zip(*columns, strict=True)]
