"""Groups pairs by topic in the embedding space, and says what sets each group apart."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence, Set
from typing import Literal

import numpy as np

from clinsts_core.analysis.embedding import (
    Vectors,
    principal_components,
    sample_rows,
    unit_length,
)
from clinsts_core.analysis.summaries import Integers
from clinsts_core.text.language import is_japanese
from clinsts_core.text.tokens import Token, tokenize
from clinsts_core.text.words import NEGATIONS

Clustering = Literal["kmeans", "hdbscan"]
CLUSTERING_TITLES: dict[Clustering, str] = {"kmeans": "k-means", "hdbscan": "HDBSCAN"}

# The cluster of pairs that HDBSCAN finds in no dense region.
UNCLUSTERED = -1
TERMS = 8
TERMS_IN_A_NAME = 3
_SMALLEST_DENSE_CLUSTER = 5
# Density means little in a hundred dimensions, and HDBSCAN's time grows with the square of n.
_DENSITY_DIMENSIONS = 15
_MOST_FOR_DENSITY = 10_000
_ONLY_HIRAGANA = re.compile("[ぁ-ゟ]+")


def find_clusters(vectors: Vectors, method: Clustering, k: int, seed: int = 0) -> Integers:
    """Each pair's cluster, numbered from 0 by size. There are never more than distinct pairs."""
    labels = _kmeans(vectors, k, seed) if method == "kmeans" else _hdbscan(vectors, seed)
    sizes = Counter(label for label in labels.tolist() if label != UNCLUSTERED)
    number = {label: place for place, (label, _) in enumerate(sizes.most_common())}
    return np.array([number.get(label, UNCLUSTERED) for label in labels.tolist()], dtype=np.int64)


def _kmeans(vectors: Vectors, k: int, seed: int) -> Integers:
    from sklearn.cluster import KMeans

    distinct, row_of_pair, copies = np.unique(
        vectors, axis=0, return_inverse=True, return_counts=True
    )
    means = KMeans(min(k, len(distinct)), n_init=10, random_state=seed)
    labels: Integers = means.fit_predict(distinct.astype(np.float64), sample_weight=copies)
    return labels[row_of_pair]


def _hdbscan(vectors: Vectors, seed: int) -> Integers:
    from sklearn.cluster import HDBSCAN
    from sklearn.metrics import pairwise_distances_argmin

    if len(vectors) < 2 * _SMALLEST_DENSE_CLUSTER:
        return np.full(len(vectors), UNCLUSTERED)
    reduced = unit_length(principal_components(vectors, _DENSITY_DIMENSIONS))
    fitted = reduced[sample_rows(len(reduced), _MOST_FOR_DENSITY, seed)]
    finder = HDBSCAN(
        min_cluster_size=max(_SMALLEST_DENSE_CLUSTER, len(fitted) // 100),
        min_samples=_SMALLEST_DENSE_CLUSTER,
        copy=True,
    )
    labels: Integers = finder.fit_predict(fitted)
    if len(fitted) < len(reduced):
        labels = labels[pairwise_distances_argmin(reduced, fitted)]
    return labels


def typical_rows(
    vectors: Vectors, words: Sequence[Set[str]], rows: Integers, terms: Sequence[str], count: int
) -> Integers:
    """Those of `rows` that hold most of the terms that name them, the nearest the centre first.

    The very nearest can be debris in which the embedding knows nothing but a number.
    """
    held = np.array([len(words[row] & set(terms[:TERMS_IN_A_NAME])) for row in rows.tolist()])
    members = vectors[rows]
    distances = np.linalg.norm(members - members.mean(axis=0), axis=1)
    return rows[np.lexsort((distances, -held))[:count]]


def distinctive_terms(words: Sequence[Set[str]], labels: Integers) -> dict[int, list[str]]:
    """For each cluster, the words that its pairs hold more often than the others do.

    A word scores p log(p / q), where p is the share of the cluster's pairs that hold it and q
    the share of all pairs. A lone cluster gets its commonest words.
    """
    sizes = Counter(labels.tolist())
    counts: dict[int, Counter[str]] = {label: Counter() for label in sizes}
    overall: Counter[str] = Counter()
    for label, held in zip(labels.tolist(), words, strict=True):
        counts[label].update(held)
        overall.update(held)

    def weight(word: str, label: int) -> float:
        share: float = counts[label][word] / sizes[label]
        lift = share * len(labels) / overall[word]
        return share if len(sizes) == 1 else share * float(np.log(lift))

    terms = {}
    for label, held_words in counts.items():
        ranked = sorted((-weight(word, label), word) for word in held_words)
        terms[label] = [word for negated, word in ranked[:TERMS] if negated < 0]
    return terms


def candidate_terms(text: str) -> set[str]:
    """Content words, and the Japanese compounds that the dictionary cuts into pieces.

    One kanji is a term where it stands alone, and a fragment inside a compound. Negations and
    words in hiragana alone are grammar, and name no topic.
    """
    terms: set[str] = set()
    compounds: list[list[Token]] = []
    for token in tokenize(text):
        if token.kind == "word" and is_japanese(token.text):
            if not compounds or compounds[-1][-1].end != token.start:
                compounds.append([])
            compounds[-1].append(token)
        elif token.kind in ("word", "predicate") and len(token.lemma) > 1:
            terms.add(token.lemma)
    for pieces in compounds:
        terms.add("".join(piece.text for piece in pieces))
        terms.update(piece.text for piece in pieces if len(piece.text) > 1)
    return {term for term in terms - NEGATIONS if not _ONLY_HIRAGANA.fullmatch(term)}
