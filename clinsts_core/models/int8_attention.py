"""Self-attention between the 8-bit products of an encoder layer, in 16-bit integers."""

from __future__ import annotations

import math

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from clinsts_core.models.compiling import compiled, greater, use_widest_vectors
from clinsts_core.models.int8_steps import Floats, Product, Quantised, blank, exp, restored, store
from clinsts_core.models.int8_tiles import TILE_COLUMNS, TILE_ROWS, Twins, multiply


@compiled
def attend(product: Product, lengths: NDArray[np.int64], heads: int, nearness: Floats) -> Quantised:
    """Within each input, from a product of queries, keys and values side by side.

    A head's size must be a multiple of `TILE_COLUMNS`. `nearness` is empty, or is added to the
    scores by head, key and query.
    """
    use_widest_vectors()
    width = product.sums.shape[1] // 3
    size = width // heads
    result, start = blank(len(product.sums), width), 0
    for length in lengths[lengths > 0]:
        # As many levels as the longest sum of products leaves room for in 32 bits.
        levels = float32(int(math.sqrt(2**31 / max(size, length))) - 1)
        queries, keys, values, steps = _in_16_bits(product, start, length, levels)
        scores = np.empty((len(keys), queries.shape[1]), float32)
        weights = np.empty((len(values), queries.shape[1]), int32)
        totals = np.zeros((heads, queries.shape[1]), int32)
        mixed = np.empty((len(keys), heads, size), float32)
        by_token = mixed.reshape(len(keys), width)
        for head in range(heads):
            own = slice(head * size // 2, (head + 1) * size // 2)
            multiply(keys[:, own], queries[own], scores)
            step = steps[0] * steps[1]
            if len(nearness):
                for key in range(length):
                    for query in range(length):
                        scores[key, query] += nearness[head, key, query] / step
            _exponentiate(scores, length, step, levels, weights, totals[head])
            own = slice(head * size, (head + 1) * size)
            multiply(weights.T, values[:, own], by_token[:, own])
        for token in range(length):
            for head in range(heads):
                share = steps[2] / float32(totals[head, token])
                for place in range(size):
                    mixed[token, head, place] *= share
            store(by_token[token], result, start + token)
        start += length
    return result


@compiled
def _in_16_bits(
    product: Product, start: int, length: int, levels: float32
) -> tuple[Twins, Twins, Twins, Floats]:
    """One input's queries as columns, its keys and values as rows, and the step of each."""
    use_widest_vectors()
    width = product.sums.shape[1] // 3
    exact, steps = np.empty((3, length + 1, width), float32), np.empty(3, float32)
    for part in range(3):
        peak = float32(1e-6)
        for token in range(length):
            for place in range(width):
                # Unsigned, or numba's check for a negative index keeps the loop from vectorising.
                value = restored(product, start + token, np.uint64(part * width + place))
                exact[part, token, place] = value
                peak = greater(peak, abs(value))
        steps[part] = peak / levels
    exact[2, length] = 0

    rows = np.zeros((2, -(-length // TILE_COLUMNS) * TILE_COLUMNS, width), np.int16)
    for part in range(2):
        scale = float32(1) / steps[part]
        for token in range(length):
            for place in range(width):
                rows[part, token, place] = int32(np.rint(exact[part, token, place] * scale))
    twins = rows.view(int32)
    queries = np.empty((width // 2, twins.shape[1]), int32)
    for place in range(len(queries)):
        for token in range(twins.shape[1]):
            queries[place, token] = twins[0, token, place]

    values, scale = np.empty(((length + 1) // 2, width), int32), float32(1) / steps[2]
    for twin in range(len(values)):
        for place in range(width):
            first = int32(np.rint(exact[2, 2 * twin, place] * scale))
            second = int32(np.rint(exact[2, 2 * twin + 1, place] * scale))
            values[twin, place] = first & 0xFFFF | second << 16
    return queries, twins[1, : -(-length // TILE_ROWS) * TILE_ROWS], values, steps


@compiled
def _exponentiate(
    scores: Floats, keys: int, step: float32, levels: float32, into: Twins, totals: Twins
) -> None:
    """Softmax down each column, but for the division by the sums that are added to `totals`."""
    use_widest_vectors()
    tops = scores[0].copy()
    for key in range(keys):
        for query in range(len(tops)):
            tops[query] = greater(tops[query], scores[key, query])
    for twin in range(len(into)):
        # An odd key out has a twin of no weight.
        other = min(2 * twin + 1, keys - 1)
        its_levels = levels if other > 2 * twin else float32(0)
        for query in range(len(tops)):
            first = int32(np.rint(exp((scores[2 * twin, query] - tops[query]) * step) * levels))
            second = int32(np.rint(exp((scores[other, query] - tops[query]) * step) * its_levels))
            into[twin, query] = first | second << 16
            totals[query] += first + second
