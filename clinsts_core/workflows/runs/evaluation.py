"""A run's figures on pairs that it did not learn from, against the labels as they are now."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from clinsts_core.errors import InputError
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store import runs
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import datasets_by_id, get_dataset
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.rating.rounds import disclosure
from clinsts_core.workflows.runs.card import HELD_OUT_SPLITS, OUT_OF_FOLD
from clinsts_core.workflows.runs.catalog import RunSummary, summarise
from clinsts_core.workflows.runs.data import Example, Source, origins_of, stands_in, texts_of
from clinsts_core.workflows.runs.predictions import (
    PredictedPair,
    as_scored,
    fields_of,
    stored_predictions,
)
from clinsts_core.workflows.runs.weights import model_of

if TYPE_CHECKING:
    from clinsts_core.metrics import Figures

# A dataset with no test split is evaluated whole by a run that was trained elsewhere.
WHOLE_DATASET = "all"


@dataclass(frozen=True)
class Evaluation:
    run: RunSummary
    datasets: list[str]
    split: str
    # Each has a label.
    rows: list[PredictedPair]
    # Pairs that the run was trained on.
    left_out: int
    warnings: list[str]

    @cached_property
    def figures(self) -> Figures:
        from clinsts_core.metrics import measure

        return measure(origins_of(row.pair for row in self.rows), as_scored(self.rows))

    def to_json(self) -> dict[str, Any]:
        return {
            "run": self.run.name,
            "datasets": self.datasets,
            "split": self.split,
            **self.figures.to_json(),
            "left_out": self.left_out,
            "out_of_date": self.run.out_of_date is not None,
            "warnings": self.warnings,
        }


@requires(Role.RESEARCHER)
def evaluate_run(
    context: Context,
    name: str,
    dataset: str | None = None,
    split: str | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Reads the stored predictions, and scores in 32 bits only the pairs that have none.

    The figures and their intervals are worked out when they are first read.
    """
    if split not in (None, *HELD_OUT_SPLITS):
        raise InputError(
            f"There is no split '{split}' to evaluate.",
            f"Choose from {', '.join(HELD_OUT_SPLITS)}.",
        )
    with context.workspace.read() as session:
        run = summarise(session, runs.get_run(session, name))
        sources = _sources(session, run, dataset)
        split, warnings = (split, []) if split else _default_split(run, sources)
        wanted = _examples(run, sources, split)
        stored = {row.pair.id: row for row in stored_predictions(session, run.id)}
        trained = runs.trained_hashes(session, run.id)

    if split == OUT_OF_FOLD:
        kept = [e for e in wanted if e.pair.id in stored and stored[e.pair.id].split == split]
        left_out = 0
        warnings += _out_of_fold_warnings(run, len(kept))
    else:
        kept = [example for example in wanted if not stands_in(example.pair, trained)]
        left_out = len(wanted) - len(kept)
    names = {source.dataset.id: source.dataset.name for source in sources}
    if missing := [example for example in kept if example.pair.id not in stored]:
        predictions = model_of(context.workspace, name).predict(texts_of(missing), progress)
        for (pair, label), fields in zip(missing, fields_of(predictions), strict=True):
            stored[pair.id] = PredictedPair(
                pair, names[pair.dataset_id], split, label, None, **fields
            )
    if left_out:
        warnings.append(
            f"Pairs left out because the run was trained on them or a translation: {left_out:,}."
        )
    warnings += disclosures(context.workspace, kept)
    if run.out_of_date:
        warnings.append(f"This run is out of date. {run.out_of_date}")
    if any(source.dataset.is_demo for source in sources):
        warnings.append("The demo is synthetic and model-labelled: these figures are no accuracy.")
    rows = [stored[example.pair.id] for example in kept]
    return Evaluation(run, list(names.values()), split, rows, left_out, warnings)


def disclosures(workspace: Workspace, examples: Iterable[Example]) -> list[str]:
    """Says so if any of these labels were changed after a model's errors picked them out."""
    with workspace.read() as session:
        found = disclosure(session, (example.pair.id for example in examples))
    return [] if found is None else [found]


def _sources(session: Session, run: RunSummary, dataset: str | None) -> list[Source]:
    if dataset is not None:
        return [Source.read(session, get_dataset(session, dataset))]
    if not run.dataset_ids:
        raise InputError(
            f"The datasets that '{run.name}' was trained on are not in this workspace.",
            "Name one to evaluate it on, with --dataset.",
        )
    return [Source.read(session, own) for own in datasets_by_id(session, run.dataset_ids)]


def _default_split(run: RunSummary, sources: Sequence[Source]) -> tuple[str, list[str]]:
    if any(source.in_split("test") for source in sources):
        return "test", []
    if OUT_OF_FOLD in run.card.figures and sources[0].dataset.id in run.dataset_ids:
        return OUT_OF_FOLD, ["There are no labelled test pairs, so these figures are out-of-fold."]
    return WHOLE_DATASET, ["There are no labelled test pairs, so every labelled pair was used."]


def _examples(run: RunSummary, sources: Sequence[Source], split: str) -> list[Example]:
    names = ", ".join(f"'{source.dataset.name}'" for source in sources)
    if split == OUT_OF_FOLD and sources[0].dataset.id not in run.dataset_ids:
        raise InputError(
            f"'{run.name}' was not trained on {names}, so it has no out-of-fold predictions there.",
            "Evaluate the test split instead.",
        )
    whole = split in (OUT_OF_FOLD, WHOLE_DATASET)
    examples = [e for s in sources for e in (s.examples if whole else s.in_split(split))]
    if not examples:
        raise InputError(
            f"There are no labelled {'' if whole else f'{split} '}pairs in {names}.",
            "Rate or import some, split the dataset, or choose another split.",
        )
    return examples


def _out_of_fold_warnings(run: RunSummary, count: int) -> list[str]:
    if run.card.settings.get("folds") != 1:
        return []
    return [
        f"This run was trained once, so only its {count:,} validation pairs are held out. "
        "Train with --folds to cover every pair."
    ]
