"""The string measures of Kades et al. (2021), on lemmas without stop words or punctuation."""

from __future__ import annotations

import math
from collections import Counter

from rapidfuzz.distance import DamerauLevenshtein, Jaro, JaroWinkler

from clinsts_core.text.profile import LONGEST_TEXT, ngrams
from clinsts_core.text.tokens import content_words


def first_set(first: str, second: str) -> list[float]:
    """Jaro, Jaro-Winkler, Sørensen-Dice, overlap and cosine similarity, on 3-grams."""
    ours, theirs = ngrams(_prepared(first), 3), ngrams(_prepared(second), 3)
    if not ours or not theirs:
        return [float(ours == theirs)] * 5
    shared = (Counter(ours) & Counter(theirs)).total()
    return [
        Jaro.similarity(ours, theirs),
        JaroWinkler.similarity(ours, theirs),
        2 * shared / (len(ours) + len(theirs)),
        shared / min(len(ours), len(theirs)),
        shared / math.sqrt(len(ours) * len(theirs)),
    ]


def second_set(first: str, second: str) -> list[float]:
    """Damerau-Levenshtein, Jaro-Winkler, bag and square-root NCD similarity, on 3- and 4-grams."""
    texts, measures = (_prepared(first), _prepared(second)), []
    for size in (3, 4):
        ours, theirs = (ngrams(text, size) for text in texts)
        bags = Counter(ours), Counter(theirs)
        measures += [
            DamerauLevenshtein.normalized_similarity(ours, theirs),
            JaroWinkler.similarity(ours, theirs),
            (bags[0] & bags[1]).total() / max(len(ours), len(theirs)) if ours or theirs else 1.0,
            1 - _square_root_ncd(*bags),
        ]
    return measures


def _prepared(text: str) -> str:
    return " ".join(content_words(text[:LONGEST_TEXT]))


def _square_root_ncd(ours: Counter[str], theirs: Counter[str]) -> float:
    """Normalised compression distance, where a text's size is the sum of its counts' roots."""
    one, other, both = (sum(map(math.sqrt, bag.values())) for bag in (ours, theirs, ours + theirs))
    return (both - min(one, other)) / max(one, other) if both else 0.0
