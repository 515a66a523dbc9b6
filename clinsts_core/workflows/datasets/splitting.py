"""Gives a dataset a new division into training and test pairs."""

from __future__ import annotations

from dataclasses import dataclass

from clinsts_core.datasets.splitting import DEFAULT_TEST_SHARE, divide
from clinsts_core.errors import InputError
from clinsts_core.store import datasets as store
from clinsts_core.store.database import Session
from clinsts_core.store.importing import pair_states, update_pairs
from clinsts_core.store.pairs import pairs_of_dataset
from clinsts_core.store.scores import mark_changed
from clinsts_core.workflows.context import Context, Role, requires


@dataclass(frozen=True)
class SplitReport:
    train: int
    test: int
    warnings: list[str]

    def describe(self) -> str:
        return f"{self.train:,} training pairs and {self.test:,} test pairs."


@requires(Role.RESEARCHER)
def split_dataset(
    context: Context,
    name: str,
    test_share: float = DEFAULT_TEST_SHARE,
    seed: int = 0,
    by: str = "pair",
) -> SplitReport:
    """Excluded pairs are left as they are. Translations follow their source."""
    with context.workspace.read() as session:
        dataset = store.get_dataset(session, name)
        if (source := store.name_of(session, dataset.source_id)) is not None:
            raise InputError(
                f"'{name}' is a translation, and has the split of '{source}'.",
                f"Split '{source}': its translations follow.",
            )
        pairs = [p for p in pairs_of_dataset(session, dataset.id) if p.excluded_reason is None]
        runs = store.runs_trained_on(session, dataset.id)
    division = divide(
        [pair.texts for pair in pairs],
        [pair.score for pair in pairs],
        [pair.details for pair in pairs],
        dataset.scale,
        test_share,
        seed,
        by,
    )
    splits = {
        pair.key: "test" if is_test else "train"
        for pair, is_test in zip(pairs, division.is_test, strict=True)
    }
    warnings = list(division.warnings)
    if replaced := sum(pair.split not in (None, splits[pair.key]) for pair in pairs):
        warnings.append(f"This replaced an earlier split: {replaced:,} pairs changed sides.")
    if runs and any((pair.split or "train") != splits[pair.key] for pair in pairs):
        warnings.append(f"These runs used the earlier split; train them again: {', '.join(runs)}.")
    with context.workspace.write() as session:
        _apply(session, dataset.id, splits)
        context.audit(session, "split", name, test_share=test_share, seed=seed, by=by)
    test = sum(division.is_test)
    return SplitReport(len(pairs) - test, test, warnings)


def _apply(session: Session, dataset_id: int, splits: dict[str, str]) -> None:
    changes = [
        (pair.id, {"split": splits[pair.key]})
        for pair in pair_states(session, dataset_id)
        if splits.get(pair.key, pair.split) != pair.split
    ]
    if changes:
        update_pairs(session, changes)
        mark_changed(session, dataset_id)
    for translation in store.translations_of(session, dataset_id):
        _apply(session, translation.id, splits)
