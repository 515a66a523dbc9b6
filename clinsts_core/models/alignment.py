"""Aligns the tokens of two sentences by their states in an encoder that is not trained further."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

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

# A sentence's token ids, and its states by layer and token.
_Sentence = tuple[NDArray[np.int64], Floats]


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
        means = [states.mean(axis=1) for _, states in _read(sentences, sample).values()]
        rarity = np.log((len(distinct) + 3) / np.maximum(counts, 2)).astype(np.float32)
        return cls(np.mean(means, axis=0)[:, None], rarity)

    def align(
        self, sentences: SentenceEncoder, pairs: Sequence[TextPair], progress: Progress
    ) -> Aligned:
        rows = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            progress.report(start / len(pairs), "Aligning words")
            chunk = pairs[start : start + _PAIRS_AT_ONCE]
            read = _read(sentences, list(dict.fromkeys(text for pair in chunk for text in pair)))
            rows += [self._align_pair([read[text] for text in pair]) for pair in chunk]
        return Aligned(*(np.array(part, dtype=np.float32) for part in zip(*rows, strict=True)))

    def to_arrays(self) -> Arrays:
        return dict(vars(self))

    def _align_pair(self, pair: Sequence[_Sentence]) -> tuple[Floats, Floats, Floats]:
        states = [own - self.centre for _, own in pair]
        weights = [self.rarity[ids] for ids, _ in pair]
        units = [unit_vectors(own) for own in states]
        cosines = units[0] @ units[1].swapaxes(1, 2)
        sides = np.stack(
            [_coverage(cosines.max(axis=2), weights[0]), _coverage(cosines.max(axis=1), weights[1])]
        )
        means = [own.mean(axis=1) for own in states]
        weighted = [weight @ own for own, weight in zip(states, weights, strict=True)]
        whole = [(unit_vectors(a) * unit_vectors(b)).sum(axis=1) for a, b in (means, weighted)]
        measures = np.concatenate([sides.min(axis=0), sides.max(axis=0), whole]).ravel()

        # The middle layers know most about single words in their context.
        middle = slice(len(cosines) // 3, -1)
        matching = cosines[middle].mean(axis=0)
        unmatched = (1 - np.concatenate([matching.max(axis=1), matching.max(axis=0)])) ** 2
        tokens = np.concatenate([own[middle].mean(axis=0) for own in units])
        pooled = unmatched @ tokens / (unmatched.sum() + _UNMATCHED_DAMPING)
        return measures, pooled, means[0][-1] + means[1][-1]


def _coverage(best: Floats, weights: Floats) -> Floats:
    """Sums up each token's best cosine with the other sentence, for each layer."""
    worst_quarter = np.sort(best, axis=1)[:, : max(1, best.shape[1] // 4)]
    return np.stack(
        [
            best.mean(axis=1),
            best @ weights / weights.sum(),
            best.min(axis=1),
            worst_quarter.mean(axis=1),
            np.log1p(np.maximum(1 - best, 0) @ weights),
            np.log1p(np.maximum(best - 0.5, 0) @ weights),
        ]
    )


def _read(sentences: SentenceEncoder, texts: Sequence[str]) -> dict[str, _Sentence]:
    (before, _), (after, _) = sentences.encoder.frame(1).gaps
    read = {}
    for batch, ids, mask, output in sentences.run(texts, all_layers=True):
        depth = len(output.hidden_states)
        layers = np.linspace(0, depth - 1, min(depth, _MOST_LAYERS)).round().astype(int)
        states = torch.stack([output.hidden_states[n] for n in layers], dim=1).cpu().numpy()
        for row, (position, length) in enumerate(zip(batch, mask.sum(dim=1).tolist(), strict=True)):
            # A sentence with no tokens of its own is stood in for by its first special token.
            has_own = length > len(before) + len(after)
            own = slice(len(before), length - len(after)) if has_own else slice(0, 1)
            read[texts[position]] = ids[row, own].cpu().numpy(), states[row, :, own]
    return read
