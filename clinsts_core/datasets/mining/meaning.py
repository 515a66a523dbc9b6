"""Pairs that are close in meaning and far in wording. String similarity never finds these."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from clinsts_core.datasets.mining.neighbours import Candidates
from clinsts_core.datasets.mining.ngrams import Indices, NgramIndex
from clinsts_core.progress import Progress

# Gives a unit vector for each text.
Embed = Callable[[Sequence[str], Progress], NDArray[np.float32]]
# Any of the first sentences may be paired with any of the second.
Group = tuple[Indices, Indices]

LEAST_MEANING = 0.6
MOST_WORDING = 0.4
# An encoder is slow, so it sees a sample that grows with the number of pairs wanted.
_FEWEST_SENTENCES = 5_000
_SENTENCES_FOR_A_PAIR = 20
_NEIGHBOURS = 10
_ROWS_IN_A_BLOCK = 500


def close_in_meaning(
    texts: Sequence[str],
    index: NgramIndex,
    groups: Sequence[Group],
    count: int,
    embed: Embed,
    progress: Progress,
) -> Candidates:
    """The closest in meaning first."""
    sample: set[int] = set()
    sampled_groups = []
    for rows, columns in groups:
        if len(sample) < max(_FEWEST_SENTENCES, _SENTENCES_FOR_A_PAIR * count):
            sample.update(rows.tolist(), columns.tolist())
            sampled_groups.append((rows, columns))
    if not sample:
        return Candidates.joined([])
    places = np.array(sorted(sample))
    vectors = embed([texts[place] for place in places], progress)
    parts, closeness = [], []
    for rows, columns in sampled_groups:
        others = vectors[np.searchsorted(places, columns)]
        for start in range(0, len(rows), _ROWS_IN_A_BLOCK):
            block = rows[start : start + _ROWS_IN_A_BLOCK]
            wording = index.of_block(block, columns)
            meaning = vectors[np.searchsorted(places, block)] @ others.T
            meaning[wording >= MOST_WORDING] = 0
            meaning[index.japanese[block, None] != index.japanese[columns]] = 0
            bar = np.sort(meaning, axis=1)[:, -min(_NEIGHBOURS, len(columns)), None]
            row, column = np.nonzero(meaning >= np.maximum(bar, LEAST_MEANING))
            parts.append(Candidates(block[row], columns[column], wording[row, column]))
            closeness.append(meaning[row, column])
    return Candidates.joined(parts).where(np.argsort(-np.concatenate(closeness), kind="stable"))
