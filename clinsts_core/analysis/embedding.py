"""One vector a pair, the same whichever of its sentences comes first."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clinsts_core.analysis.summaries import Integers, Mask
from clinsts_core.pairs import TextPair
from clinsts_core.text.tokens import tokenize

Vectors = NDArray[np.float32]
Embed = Callable[[list[str]], ArrayLike]

MOST_DIMENSIONS = 128
LEXICAL_DIMENSIONS = 64
# Every number is one word, so that "5 mg" and "10 mg" share a topic.
_NUMBER = "#"


def sentences_of(pairs: Sequence[TextPair]) -> list[str]:
    """Sorted, so that nothing fitted on them depends on the order within a pair."""
    return sorted({text for pair in pairs for text in pair})


def topic_words(text: str) -> list[str]:
    return [
        _NUMBER if token.kind == "number" else token.lemma
        for token in tokenize(text)
        if token.is_content
    ]


def pair_vectors(pairs: Sequence[TextPair], embed: Embed) -> Vectors:
    """The mean of the two sentences' vectors: what the pair is about."""
    sentences = sentences_of(pairs)
    vectors = unit_length(embed(sentences))
    row = {text: index for index, text in enumerate(sentences)}
    firsts, seconds = ([row[pair[side]] for pair in pairs] for side in (0, 1))
    return compact(vectors[firsts] + vectors[seconds])


def lexical_embedder(words: Mapping[str, Sequence[str]], seed: int = 0) -> Embed:
    """Latent semantic analysis of the sentences' words, for when no encoder is at hand."""

    def embed(sentences: list[str]) -> ArrayLike:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.feature_extraction.text import TfidfVectorizer

        counter = TfidfVectorizer(analyzer=lambda text: words[text] or [text], sublinear_tf=True)
        weights = counter.fit_transform(sentences)
        if min(weights.shape) <= LEXICAL_DIMENSIONS:
            return np.asarray(weights.toarray())
        reducer = TruncatedSVD(LEXICAL_DIMENSIONS, random_state=seed)
        return np.asarray(reducer.fit_transform(weights))

    return embed


def compact(vectors: ArrayLike) -> Vectors:
    """Unit vectors, cut to their leading principal components, at the precision that is stored."""
    unit = unit_length(vectors)
    if unit.shape[1] > MOST_DIMENSIONS:
        unit = unit_length(principal_components(unit, MOST_DIMENSIONS))
    return unit.astype(np.float16).astype(np.float32)


def unit_length(vectors: ArrayLike) -> Vectors:
    rows = np.asarray(vectors, dtype=np.float32)
    unit: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return unit


def principal_components(vectors: Vectors, count: int) -> Vectors:
    """Always `count` columns; those that the data cannot fill are zero."""
    from sklearn.decomposition import PCA

    components = np.zeros((len(vectors), count), dtype=np.float32)
    if np.ptp(vectors, axis=0).any():
        found = PCA(min(count, *vectors.shape), random_state=0).fit(vectors).transform(vectors)
        components[:, : found.shape[1]] = found
    return components


def nearest(vectors: Vectors, row: int, among: Mask, count: int) -> Integers:
    """The rows of `among` that lie closest to `row`, the closest first."""
    candidates = np.flatnonzero(among)
    candidates = candidates[candidates != row]
    closeness = (vectors @ vectors[row])[candidates]
    closest: Integers = candidates[np.argsort(-closeness, kind="stable")[:count]]
    return closest


def sample_rows(total: int, most: int, seed: int) -> Integers:
    """Every row, or a seeded sample where there are more than `most`."""
    if total <= most:
        return np.arange(total)
    return np.sort(np.random.default_rng(seed).choice(total, most, replace=False))
