"""One sentence, taken apart in the ways that similarity features compare."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from clinsts_core.text.cues import Cues, cues_among
from clinsts_core.text.tokens import tokenize_afresh

# Runs of so many letters of the masked text. A profile's own views are of words.
LETTER_VIEWS = {"letters": 1, "bigrams": 2, "trigrams": 3}
WEIGHTED_VIEWS = (*LETTER_VIEWS, "content", "body")
# Edit distances take quadratic time, and a pasted document must not stall a run.
LONGEST_TEXT = 2000
CACHED_PROFILES = 1024
_NUMBER_MARK = "#"
_LONGEST_HEADING = 12
_KANJI = re.compile("[一-鿿]")
_LOANWORD = re.compile("[a-zァ-ー]+")


@dataclass(frozen=True)
class Profile:
    plain: str  # lower-case, without punctuation
    masked: str  # the same with every number as #
    lemmas: tuple[str, ...]
    content: tuple[str, ...]  # lemmas of content words, without numbers
    heading: str  # what stands before an early colon, as in "Findings: ..."
    body: str
    cues: Cues
    views: Mapping[str, frozenset[str]]

    def distinct(self, view: str) -> frozenset[str]:
        size = LETTER_VIEWS.get(view)
        return frozenset(ngrams(self.masked, size)) if size else self.views[view]


@lru_cache(maxsize=CACHED_PROFILES)
def profile(text: str) -> Profile:
    # Keeping the tokens too would give the garbage collector more to visit.
    everything = tokenize_afresh(text[:LONGEST_TEXT])
    colons = [token.end for token in everything[:_LONGEST_HEADING] if token.text == ":"]
    body_start = colons[0] if colons else 0
    tokens = [token for token in everything if token.kind != "punctuation"]
    shapes = [_NUMBER_MARK if token.kind == "number" else token.text for token in tokens]
    masked = "".join(shapes)
    heading_size = sum(token.start < body_start for token in tokens)
    lemmas = tuple([token.lemma for token in tokens])
    by_kind: defaultdict[str, list[str]] = defaultdict(list)
    content, body, loanwords, numbers = [], [], [], []
    for token, lemma in zip(tokens, lemmas, strict=True):
        by_kind[token.kind].append(lemma)
        if token.kind in ("word", "predicate"):
            content.append(lemma)
            if token.start >= body_start:
                body.append(lemma)
            if _LOANWORD.fullmatch(token.text):
                loanwords.append(token.text)
        elif token.kind == "number" and token.start >= body_start:
            numbers.append(lemma)
    cues = cues_among(everything)
    views: dict[str, Iterable[str]] = {
        "content": content,
        "body": body,
        "kanji": _KANJI.findall(masked),
        "lemmas": lemmas,
        "lemma pairs": map(" ".join, pairwise(lemmas)),
        "nouns": by_kind["word"],
        "predicates": by_kind["predicate"],
        "function words": by_kind["function"],
        "loanwords": loanwords,
        "numbers": numbers,
        "quantities": map(" ".join, cues.quantities),
        "units": cues.units,
        "sides": cues.sides,
    }
    return Profile(
        plain="".join(token.text for token in tokens),
        masked=masked,
        lemmas=lemmas,
        content=tuple(content),
        heading="".join(shapes[:heading_size]),
        body="".join(shapes[heading_size:]),
        cues=cues,
        views={name: frozenset(items) for name, items in views.items()},
    )


def ngrams(text: str, size: int) -> list[str]:
    """A text shorter than `size` is its own one n-gram."""
    return [text[start : start + size] for start in range(max(len(text) - size + 1, bool(text)))]


def buckets(view: str, items: Iterable[str]) -> list[int]:
    """Hashes that are the same in every process, so that a model need store no words."""
    start = crc32(f"{view} ".encode())
    return [crc32(item.encode(), start) % Rarity.BUCKETS for item in items]


@dataclass(frozen=True)
class Rarity:
    """Inverse document frequencies, by hash bucket."""

    BUCKETS = 2**18

    weights: NDArray[np.float64]

    @classmethod
    def of(cls, texts: Iterable[str]) -> Rarity:
        distinct = set(texts)
        counts = Counter(
            bucket
            for text in distinct
            for view in WEIGHTED_VIEWS
            for bucket in buckets(view, profile(text).distinct(view))
        )
        # A training word has always been seen once or twice, and a new word never: counting all
        # three alike keeps the features of training pairs and of new pairs on one footing.
        total = len(distinct) + 3
        return cls(np.array([math.log(total / max(counts[at], 2)) for at in range(cls.BUCKETS)]))

    def weigh(self, view: str, items: Iterable[str]) -> list[float]:
        return list(map(self.weights.item, buckets(view, items)))
