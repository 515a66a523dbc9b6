"""Sentence vectors that are computed once, and then found by their text and their encoder."""

from __future__ import annotations

import copy
import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from clinsts_core.models import hub
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store.vectors import VectorCache

if TYPE_CHECKING:
    from clinsts_core.models.base import Model
    from clinsts_core.models.embeddings import SentenceEncoder

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str], Progress], Vectors]

# Stored after each, so that cancelled work keeps what it has.
_TEXTS_AT_ONCE = 2048
_LIBRARIES = ("clinsts", "tokenizers", "torch", "transformers")


def embed_cached(
    stored: VectorCache, encoder: str, texts: Sequence[str], progress: Progress = SILENT
) -> Vectors:
    """A unit vector for each text, in 32 bits. If all are known, torch is not even loaded."""

    @cache
    def opened() -> SentenceEncoder:
        from clinsts_core.models.embeddings import SentenceEncoder
        from clinsts_core.models.encoder import Encoder

        return SentenceEncoder(Encoder.open(encoder)[0])

    space = ["unit vectors in 32 bits", hub.fingerprint_of(hub.locate_encoder(encoder))]
    return cached(stored, space, lambda new, step: opened().embed(new, step))(texts, progress)


def with_cached_vectors(twin: Model, stored: VectorCache, folder: Path) -> Model:
    """For the fast twin of the model in `folder`, which is left as it is.

    In 32 bits a vector's last digits depend on its batch, so exact scores must use no cache.
    """
    from clinsts_core.models.embeddings import SentenceEncoder
    from clinsts_core.models.fast import fast_arithmetic

    wrapped = copy.copy(twin)
    if twin.base is not None:
        wrapped.base = with_cached_vectors(twin.base, stored, folder / "base")
    for name, part in vars(twin).items():
        if isinstance(part, SentenceEncoder):
            # A run never changes, so its folder stands for its encoder's revision.
            space = [*fast_arithmetic(), str(folder), name]
            setattr(wrapped, name, replace(part, source=cached(stored, space, part.compute)))
    return wrapped


def cached(stored: VectorCache, space: Sequence[object], embed: Embed) -> Embed:
    """`space` holds all that a row depends on beside its text: the encoder, and the precision."""
    origin = hashlib.sha256(json.dumps([*space, _versions()]).encode()).digest()

    def embed_once(texts: Sequence[str], progress: Progress) -> Vectors:
        if len(texts) == 0:
            return embed(texts, progress)
        keys = {
            text: hashlib.sha256(origin + text.encode(errors="surrogatepass")).digest()
            for text in texts
        }
        rows = stored.get(list(keys.values()))
        # By length, so that batches need as little padding as if all went in at once.
        new = sorted((text for text, key in keys.items() if key not in rows), key=len)
        for start in range(0, len(new), _TEXTS_AT_ONCE):
            some = new[start : start + _TEXTS_AT_ONCE]
            vectors = embed(some, progress.part(start / len(new), (start + len(some)) / len(new)))
            fresh = dict(
                zip(map(keys.__getitem__, some), (row.tobytes() for row in vectors), strict=True)
            )
            stored.put(fresh)
            rows |= fresh
        progress.report(1.0)
        joined = bytearray().join(rows[keys[text]] for text in texts)
        return np.frombuffer(joined, np.float32).reshape(len(texts), -1)

    return embed_once


@cache
def _versions() -> list[list[str]]:
    return [[found.version for found in metadata.distributions(name=name)] for name in _LIBRARIES]
