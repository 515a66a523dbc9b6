"""The tables of Mutinda et al. (2021): encoders by training combinations by test sets."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from itertools import combinations
from typing import TYPE_CHECKING, Any

from clinsts_core.errors import InputError
from clinsts_core.models.settings import Settings
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store.datasets import all_datasets
from clinsts_core.store.workspace import Workspace
from clinsts_core.text.language import detect_language
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.jobs import job_kind, queue_job
from clinsts_core.workflows.runs.checkpoints import checkpoint_folder, key_of
from clinsts_core.workflows.runs.data import (
    Example,
    Source,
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
from clinsts_core.workflows.runs.plan import (
    check_trainable,
    fetch_encoders,
    settings_for,
    settled_for,
)
from clinsts_core.workflows.runs.trials import Trial, run_trials

if TYPE_CHECKING:
    from clinsts_core.metrics import Figures, Scored

MATRIX = "matrix"
MUTINDAS_KIND = "classifier"


@dataclass(frozen=True)
class MatrixRequest:
    # Each inner list is trained on together.
    train: list[list[str]]
    test: list[str]
    kind: str | None = None
    # With none, the preset's or the default encoder.
    encoders: list[str] = field(default_factory=list)
    preset: str | None = None
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class MatrixRow:
    # None for the lexical model.
    encoder: str | None
    train: list[str]
    test: str
    figures: Figures
    left_out: int


@dataclass(frozen=True)
class _Cell:
    settings: Settings
    names: list[str]
    data: TrainingData


def all_combinations(names: Sequence[str]) -> list[list[str]]:
    """Each dataset alone, then every two, and so on."""
    return [list(some) for size in range(len(names)) for some in combinations(names, size + 1)]


@requires(Role.RESEARCHER)
def parse_combination(context: Context, text: str) -> list[str]:
    """Reads `a+b`. A plus sign inside a dataset's name belongs to that name."""
    with context.workspace.read() as session:
        known = {dataset.name for dataset in all_datasets(session)}
    pieces, names = text.split("+"), []
    while pieces:
        size = next((n for n in range(len(pieces), 0, -1) if "+".join(pieces[:n]) in known), 1)
        names.append("+".join(pieces[:size]).strip())
        del pieces[:size]
    return names


@requires(Role.RESEARCHER)
def queue_matrix(context: Context, request: MatrixRequest) -> int:
    cells, _ = _plan(context.workspace, request)
    title = f"Training matrix of {len(cells)} {cells[0].settings.kind} models"
    return queue_job(context, MATRIX, title, asdict(request))


@job_kind(MATRIX)
def matrix_job(context: Context, parameters: dict[str, Any], progress: Progress) -> dict[str, Any]:
    return {"experiment": run_matrix(context, MatrixRequest(**parameters), progress).id}


@requires(Role.RESEARCHER)
def run_matrix(
    context: Context, request: MatrixRequest, progress: Progress = SILENT
) -> ExperimentView:
    """Trains one model for each encoder and combination, and keeps their figures only."""
    cells, tests = _plan(context.workspace, request)
    for cell in cells:
        fetch_encoders(cell.settings)
    unseen = [
        {test.dataset.name: cell.data.unseen(_test_pairs(test)) for test in tests} for cell in cells
    ]
    trials = [
        Trial(
            f"Model {number + 1} of {len(cells)}",
            cell.settings,
            cell.data.training,
            [example for examples in unseen[number].values() for example in examples],
        )
        for number, cell in enumerate(cells)
    ]
    rows = []
    with checkpoint_folder(context.workspace, key_of(MATRIX, asdict(request))) as scratch:
        for number, scored in enumerate(run_trials(context.workspace, trials, scratch, progress)):
            rows += _rows(cells[number], tests, unseen[number], scored)
        result = {
            "model": cells[0].settings.kind,
            "rows": rows,
            "warnings": _warnings(context.workspace, tests, rows),
        }
        is_demo = any(c.data.is_demo for c in cells) or any(t.dataset.is_demo for t in tests)
        return record_experiment(context, MATRIX, asdict(request), result, is_demo)


