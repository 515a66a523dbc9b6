"""Adds unrated pairs that resemble a selection, such as a cluster where a model fails."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.datasets.mining.ledger import Ledger
from clinsts_core.errors import InputError
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store.datasets import get_dataset, name_of
from clinsts_core.store.pairs import StoredPair, pairs_of_dataset
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.mining.drawing import withheld_forms

MOST_PAIRS = 1_000


@dataclass(frozen=True)
class MinedMore:
    added: int


@requires(Role.RESEARCHER)
def mine_more_like(
    context: Context,
    dataset: str,
    pair_ids: Sequence[int],
    count: int = 30,
    progress: Progress = SILENT,
) -> MinedMore:
    """Makes up to `count` new training pairs from the sentences of the dataset's training pairs."""
    from clinsts_core.datasets.mining.ngrams import comparable
    from clinsts_core.datasets.mining.resembling import pairs_resembling

    if not 1 <= count <= MOST_PAIRS:
        raise InputError(f"{count:,} pairs cannot be mined.", f"Ask for 1 to {MOST_PAIRS:,}.")
    with context.workspace.read() as session:
        found = get_dataset(session, dataset)
        if (source := name_of(session, found.source_id)) is not None:
            raise InputError(
                f"'{dataset}' is a translation, and has only the pairs of '{source}'.",
                f"Mine more pairs in '{source}'.",
            )
        pairs = pairs_of_dataset(session, found.id)
    selected = set(pair_ids)
    ledger = Ledger(withheld_forms(pairs))
    places: dict[str, int] = {}
    origins: list[tuple[StoredPair, int]] = []
    examples = []
    for pair in pairs:
        first, second = map(comparable, pair.texts)
        ledger.forbid(first, second)
        for side, form in enumerate((first, second), start=1):
            if places.setdefault(form, len(places)) == len(origins):
                origins.append((pair, side))
        if pair.id in selected:
            examples.append((places[first], places[second]))
    if not examples:
        raise InputError(f"No pair of '{dataset}' is selected.", "Select some of its pairs first.")
    drawn = pairs_resembling(list(places), examples, count, ledger, progress)
    if not drawn:
        raise InputError(
            f"The training sentences of '{dataset}' give no new pair like these.",
            "Select more pairs, or mine more notes on the Datasets page.",
        )
    new = [_new_pair(origins[one.first], origins[one.second], one.similarity) for one in drawn]
    return MinedMore(add_pairs(context, dataset, new, origin="mined like a selection").added)


def _new_pair(
    first: tuple[StoredPair, int], second: tuple[StoredPair, int], similarity: float
) -> NewPair:
    details: dict[str, Any] = {"mined_by": "selection", "ngram_cosine": f"{similarity:.4f}"}
    for new_side, (pair, side) in enumerate((first, second), start=1):
        for key in ("document", "position", "patient", "identifiers"):
            if value := pair.details.get(f"{key}{side}", pair.details.get(key)):
                details[f"{key}{new_side}"] = value
    texts = [pair.texts[side - 1] for pair, side in (first, second)]
    return NewPair(texts[0], texts[1], split=first[0].split, details=details)
