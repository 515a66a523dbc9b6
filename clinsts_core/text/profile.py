"""One sentence, taken apart in the ways that similarity features compare."""

from __future__ import annotations

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from clinsts_core.text.cues import Cues, find_cues
from clinsts_core.text.tokens import tokenize

WEIGHTED_VIEWS = ("letters", "bigrams", "trigrams", "content", "body")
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


@lru_cache(maxsize=CACHED_PROFILES)
def profile(text: str) -> Profile:
    everything = tokenize(text[:LONGEST_TEXT])
    colons = [token.end for token in everything[:_LONGEST_HEADING] if token.text == ":"]
    body_start = colons[0] if colons else 0
    tokens = [token for token in everything if token.kind != "punctuation"]
    shapes = [_NUMBER_MARK if token.kind == "number" else token.text for token in tokens]
    masked = "".join(shapes)
    heading_size = sum(token.start < body_start for token in tokens)
    lemmas = tuple(token.lemma for token in tokens)
    content = [token for token in tokens if token.kind in ("word", "predicate")]
    cues = find_cues(text[:LONGEST_TEXT])
    views: dict[str, Iterable[str]] = {
        "letters": masked,
        "bigrams": ngrams(masked, 2),
        "trigrams": ngrams(masked, 3),
        "content": (token.lemma for token in content),
        "body": (token.lemma for token in content if token.start >= body_start),
        "kanji": _KANJI.findall(masked),
        "lemmas": lemmas,
        "lemma pairs": map(" ".join, pairwise(lemmas)),
        "nouns": (token.lemma for token in tokens if token.kind == "word"),
        "predicates": (token.lemma for token in tokens if token.kind == "predicate"),
        "function words": (token.lemma for token in tokens if token.kind == "function"),
        "loanwords": (token.text for token in content if _LOANWORD.fullmatch(token.text)),
        "numbers": (t.lemma for t in tokens[heading_size:] if t.kind == "number"),
        "quantities": map(" ".join, cues.quantities),
        "units": cues.units,
        "sides": cues.sides,
    }
    return Profile(
        plain="".join(token.text for token in tokens),
        masked=masked,
        lemmas=lemmas,
        content=tuple(token.lemma for token in content),
        heading="".join(shapes[:heading_size]),
        body="".join(shapes[heading_size:]),
        cues=cues,
        views={name: frozenset(items) for name, items in views.items()},
    )


def ngrams(text: str, size: int) -> list[str]:
    """A text shorter than `size` is its own one n-gram."""
    return [text[start : start + size] for start in range(max(len(text) - size + 1, bool(text)))]


def buckets(view: str, items: Iterable[str], count: int) -> list[int]:
    """Hashes that are the same in every process, so that a model need store no words."""
    start = zlib.crc32(f"{view} ".encode())
    return [zlib.crc32(item.encode(), start) % count for item in items]


@dataclass(frozen=True)
class Rarity:
    """Inverse document frequencies, by hash bucket."""

    BUCKETS = 2**18

    weights: Sequence[float]

    @classmethod
    def of(cls, texts: Iterable[str]) -> Rarity:
        distinct = set(texts)
        counts = Counter(
            bucket
            for text in distinct
            for view in WEIGHTED_VIEWS
            for bucket in buckets(view, profile(text).views[view], cls.BUCKETS)
        )
        # A training word has always been seen once or twice, and a new word never: counting all
        # three alike keeps the features of training pairs and of new pairs on one footing.
        total = len(distinct) + 3
        return cls([math.log(total / max(counts.get(at, 0), 2)) for at in range(cls.BUCKETS)])

    def weigh(self, view: str, items: Iterable[str]) -> list[float]:
        return [self.weights[bucket] for bucket in buckets(view, items, self.BUCKETS)]
