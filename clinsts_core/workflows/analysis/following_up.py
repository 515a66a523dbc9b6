"""From a selection of pairs to the next ones worth rating."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from clinsts_core.errors import InputError
from clinsts_core.store.datasets import datasets_by_id
from clinsts_core.workflows.analysis.exploring import read_pairs
from clinsts_core.workflows.context import Context, Role, requires
from clinsts_core.workflows.rating.rounds import HELD_OUT


@requires(Role.RESEARCHER)
def training_pairs_among(context: Context, pair_ids: Sequence[int]) -> list[int]:
    return [pair.id for pair in read_pairs(context, pair_ids) if pair.split not in HELD_OUT]


@requires(Role.RESEARCHER)
def mine_like_selection(context: Context, pair_ids: Sequence[int]) -> int:
    """Adds unrated pairs to the dataset that holds most of the selection, and counts them."""
    from clinsts_core.workflows.mining.more_like import mine_more_like

    by_dataset: defaultdict[int, list[int]] = defaultdict(list)
    for pair in read_pairs(context, pair_ids):
        by_dataset[pair.dataset_id].append(pair.id)
    if not by_dataset:
        raise InputError("No pairs are selected.", "Select some on the map first.")
    dataset_id = max(by_dataset, key=lambda key: len(by_dataset[key]))
    with context.workspace.read() as session:
        (dataset,) = datasets_by_id(session, [dataset_id])
    return mine_more_like(context, dataset.name, by_dataset[dataset_id]).added
