"""Sentence vectors from an encoder that is not trained further."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from clinsts_core.models.base import Floats, Model
from clinsts_core.models.batching import map_by_length
from clinsts_core.models.encoder import Encoder, masked_mean, padded
from clinsts_core.models.settings import Settings
from clinsts_core.pairs import TextPair
from clinsts_core.progress import SILENT, Progress

DEFAULT_MAX_TOKENS = 128
_PAIRS_AT_ONCE = 4096
_FOLDER = "sentence-encoder"


def embed_sentences(encoder: str, texts: Sequence[str], progress: Progress = SILENT) -> Floats:
    """A unit vector for each text, from the encoder with this Hugging Face id or folder."""
    return SentenceEncoder(Encoder.open(encoder)[0]).embed(texts, progress)


@dataclass(frozen=True)
class SentenceEncoder:
    encoder: Encoder
    max_tokens: int = DEFAULT_MAX_TOKENS
    # Takes the place of `compute`, for a cache that stands in front of it.
    source: Callable[[Sequence[str], Progress], Floats] | None = None

    @classmethod
    def open_for(cls, model: Model) -> SentenceEncoder:
        """The sentence encoder that a model's settings name. It goes on the model's card."""
        encoder, facts = Encoder.open(model.settings.sentence_encoder or "")
        model.facts |= {f"sentence_{name}": fact for name, fact in facts.items()}
        return cls(encoder, model.settings.max_tokens)

    @classmethod
    def load(cls, model_folder: Path, settings: Settings) -> SentenceEncoder:
        return cls(Encoder.load(model_folder / _FOLDER), settings.max_tokens)

    def save(self, model_folder: Path) -> None:
        self.encoder.save(model_folder / _FOLDER)

    def embed(self, texts: Sequence[str], progress: Progress = SILENT) -> Floats:
        return unit_vectors(self._vectors(texts, progress)[:, 0])

    def distances(self, pairs: Sequence[TextPair], progress: Progress = SILENT) -> Floats:
        """Euclidean, Manhattan, Minkowski (p=3) and cosine distance: four columns between the
        pair's sentence vectors, then four between its pooled static word vectors."""
        rows = [np.empty((0, 8), dtype=np.float32)]
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            texts = [text for pair in pairs[start : start + _PAIRS_AT_ONCE] for text in pair]
            step = progress.part(start / len(pairs), (start + len(texts) / 2) / len(pairs))
            vectors = self._vectors(texts, step)
            first, second = vectors[::2], vectors[1::2]
            columns = [np.linalg.norm(first - second, ord=power, axis=2) for power in (2, 1, 3)]
            columns.append(1 - (unit_vectors(first) * unit_vectors(second)).sum(axis=2))
            rows.append(np.stack(columns, axis=2).reshape(len(first), -1))
        return np.concatenate(rows)

    def cut(self, pairs: Sequence[TextPair]) -> NDArray[np.bool_]:
        lengths = [len(ids) for ids in self.encoder.token_ids([t for pair in pairs for t in pair])]
        too_long = np.array(lengths, dtype=np.int64) > self._room()
        return too_long[::2] | too_long[1::2]

    def run(
        self, texts: Sequence[str], *, all_layers: bool = False
    ) -> Iterator[tuple[list[int], torch.Tensor, torch.Tensor, Any]]:
        """For each batch: the texts' positions, their token ids, the mask, the encoder's output."""
        (before, _), (after, _) = self.encoder.frame(1).gaps
        room = self._room()
        rows = [[*before, *ids[:room], *after] for ids in self.encoder.token_ids(texts)]

        def encode(batch: list[int]) -> tuple[torch.Tensor, torch.Tensor, Any]:
            ids = padded([rows[position] for position in batch], self.encoder.padding_id)
            mask = padded([[1] * len(rows[position]) for position in batch])
            with torch.no_grad():
                output = self.encoder.module(
                    input_ids=ids, attention_mask=mask, output_hidden_states=all_layers
                )
            return ids, mask, output

        for batch, result in map_by_length(encode, [len(row) for row in rows]):
            yield batch, *result

    def _room(self) -> int:
        return self.encoder.token_limit(self.max_tokens) - self.encoder.frame(1).size

    def _vectors(self, texts: Sequence[str], progress: Progress) -> Floats:
        rows = (self.source or self.compute)(texts, progress)
        return rows.reshape(len(texts), 2, self.encoder.width)

    def compute(self, texts: Sequence[str], progress: Progress) -> Floats:
        """For each text, its sentence vector and the mean of its tokens' static vectors."""
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        vectors = np.empty((len(places), 2, self.encoder.width), dtype=np.float32)
        table, done = self.encoder.module.get_input_embeddings(), 0
        for batch, ids, mask, output in self.run(list(places)):
            states = output.last_hidden_state
            pooled = states[:, 0] if self.encoder.pools_first_token else masked_mean(states, mask)
            static = masked_mean(table(ids), mask)
            # Some encoders' word vectors are narrower than their states.
            static = torch.nn.functional.pad(static, (0, pooled.shape[1] - static.shape[1]))
            vectors[batch] = torch.stack([pooled, static], dim=1).cpu().numpy()
            done += len(batch)
            progress.report(done / len(places), "Embedding sentences")
        return vectors[[places[text] for text in texts]]


def unit_vectors(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return unit
