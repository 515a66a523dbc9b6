"""Puts both sentences of a pair into one input for an encoder."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch

from clinsts_core.models.base import Floats
from clinsts_core.models.encoder import Encoder, best_device, padded
from clinsts_core.pairs import TextPair

Batch = dict[str, torch.Tensor]

# 0 for a special token. Then, for each sentence: not in the other, in it, in it with a neighbour.
MARKS = 7
# Each new tensor shape costs oneDNN a new kernel.
_LENGTH_STEP = 4


class PairInputs:
    """Tokenised pairs, cut to the token limit, with a row of extra features for each."""

    def __init__(
        self,
        encoder: Encoder,
        pairs: Sequence[TextPair],
        max_tokens: int,
        features: Floats | None = None,
    ) -> None:
        self._frame, self._padding_id = encoder.frame(2), encoder.padding_id
        self._padded_limit = encoder.padded_limit
        self.features = np.empty((len(pairs), 0), np.float32) if features is None else features
        room = encoder.token_limit(max_tokens) - self._frame.size
        ids = encoder.token_ids([text for pair in pairs for text in pair])
        sides = list(zip(ids[::2], ids[1::2], strict=True))
        self.cut = np.array([len(one) + len(other) > room for one, other in sides], dtype=np.bool_)
        self._sides = [
            (one[: max(room // 2, room - len(other))], other[: max(room // 2, room - len(one))])
            for one, other in sides
        ]
        self.lengths = [len(one) + len(other) + self._frame.size for one, other in self._sides]

    def batch(self, rows: Sequence[int], swapped: Sequence[bool] | None = None) -> Batch:
        swaps = [False] * len(rows) if swapped is None else swapped
        ids, types, marks = zip(
            *(self._join(row, swap) for row, swap in zip(rows, swaps, strict=True)), strict=True
        )
        width = min(-(-max(map(len, ids)) // _LENGTH_STEP) * _LENGTH_STEP, self._padded_limit)
        return {
            "input_ids": padded(ids, self._padding_id, width),
            "attention_mask": padded([[1] * len(row) for row in ids], 0, width),
            "token_type_ids": padded(types, 0, width),
            "marks": padded(marks, 0, width),
            "features": torch.from_numpy(self.features[list(rows)]).to(best_device()),
        }

    def _join(self, row: int, swapped: bool) -> tuple[list[int], list[int], list[int]]:
        sides = self._sides[row][:: -1 if swapped else 1]
        ids, types = map(list, self._frame.gaps[0])
        marks = [0] * len(ids)
        for side, (gap_ids, gap_types) in enumerate(self._frame.gaps[1:]):
            own, other = sides[side], sides[1 - side]
            ids += own + gap_ids
            types += [self._frame.sentence_types[side]] * len(own) + gap_types
            marks += [1 + 3 * side + match for match in _matches(own, other)] + [0] * len(gap_ids)
        return ids, types, marks


def _matches(own: list[int], other: list[int]) -> list[int]:
    tokens, neighbours = set(other), set(pairwise(other))
    joined = [False, *(pair in neighbours for pair in pairwise(own)), False]
    return [(token in tokens) + (joined[at] or joined[at + 1]) for at, token in enumerate(own)]
