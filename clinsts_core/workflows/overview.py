"""What a workspace holds, and the step of the loop that it is ready for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from clinsts_core.models.base import FEWEST_PAIRS
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.datasets.managing import DatasetSummary, count_ratings, list_datasets
from clinsts_core.workflows.runs.catalog import RunSummary, list_runs

Step = Literal["collect", "explore demo", "rate", "train", "retrain", "find errors"]


@dataclass(frozen=True)
class Overview:
    datasets: list[DatasetSummary]
    runs: list[RunSummary]
    ratings: dict[str, int]

    def next_step(self) -> tuple[Step, str]:
        """The step, and the dataset or run that it concerns. The newest own dataset decides."""
        own = [dataset for dataset in self.datasets if not dataset.is_demo]
        if not own:
            return ("explore demo", self.datasets[0].name) if self.datasets else ("collect", "")
        dataset = own[-1]
        runs = [run for run in self.runs if dataset.id in run.dataset_ids]
        if runs and runs[-1].out_of_date:
            return "retrain", dataset.name
        if runs:
            return "find errors", runs[-1].name
        return "train" if dataset.scored >= FEWEST_PAIRS else "rate", dataset.name


@requires(Role.RESEARCHER)
def workspace_overview(context: Context) -> Overview:
    datasets = list_datasets(context)
    ratings = {dataset.name: count_ratings(context, dataset.name) for dataset in datasets}
    return Overview(datasets, list_runs(context), ratings)
