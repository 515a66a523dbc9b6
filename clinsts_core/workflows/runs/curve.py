"""A learning curve: the same model on ever more of the labels. Would more ratings help?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from clinsts_core.errors import InputError
from clinsts_core.estimate import Estimate
from clinsts_core.models.settings import Settings
from clinsts_core.pairs import group_pairs
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store.workspace import Workspace
from clinsts_core.text.language import detect_language
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.jobs import job_kind, queue_job
from clinsts_core.workflows.runs.checkpoints import checkpoint_folder, key_of
from clinsts_core.workflows.runs.data import (
    Example,
    TrainingData,
    origins_of,
    read_sources,
    texts_of,
)
from clinsts_core.workflows.runs.evaluation import disclosures
from clinsts_core.workflows.runs.experiments import (
    ExperimentView,
    record_experiment,
)
from clinsts_core.workflows.runs.plan import settings_for, settled_for
from clinsts_core.workflows.runs.trials import Trial, run_trials

if TYPE_CHECKING:
    from clinsts_core.metrics import Figures

CURVE = "curve"
# Each point has twice the pairs of the one before it.
MOST_POINTS = 5
FEWEST_TEST_PAIRS = 20
# Without a test split, one of this many folds stands in for it.
STAND_IN_FOLDS = 5


@dataclass(frozen=True)
class CurveRequest:
    datasets: list[str]
    kind: str | None = None
    preset: str | None = None
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class CurvePoint:
    pairs: int
    figures: Figures


@dataclass(frozen=True)
class _Plan:
    settings: Settings
    # Shuffled, so that each size is a random sample that holds the smaller ones.
    training: list[Example]
    sizes: list[int]
    targets: list[Example]
    on_test_split: bool
    is_demo: bool


@requires(Role.RESEARCHER)
def queue_curve(context: Context, request: CurveRequest) -> int:
    plan = _plan(context.workspace, request)
    title = f"Learning curve of {plan.settings.kind} on {' + '.join(request.datasets)}"
    return queue_job(context, CURVE, title, asdict(request))


@job_kind(CURVE)
def curve_job(context: Context, parameters: dict[str, Any], progress: Progress) -> dict[str, Any]:
    return {"experiment": run_curve(context, CurveRequest(**parameters), progress).id}


@requires(Role.RESEARCHER)
def run_curve(
    context: Context, request: CurveRequest, progress: Progress = SILENT
) -> ExperimentView:
    """Every point is measured on the same pairs, so the last doubling has a paired interval."""
    from clinsts_core.metrics import Bootstrap

    plan = _plan(context.workspace, request)
    grouping = group_pairs(origins_of(example.pair for example in plan.targets))
    bootstrap = Bootstrap(grouping.groups)
    trials = [
        Trial(f"{size:,} pairs", plan.settings, plan.training[:size], plan.targets)
        for size in plan.sizes
    ]
    points, correlations = [], []
    with checkpoint_folder(context.workspace, key_of(CURVE, asdict(request))) as scratch:
        results = run_trials(context.workspace, trials, scratch, progress)
        for size, scored in zip(plan.sizes, results, strict=True):
            draws = bootstrap.resample(scored)
            figures = bootstrap.figures(scored, draws, grouping.note)
            points.append({"pairs": size, **figures.to_json()})
            correlations.append((scored.values()["pearson"], draws["pearson"]))
        (before, draws_before), (after, draws_after) = correlations[-2:]
        gain = bootstrap.estimate(after - before, draws_after - draws_before)
        warnings = disclosures(context.workspace, plan.targets)
        if not plan.on_test_split:
            warnings.append("Test pairs are too few, so a fifth of the training pairs stood in.")
        result = {
            "model": plan.settings.kind,
            "points": points,
            "gain": gain.to_json(),
            "verdict": _verdict(gain, plan.sizes),
            "warnings": warnings,
        }
        return record_experiment(context, CURVE, asdict(request), result, plan.is_demo)


def curve_points(result: dict[str, Any]) -> list[CurvePoint]:
    from clinsts_core.metrics import Figures

    return [CurvePoint(point["pairs"], Figures.from_json(point)) for point in result["points"]]


def _plan(workspace: Workspace, request: CurveRequest) -> _Plan:
    import numpy as np

    from clinsts_core.models.base import FEWEST_PAIRS
    from clinsts_core.models.folds import assign_folds

    kind = request.kind or request.options.get("kind")
    settings = settings_for(kind, request.options, request.preset)
    with workspace.read() as session:
        data = TrainingData.gather(read_sources(session, request.datasets))
    training, targets = data.training, data.held_back("test")
    on_test_split = len(targets) >= FEWEST_TEST_PAIRS
    if not on_test_split and len(training) >= 2 * FEWEST_PAIRS:
        origins = origins_of(example.pair for example in training)
        folds = assign_folds(origins, STAND_IN_FOLDS, settings.seed)
        targets = [example for example, fold in zip(training, folds, strict=True) if fold == 0]
        training = [example for example, fold in zip(training, folds, strict=True) if fold != 0]
    halvings = (len(training) >> times for times in reversed(range(MOST_POINTS)))
    sizes = [size for size in halvings if size >= FEWEST_PAIRS]
    if len(sizes) < 2:
        raise InputError(
            f"A learning curve needs {2 * FEWEST_PAIRS} labelled training pairs beside those it is "
            f"measured on, and there are {len(training)}.",
            "Rate or import more pairs: with so few, they are sure to help.",
        )
    # A small sample of mixed text must not get another default encoder than the whole.
    language = detect_language(text for pair in texts_of(training) for text in pair)
    settings = settled_for(settings, language)
    order = np.random.default_rng(settings.seed).permutation(len(training))
    shuffled = [training[index] for index in order]
    return _Plan(settings, shuffled, sizes, targets, on_test_split, data.is_demo)


def _verdict(gain: Estimate, sizes: Sequence[int]) -> str:
    change = f"Going from {sizes[-2]:,} to {sizes[-1]:,} pairs changed r by {gain.describe('+.3f')}"
    if gain.low is not None and gain.low > 0:
        return f"{change}. More ratings are likely to help; the next doubling usually gains less."
    return f"{change}. That is no clear gain, so there is no sign that more ratings would help."
