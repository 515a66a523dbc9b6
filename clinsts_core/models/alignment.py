"""Aligns the tokens of two sentences by their states in an encoder that is not trained further."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from clinsts_core.models.base import Floats
from clinsts_core.models.embeddings import SentenceEncoder, unit_vectors
from clinsts_core.models.storage import Arrays
from clinsts_core.pairs import TextPair
from clinsts_core.progress import Progress

_MOST_LAYERS = 7
_SENTENCES_FOR_CENTRE = 400
_PAIRS_AT_ONCE = 256
# Keeps the vector of unmatched tokens short when almost everything matches.
_UNMATCHED_DAMPING = 1.0


class _Sentence(NamedTuple):
    units: Floats  # the direction of each token's state, by layer and token
    weights: Floats  # by token
    pooled: Floats  # the plain and the weighted mean state, by layer


@dataclass(frozen=True)
class Aligned:
    """A row for each pair."""

    measures: Floats  # how well the tokens match, layer by layer
    unmatched: Floats  # the pooled states of the tokens that found no partner
    topic: Floats  # the pooled states of both sentences


@dataclass(frozen=True)
class Aligner:
    # The mean state of each layer. Without it taken away, all tokens look alike.
    centre: Floats
    # The inverse document frequency of each token id.
    rarity: Floats

    @classmethod
    def fit(cls, sentences: SentenceEncoder, texts: Sequence[str]) -> Aligner:
        distinct = sorted(set(texts))
        counts = np.zeros(sentences.encoder.module.get_input_embeddings().num_embeddings)
        for ids in sentences.encoder.token_ids(distinct):
            counts[list(set(ids))] += 1
        sample = distinct[:: -(-len(distinct) // _SENTENCES_FOR_CENTRE)]
        means = [states.mean(axis=1) for _, _, states in _read(sentences, sample)]
        rarity = np.log((len(distinct) + 3) / np.maximum(counts, 2)).astype(np.float32)
        return cls(np.mean(means, axis=0)[:, None], rarity)

    def align(
        self, sentences: SentenceEncoder, pairs: Sequence[TextPair], progress: Progress
    ) -> Aligned:
        parts = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            progress.report(start / len(pairs), "Aligning words")
            chunk = pairs[start : start + _PAIRS_AT_ONCE]
            texts = list(dict.fromkeys(text for pair in chunk for text in pair))
            read = {text: self._centred(ids, own) for text, ids, own in _read(sentences, texts)}
            parts.append(_aligned([(read[first], read[second]) for first, second in chunk]))
        return Aligned(
            *(np.concatenate(part, dtype=np.float32) for part in zip(*parts, strict=True))
        )

    def to_arrays(self) -> Arrays:
        return dict(vars(self))

    def _centred(self, ids: NDArray[np.int64], states: Floats) -> _Sentence:
        """It takes `states` over."""
        states -= self.centre
        shares = np.full((2, len(ids)), 1 / len(ids), np.float32)
        shares[1] = self.rarity[ids]
        pooled = shares @ states
        states /= np.maximum(np.sqrt(np.vecdot(states, states)), 1e-12)[..., None]
        return _Sentence(states, shares[1], pooled)


def _aligned(pairs: Sequence[tuple[_Sentence, _Sentence]]) -> tuple[Floats, Floats, Floats]:
    counts = np.array([[len(side.weights) for side in pair] for pair in pairs])
    layers, _, width = pairs[0][0].units.shape
    # By pair, side, layer and token. The padding is a match with no weight.
    best = np.ones((len(pairs), 2, layers, counts.max()), np.float32)
    weights = np.zeros((len(pairs), 2, 1, counts.max()), np.float32)
    unmatched = np.zeros((len(pairs), width), np.float32)
    # The middle layers know most about single words in their context.
    middle = slice(layers // 3, max(layers - 1, 1))
    middle_count = middle.stop - middle.start
    for row, pair in enumerate(pairs):
        # numpy's threads would go on spinning afterwards, on the cores that the encoder needs.
        ours, theirs = (torch.from_numpy(side.units) for side in pair)
        cosines = torch.bmm(ours, theirs.mT).numpy()
        matching = cosines[middle].sum(axis=0) / middle_count
        total = _UNMATCHED_DAMPING
        for side, own in enumerate(pair):
            best[row, side, :, : len(own.weights)] = cosines.max(axis=2 - side)
            weights[row, side, 0, : len(own.weights)] = own.weights
            gaps = (1 - matching.max(axis=1 - side)) ** 2
            unmatched[row] += (gaps @ own.units[middle]).sum(axis=0)
            total += gaps.sum()
        unmatched[row] /= total * middle_count

    sides = _coverage(best, weights, counts[..., None])
    pooled = np.array([[side.pooled for side in pair] for pair in pairs])
    whole = np.vecdot(*unit_vectors(pooled).swapaxes(0, 1)).mT
    measures = np.concatenate([sides.min(axis=1), sides.max(axis=1), whole], axis=1)
    return measures.reshape(len(pairs), -1), unmatched, pooled[:, :, -1, 0].sum(axis=1)


def _coverage(best: Floats, weights: Floats, counts: NDArray[np.int64]) -> Floats:
    """Sums up the best cosine of each token, by pair, side, measure and layer."""
    # In 64 bits, or a sum would round by how much padding the neighbours bring.
    wide = best.astype(np.float64)
    worst_first = np.sort(wide).cumsum(axis=-1)

    def mean_of_worst(count: NDArray[np.int64]) -> Any:
        return np.take_along_axis(worst_first, count[..., None] - 1, axis=-1)[..., 0] / count

    measures = [
        mean_of_worst(counts),
        np.vecdot(wide, weights) / weights.sum(axis=-1, dtype=np.float64),
        worst_first[..., 0],
        mean_of_worst(np.maximum(counts // 4, 1)),
        np.log1p(np.vecdot(np.maximum(1 - wide, 0), weights)),
        np.log1p(np.vecdot(np.maximum(wide - 0.5, 0), weights)),
    ]
    return np.stack(measures, axis=2).astype(np.float32)


def _read(
    sentences: SentenceEncoder, texts: Sequence[str]
) -> Iterator[tuple[str, NDArray[np.int64], Floats]]:
    """Each text with its token ids, and a copy of its states by layer and token."""
    (before, _), (after, _) = sentences.encoder.frame(1).gaps
    for batch, ids, mask, output in sentences.run(texts, all_layers=True):
        # An encoder that is cut down to its embeddings lists none.
        hidden = output.hidden_states or [output.last_hidden_state]
        depth = len(hidden)
        layers = np.linspace(0, depth - 1, min(depth, _MOST_LAYERS)).round().astype(int)
        states, ids_here = (
            [hidden[n].cpu().numpy() for n in layers],
            ids.cpu().numpy(),
        )
        for row, (position, length) in enumerate(zip(batch, mask.sum(dim=1).tolist(), strict=True)):
            # A sentence with no tokens of its own is stood in for by its first special token.
            has_own = length > len(before) + len(after)
            own = slice(len(before), length - len(after)) if has_own else slice(0, 1)
            yield (
                texts[position],
                ids_here[row, own],
                np.array([layer[row, own] for layer in states]),
            )