def matrix_rows(result: dict[str, Any]) -> list[MatrixRow]:
    from clinsts_core.metrics import Figures

    return [
        MatrixRow(r["encoder"], r["train"], r["test"], Figures.from_json(r), r["left_out"])
        for r in result["rows"]
    ]


def _plan(workspace: Workspace, request: MatrixRequest) -> tuple[list[_Cell], list[Source]]:
    if not request.train or not all(request.train) or not request.test:
        raise InputError(
            "The matrix has no training set or no test set.", "Choose at least one of each."
        )
    with workspace.read() as session:
        wanted = [name for names in (*request.train, request.test) for name in names]
        sources = {source.dataset.name: source for source in read_sources(session, wanted)}
    tests = [sources[name] for name in dict.fromkeys(request.test)]
    for test in tests:
        if not test.examples:
            raise InputError(
                f"'{test.dataset.name}' has no labelled pairs to test on.", "Rate or import some."
            )
    trainings = {tuple(sorted(set(names))): list(dict.fromkeys(names)) for names in request.train}
    gathered = [
        (names, TrainingData.gather([sources[name] for name in key]))
        for key, names in trainings.items()
    ]
    cells = [
        _Cell(settings, names, data)
        for settings in _settings(request, sources.values())
        for names, data in gathered
    ]
    for cell in cells:
        check_trainable(cell.settings, cell.data)
    return cells, tests


def _settings(request: MatrixRequest, sources: Collection[Source]) -> list[Settings]:
    """One for each encoder. A default encoder suits all the datasets, so that rows compare."""
    kind = (
        request.kind or request.options.get("kind") or (None if request.preset else MUTINDAS_KIND)
    )
    if kind == "lexical":
        return [settings_for(kind, request.options, request.preset)]
    if request.encoders:
        return [
            settings_for(kind, {**request.options, "encoder": encoder}, request.preset)
            for encoder in dict.fromkeys(request.encoders)
        ]
    languages = {
        detect_language(text for pair in texts_of(source.examples) for text in pair)
        for source in sources
    }
    settings = settings_for(kind, request.options, request.preset)
    language = languages.pop() if len(languages) == 1 else "mixed"
    return [settled_for(settings, language)]


def _test_pairs(test: Source) -> list[Example]:
    return test.in_split("test") or test.examples


def _rows(
    cell: _Cell, tests: Sequence[Source], unseen: dict[str, list[Example]], scored: Scored
) -> list[dict[str, Any]]:
    from clinsts_core.metrics import Scored, measure

    rows, start = [], 0
    for test in tests:
        examples = unseen[test.dataset.name]
        part = slice(start, start := start + len(examples))
        own = Scored(scored.truth[part], scored.scores[part], scored.classes[part])
        rows.append(
            {
                "encoder": None if cell.settings.kind == "lexical" else cell.settings.encoder,
                "train": cell.names,
                "test": test.dataset.name,
                "trained": len(cell.data.training),
                "dropped": cell.data.dropped_as_test,
                "left_out": len(_test_pairs(test)) - len(examples),
                **measure(origins_of(example.pair for example in examples), own).to_json(),
            }
        )
    return rows


def _warnings(
    workspace: Workspace, tests: Sequence[Source], rows: Sequence[dict[str, Any]]
) -> list[str]:
    warnings = [
        f"'{test.dataset.name}' has no labelled test pairs, so every labelled pair was used."
        for test in tests
        if not test.in_split("test")
    ]
    if any(row["left_out"] for row in rows):
        warnings.append(
            "Test pairs that a row was trained on are left out of it, so compare the rows' n."
        )
    return warnings + disclosures(workspace, (e for test in tests for e in _test_pairs(test)))
