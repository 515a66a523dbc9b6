"""Listing and deleting runs."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from clinsts_core.store import runs
from clinsts_core.store.database import Session
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.store.tables.runs import Run, RunDataset
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.datasets.remembering import pair_totals, remembered
from clinsts_core.workflows.runs import weights
from clinsts_core.workflows.runs.card import HELD_OUT_SPLITS, RunCard
from clinsts_core.workflows.runs.data import common_label, fingerprint

if TYPE_CHECKING:
    from clinsts_core.metrics import Figures

_ROUNDING_OF_A_TOTAL = 0.01


@dataclass(frozen=True)
class RunSummary:
    id: int
    name: str
    kind: str
    is_demo: bool
    created_at: datetime
    datasets: list[str]
    # Of those that are in this workspace: none for an imported run.
    dataset_ids: list[int]
    # Why the run no longer matches its datasets' labels, if so.
    out_of_date: str | None
    card: RunCard

    @property
    def model_title(self) -> str:
        return f"{self.kind} + graph" if self.card.settings.get("graph") else self.kind

    @property
    def figures(self) -> dict[str, Figures]:
        """By split, the most telling first, against the labels at the time of training."""
        from clinsts_core.metrics import Figures

        stored = self.card.figures
        return {name: Figures.from_json(stored[name]) for name in HELD_OUT_SPLITS if name in stored}

    def to_json(self) -> dict[str, Any]:
        card = self.card
        return {
            "name": self.name,
            "model": self.kind,
            "datasets": self.datasets,
            "created_at": self.created_at.isoformat(),
            "is_demo": self.is_demo,
            "out_of_date": self.out_of_date is not None,
            "seconds": card.seconds,
            "trained": card.counts.trained,
            "dropped": card.counts.dropped_as_test,
            "settings": card.settings,
            "figures": card.figures,
            "warnings": card.notes,
        }


@requires(Role.RESEARCHER)
def list_runs(context: Context) -> list[RunSummary]:
    """The oldest first."""
    with context.workspace.read() as session:
        return [summarise(session, run) for run in runs.all_runs(session)]


@requires(Role.RESEARCHER)
def get_run(context: Context, name: str) -> RunSummary:
    with context.workspace.read() as session:
        return summarise(session, runs.get_run(session, name))


@requires(Role.RESEARCHER)
def delete_run(context: Context, name: str) -> None:
    """Runs built on this one hold their own copy of it, and keep working."""
    with weights.removing(context.workspace, name) as session:
        context.audit(session, "delete run", name)


def summarise(session: Session, run: Run) -> RunSummary:
    card = RunCard.model_validate(run.card)
    links = runs.datasets_of_run(session, run.id)
    names = [dataset.name for dataset in card.datasets]
    reasons = []
    for index, (link, dataset) in enumerate(links):
        if dataset is None:
            reasons.append(f"Its dataset '{names[index]}' has been deleted.")
            continue
        names[index] = dataset.name
        if _labels_changed(session, link, dataset):
            reasons.append(f"The labels or splits of '{dataset.name}' changed after its training.")
    return RunSummary(
        id=run.id,
        name=run.name,
        kind=run.kind,
        is_demo=run.is_demo,
        created_at=run.created_at,
        datasets=names,
        dataset_ids=[dataset.id for _, dataset in links if dataset is not None],
        out_of_date=" ".join(reasons) or None,
        card=card,
    )


def _labels_changed(session: Session, link: RunDataset, dataset: Dataset) -> bool:
    def current() -> str:
        scale, labels = dataset.scale, runs.labels_of_dataset(session, dataset.id)
        return fingerprint(sorted((h, split, common_label(s, scale)) for h, split, s in labels))

    if dataset.revision == link.revision:
        return False
    totals = pair_totals(session, dataset)
    total = totals.scored + totals.score_sum
    if link.label_total is not None and abs(total - link.label_total) > _ROUNDING_OF_A_TOTAL:
        return True
    return remembered(dataset, "label fingerprint", current) != link.label_fingerprint
