"""New pairs that resemble some examples, both in what they say and in how much they overlap."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from clinsts_core.datasets.mining.ledger import Ledger
from clinsts_core.datasets.mining.ngrams import Indices, NgramIndex, Similarities
from clinsts_core.datasets.mining.sampling import Drawn
from clinsts_core.progress import SILENT, Progress

MOST_EXAMPLES = 200
# Below this, two sentences share little more than the language's common endings.
LEAST_LIKENESS = 0.2
_NEIGHBOURS = 15
_EXAMPLES_AT_ONCE = 20
_MOST_USES = 2


def pairs_resembling(
    forms: Sequence[str],
    examples: Sequence[tuple[int, int]],
    count: int,
    ledger: Ledger,
    progress: Progress = SILENT,
) -> list[Drawn]:
    """Examples and results are places in `forms`. The examples take turns."""
    index = NgramIndex(forms)
    barred = np.array([not ledger.is_free(form) for form in forms], dtype=bool)
    chosen = np.array(examples[:: -(-len(examples) // MOST_EXAMPLES)])
    ranked: list[list[Drawn]] = []
    for start in range(0, len(chosen), _EXAMPLES_AT_ONCE):
        progress.report(start / len(chosen), "Looking for similar pairs")
        block = chosen[start : start + _EXAMPLES_AT_ONCE]
        sentences = block.ravel()
        likeness = (index.rows @ index.rows[sentences].T).toarray().T / np.sqrt(
            np.outer(index.sizes[sentences], index.sizes)
        )
        overlaps = likeness[0::2][np.arange(len(block)), block[:, 1]]
        likeness[:, barred] = 0
        for first, second, overlap in zip(likeness[0::2], likeness[1::2], overlaps, strict=True):
            ranked.append(_ranked(index, first, second, overlap))
    taken: list[Drawn] = []
    for most_uses in range(1, _MOST_USES + 1):
        queues: list[Iterator[Drawn]] = [iter(pairs) for pairs in ranked]
        while queues and len(taken) < count:
            queue = queues.pop(0)
            allowed = (p for p in queue if ledger.take(forms[p.first], forms[p.second], most_uses))
            if pair := next(allowed, None):
                taken.append(pair)
                queues.append(queue)
    return taken


def _ranked(
    index: NgramIndex, like_first: Similarities, like_second: Similarities, overlap: float
) -> list[Drawn]:
    rows, columns = _nearest(like_first), _nearest(like_second)
    if not len(rows) or not len(columns):
        return []
    similarities = index.of_block(rows, columns)
    merit = (like_first[rows, None] + like_second[columns]) / 2 - np.abs(similarities - overlap)
    order = np.unravel_index(np.argsort(-merit, axis=None, kind="stable"), merit.shape)
    return [
        Drawn(int(rows[row]), int(columns[column]), float(similarities[row, column]))
        for row, column in zip(*order, strict=True)
    ]


def _nearest(likeness: Similarities) -> Indices:
    near = np.flatnonzero(likeness >= LEAST_LIKENESS)
    return near[np.argsort(-likeness[near], kind="stable")[:_NEIGHBOURS]]
