"""Finds the pairs of similar wording among many sentences, without comparing each with each.

MinHash signatures propose pairs; the exact cosine then decides. So a pair that is found has its
true similarity, and a few may be missed. The benchmark measures how many.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinsts_core.datasets.mining.ngrams import Indices, NgramIndex, Similarities
from clinsts_core.progress import SILENT, Progress

Signatures = NDArray[np.uint16]

_HASHES = 128
_ROUNDS = 64
# In a crowd of near-copies, each is compared with this many others a round.
_REACH = 8
# Far more than any study rates. Stopping here bounds the memory.
_ENOUGH_PAIRS = 3_000_000
_FEATURES_AT_ONCE = 20_000
_PAIRS_AT_ONCE = 100_000


class Candidates(NamedTuple):
    first: Indices
    second: Indices
    similarity: Similarities

    @staticmethod
    def joined(parts: list[Candidates]) -> Candidates:
        nothing = np.empty(0, dtype=np.int64)
        parts = [Candidates(nothing, nothing, np.empty(0)), *parts]
        return Candidates(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def where(self, chosen: NDArray[np.bool_] | Indices) -> Candidates:
        return Candidates(self.first[chosen], self.second[chosen], self.similarity[chosen])


def similar_pairs(
    index: NgramIndex, least: float, generator: np.random.Generator, progress: Progress = SILENT
) -> Candidates:
    """Pairs whose cosine is at least `least`, each once."""
    signatures = _signatures(index, generator)
    # The share of hashes that agree estimates Jaccard's index, which is at least cosine squared.
    jaccard = least**2
    least_agreeing = _HASHES * jaccard - 2 * np.sqrt(_HASHES * jaccard * (1 - jaccard))
    # As many hashes as let such a pair meet in about one round of ten.
    key_length = max(2, round(np.log(0.1) / np.log(least / (2 - least))))
    found: list[Indices] = [np.empty(0, dtype=np.int64)]
    for number in range(_ROUNDS):
        progress.report(number / _ROUNDS, "Looking for close pairs")
        for first, second in _sharing_a_key(signatures, key_length, generator):
            agreeing = (signatures[first] == signatures[second]).sum(axis=1, dtype=np.uint8)
            codes = np.minimum(first, second) * len(index) + np.maximum(first, second)
            found.append(codes[agreeing >= least_agreeing])
        if sum(map(len, found)) > _ENOUGH_PAIRS:
            found = [_distinct(found)]
            if len(found[0]) > _ENOUGH_PAIRS * 0.8:
                break
    first, second = np.divmod(_distinct(found), len(index))
    pairs = Candidates(first, second, index.of_pairs(first, second))
    return pairs.where(pairs.similarity >= least)


def _distinct(parts: list[Indices]) -> Indices:
    codes = np.sort(np.concatenate(parts))
    distinct: Indices = codes[np.diff(codes, prepend=-1) != 0]
    return distinct


def _signatures(index: NgramIndex, generator: np.random.Generator) -> Signatures:
    hashes = generator.integers(2**16, size=(index.rows.shape[1], _HASHES), dtype=np.uint16)
    signatures = np.empty((len(index), _HASHES), dtype=np.uint16)
    # Sentences of one size make a rectangle, whose minimum numpy takes quickly.
    for size in np.unique(index.sizes):
        alike = np.flatnonzero(index.sizes == size)
        for rows in np.array_split(alike, 1 + len(alike) * size // _FEATURES_AT_ONCE):
            features = index.rows.indices[index.rows.indptr[rows, None] + np.arange(size)]
            signatures[rows] = hashes[features].min(axis=1)
    return signatures


def _sharing_a_key(
    signatures: Signatures, key_length: int, generator: np.random.Generator
) -> Iterator[tuple[Indices, Indices]]:
    *columns, tie_breaker = generator.choice(_HASHES, key_length + 1, replace=False)
    weights = generator.integers(2**63, size=key_length, dtype=np.uint64)
    keys = signatures[:, columns].astype(np.uint64) @ weights << 24
    # One more hash puts the likest of a crowd side by side; chance then varies the neighbours.
    chance = generator.integers(2**8, size=len(keys), dtype=np.uint64)
    order = np.argsort(
        keys | signatures[:, tie_breaker].astype(np.uint64) << 8 | chance, kind="stable"
    )
    keys = keys[order]
    for step in range(1, _REACH + 1):
        places = np.flatnonzero(keys[:-step] == keys[step:])
        for start in range(0, len(places), _PAIRS_AT_ONCE):
            part = places[start : start + _PAIRS_AT_ONCE]
            yield order[part], order[part + step]
