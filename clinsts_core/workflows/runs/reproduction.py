"""Table 1 of Kades et al. (2021) on a dataset, with that paper's settings and graph rules."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Any

from clinsts_core.errors import InputError
from clinsts_core.estimate import Estimate
from clinsts_core.models.settings import PRESETS
from clinsts_core.progress import SILENT, Progress
from clinsts_core.published import (
    KADES_FOLDS,
    KADES_TABLE,
    KADES_TEST_PAIRS,
    KADES_TRAINING_PAIRS,
    KadesRow,
)
from clinsts_core.store import runs
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import LONGEST_NAME, Context, Role, requires
from clinsts_core.workflows.jobs import job_kind, queue_job
from clinsts_core.workflows.runs.card import OUT_OF_FOLD
from clinsts_core.workflows.runs.catalog import RunSummary
from clinsts_core.workflows.runs.checkpoints import key_of
from clinsts_core.workflows.runs.data import fingerprint_of
from clinsts_core.workflows.runs.estimate import estimate_training
from clinsts_core.workflows.runs.evaluation import disclosures
from clinsts_core.workflows.runs.experiments import ExperimentView, record_experiment, steps_of
from clinsts_core.workflows.runs.plan import Plan, TrainRequest, fetch_encoders, make_plan
from clinsts_core.workflows.runs.training import train_run

KADES = "kades"
# A second stage takes about this share of the time of the encoder under it.
_SECOND_STAGE_COST = 0.02
_ALWAYS_DIFFERENT = (
    "Scalers, the voting stage and the graph's SVR see only out-of-fold values from training "
    "pairs, and folds keep repeated sentences together. The published program does neither, which "
    "raises its training figures.",
    "Sentence vectors are pooled static vectors and a sentence encoder's, not GloVe and InferSent.",
    "Prescriptions are read by ClinSTS's parser, not MedEx; 'every N hours' is 24/N a day.",
    "Each pair is put in a fixed order, so that its score is symmetric.",
)


@dataclass(frozen=True)
class KadesRequest:
    dataset: str
    # Settings that replace the paper's, such as `encoder` and `folds`.
    options: dict[str, Any] = field(default_factory=dict)


@requires(Role.RESEARCHER)
def estimate_kades_seconds(context: Context, request: KadesRequest) -> float:
    encoders = [row for row in KADES_TABLE if _base_of(row) is None]
    return sum(estimate_training(context, _training(request, row)).seconds for row in encoders)


@requires(Role.RESEARCHER)
def queue_kades(context: Context, request: KadesRequest) -> int:
    _plan(context.workspace, request)
    return queue_job(
        context, KADES, f"Reproduce Kades et al. on {request.dataset}", asdict(request)
    )


@job_kind(KADES)
def kades_job(context: Context, parameters: dict[str, Any], progress: Progress) -> dict[str, Any]:
    return {"experiment": reproduce_kades(context, KadesRequest(**parameters), progress).id}


@requires(Role.RESEARCHER)
def reproduce_kades(
    context: Context, request: KadesRequest, progress: Progress = SILENT
) -> ExperimentView:
    """Keeps each row as a run. Three train an encoder, and the other three stand on those.

    Rows that an earlier call finished, with the same settings and labels, are not trained again.
    """
    plan = _plan(context.workspace, request)
    fetch_encoders(plan.settings)
    source = plan.data.sources[0]
    identity = plan.settings.model_dump(), source.dataset.id, fingerprint_of(source.examples)
    costs = [1.0 if _base_of(row) is None else _SECOND_STAGE_COST for row in KADES_TABLE]
    steps = steps_of(progress, [row.approach for row in KADES_TABLE], costs)
    finished: dict[str, RunSummary] = {}
    for row, step in zip(KADES_TABLE, steps, strict=True):
        base = _base_of(row)
        name = _free_name(context.workspace, request.dataset, row)
        training = _training(request, row, name, None if base is None else finished[base].name)
        folder = key_of(KADES, identity, _label(row))
        finished[_label(row)] = train_run(context, training, step, folder)
    corrections = disclosures(context.workspace, source.in_split("test"))
    result = {
        "rows": [_row(row, finished[_label(row)]) for row in KADES_TABLE],
        "deviations": _deviations(plan, list(finished.values())) + corrections,
    }
    return record_experiment(context, KADES, asdict(request), result, plan.data.is_demo)


def _plan(workspace: Workspace, request: KadesRequest) -> Plan:
    # A graph run has the strictest needs: out-of-fold predictions for every pair.
    plan = make_plan(workspace, _training(request, KADES_TABLE[-1]))
    if not plan.data.held_back("test"):
        raise InputError(
            f"'{request.dataset}' has no labelled test pairs.",
            "Import the test file with --split test (and its scores with --gold), or split it.",
        )
    return plan


def _label(row: KadesRow) -> str:
    return f"{row.kind}-graph" if row.graph else row.kind


def _base_of(row: KadesRow) -> str | None:
    if row.graph:
        return row.kind
    return "enhanced" if row.kind == "voting" else None


def _training(
    request: KadesRequest, row: KadesRow, name: str = "", base: str | None = None
) -> TrainRequest:
    given = {setting: value for setting, value in request.options.items() if value is not None}
    # The weights of 150 folds of BERT would fill 65 GB a row.
    options = {"folds": KADES_FOLDS, "keep_fold_weights": False, **given, "graph": row.graph}
    return TrainRequest(name, [request.dataset], row.kind, base, KADES, options)


def _free_name(workspace: Workspace, dataset: str, row: KadesRow) -> str:
    stem = f"{KADES}-{dataset[: LONGEST_NAME // 2]}-{_label(row)}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    with workspace.read() as session:
        return next(name for name in names if runs.find_run(session, name) is None)


def _row(row: KadesRow, run: RunSummary) -> dict[str, Any]:
    figures = run.figures
    return {
        "approach": row.approach,
        "run": run.name,
        "out_of_fold": figures[OUT_OF_FOLD]["pearson"].to_json(),
        "test": figures["test"]["pearson"].to_json(),
        "published": {"out_of_fold": row.out_of_fold, "test": row.test},
    }


def table_of(result: dict[str, Any]) -> list[dict[str, str]]:
    """The rows as people read them."""
    return [
        {
            "Approach": row["approach"],
            "Out-of-fold r": Estimate(**row["out_of_fold"]).describe(),
            "Published (training)": f"{row['published']['out_of_fold']:.3f}",
            "Test r": Estimate(**row["test"]).describe(),
            "Published (test)": f"{row['published']['test']:.3f}",
        }
        for row in result["rows"]
    ]


def _deviations(plan: Plan, finished: list[RunSummary]) -> list[str]:
    papers = {**PRESETS[KADES].settings, "folds": KADES_FOLDS, "max_tokens": 128, "heads": 4}
    used = plan.settings.model_dump()
    deviations = [
        f"The setting {name} is {used[name]}; the paper's is {value}."
        for name, value in papers.items()
        if name not in ("kind", "sentence_encoder") and used[name] != value
    ]
    source = plan.data.sources[0]
    sizes = len(source.in_split("train")), len(source.in_split("test"))
    if sizes != (KADES_TRAINING_PAIRS, KADES_TEST_PAIRS):
        deviations.append(
            f"The dataset has {sizes[0]:,} training and {sizes[1]:,} test pairs. The published "
            f"figures are for the {KADES_TRAINING_PAIRS:,} and {KADES_TEST_PAIRS} of n2c2 2019."
        )
    notes = dict.fromkeys(note for run in finished for note in run.card.notes)
    return [*deviations, *notes, *_ALWAYS_DIFFERENT]
