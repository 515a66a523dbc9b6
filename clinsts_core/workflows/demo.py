"""Loading the demo, so that every page has something to show, and removing it."""

from __future__ import annotations

from typing import Any

from clinsts_core.datasets.demo import DEMO_DATASETS, demo_pairs
from clinsts_core.errors import InputError
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store import datasets, health, runs
from clinsts_core.store.demo import delete_simulated_raters
from clinsts_core.store.tables.base import now
from clinsts_core.workflows.analysis.map_settings import MapSettings
from clinsts_core.workflows.analysis.maps import make_map
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.datasets.managing import delete_dataset, list_datasets
from clinsts_core.workflows.jobs import job_kind, queue_job
from clinsts_core.workflows.runs.catalog import delete_run, list_runs
from clinsts_core.workflows.runs.training import TrainRequest, train_run

DEMO_JOB = "demo"
DEMO_RUNS = (
    TrainRequest("demo-en-lexical", ["demo-en"], kind="lexical", is_demo=True),
    TrainRequest(
        "demo-en-graph", ["demo-en"], base="demo-en-lexical", options={"graph": True}, is_demo=True
    ),
    TrainRequest("demo-ja-lexical", ["demo-ja"], kind="lexical", is_demo=True),
)
# Needs no download, and none of the compiling that UMAP starts with.
_QUICK_MAP = MapSettings(embedding="lexical", projection="tsne")


@requires(Role.RESEARCHER)
def load_demo(context: Context, progress: Progress = SILENT) -> dict[str, list[str]]:
    """Adds whatever of the demo is missing."""
    loaded = _demo_names_in_use(context)
    for name, language in DEMO_DATASETS.items():
        if name not in loaded["datasets"]:
            progress.report(0.0, f"Adding {name}")
            description = f"Synthetic {language} pairs, model-labelled, with simulated raters."
            destination = Destination(name, description=description, is_demo=True)
            add_pairs(context, destination, demo_pairs(name, now()), origin="demo")
    for index, request in enumerate(DEMO_RUNS):
        step = progress.part(index / len(DEMO_RUNS), (index + 1) / len(DEMO_RUNS))
        if request.name not in loaded["runs"]:
            train_run(context, request, step.part(0.0, 0.6))
            make_map(context, request.name, _QUICK_MAP, step.part(0.6, 1.0))
    return {"datasets": list(DEMO_DATASETS), "runs": [request.name for request in DEMO_RUNS]}


def _demo_names_in_use(context: Context) -> dict[str, set[str]]:
    in_use = {
        "datasets": {d.name: d.is_demo for d in list_datasets(context) if d.name in DEMO_DATASETS},
        "runs": {
            run.name: run.is_demo
            for run in list_runs(context)
            if any(run.name == request.name for request in DEMO_RUNS)
        },
    }
    for what, names in in_use.items():
        for name, is_demo in names.items():
            if not is_demo:
                raise InputError(
                    f"One of your own {what} is named '{name}', as one of the demo's is.",
                    "Load the demo into another workspace with --workspace.",
                )
    return {what: set(names) for what, names in in_use.items()}


@requires(Role.RESEARCHER)
def queue_demo(context: Context) -> int:
    _demo_names_in_use(context)
    return queue_job(context, DEMO_JOB, "Load the demo", {})


@job_kind(DEMO_JOB)
def demo_job(context: Context, _parameters: dict[str, Any], progress: Progress) -> dict[str, Any]:
    return load_demo(context, progress)


@requires(Role.RESEARCHER)
def demo_is_loaded(context: Context) -> bool:
    with context.workspace.read() as session:
        return any(dataset.is_demo for dataset in datasets.all_datasets(session))


@requires(Role.RESEARCHER)
def workspace_is_unused(context: Context) -> bool:
    """False also after the demo has been removed, so that it does not come back by itself."""
    with context.workspace.read() as session:
        return not health.has_history(session)


@requires(Role.RESEARCHER)
def remove_demo(context: Context) -> None:
    """A run that was also trained on the user's own data stays, even if that is gone."""
    demo = [dataset.name for dataset in list_datasets(context) if dataset.is_demo]
    for run in list_runs(context):
        if run.is_demo and set(run.datasets) <= {*DEMO_DATASETS, *demo}:
            delete_run(context, run.name)
    for name in demo:
        delete_dataset(context, name)
    with context.workspace.write() as session:
        runs.delete_demo_experiments(session)
        delete_simulated_raters(session)
