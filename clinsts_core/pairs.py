"""Sentence pairs as plain values: their order, identity, scale and groups."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from clinsts_core.errors import InputError

TextPair = tuple[str, str]
Language = Literal["en", "ja", "mixed"]

TOP_SCORE = 5
MOST_SCALE_STEPS = 100
# A group with more than this share of all pairs leaves too little for the other folds.
GIANT_GROUP_SHARE = 0.25


def ordered(pair: TextPair) -> TextPair:
    """The pair in the fixed order that makes every score symmetric."""
    first, second = pair
    return (first, second) if first <= second else (second, first)


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def pair_hash(pair: TextPair) -> str:
    """Names a pair by its two sentences, in either order."""
    return text_hash("".join(sorted(text_hash(text) for text in pair)))


@dataclass(frozen=True)
class Scale:
    """The whole numbers that raters choose from. Models and metrics work on 0-5."""

    low: int = 0
    high: int = TOP_SCORE

    def __post_init__(self) -> None:
        if not 0 < self.high - self.low <= MOST_SCALE_STEPS:
            raise InputError(
                f"{self} is not a usable scale.",
                f"Give the lowest score, then the highest, at most {MOST_SCALE_STEPS} apart: 0-5.",
            )

    @classmethod
    def parse(cls, text: str) -> Scale:
        match = re.fullmatch(r"\s*(-?\d{1,6})\s*[-–]\s*(-?\d{1,6})\s*", text)
        if match is None:
            raise InputError(f"'{text}' is not a scale.", "Write two whole numbers, such as 0-4.")
        return cls(int(match[1]), int(match[2]))

    @property
    def points(self) -> range:
        return range(self.low, self.high + 1)

    def holds(self, score: float) -> bool:
        return self.low <= score <= self.high

    def to_common(self, score: float) -> float:
        """Maps a score on this scale linearly to 0-5."""
        return (score - self.low) * (TOP_SCORE / (self.high - self.low))

    def from_common(self, score: float) -> float:
        return self.low + score * ((self.high - self.low) / TOP_SCORE)

    def __str__(self) -> str:
        return f"{self.low}-{self.high}"


def linked_groups(keys_of_items: Iterable[Iterable[Hashable]]) -> list[int]:
    """Numbers the items from 0 so that two that share a key, even through others, match."""
    parents: list[int] = []
    first_item_with: dict[Hashable, int] = {}

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for item, keys in enumerate(keys_of_items):
        parents.append(item)
        for key in keys:
            parents[root(item)] = root(first_item_with.setdefault(key, item))
    numbers: dict[int, int] = {}
    return [numbers.setdefault(root(item), len(numbers)) for item in range(len(parents))]


@dataclass(frozen=True)
class Grouping:
    """A group number for each pair. Folds and bootstraps keep a group together."""

    groups: list[int]
    by_sentence: bool

    @property
    def note(self) -> str | None:
        if self.by_sentence:
            return None
        return "Shared sentences link too many pairs, so only identical pairs were kept together."


def group_pairs(pairs: Sequence[TextPair]) -> Grouping:
    """Groups pairs that share a sentence, or only identical pairs if that makes a giant group."""
    by_sentence = linked_groups(pairs)
    identical = linked_groups([ordered(pair)] for pair in pairs)
    largest = max(Counter(by_sentence).values(), default=0)
    if largest > GIANT_GROUP_SHARE * len(pairs) and by_sentence != identical:
        return Grouping(identical, by_sentence=False)
    return Grouping(by_sentence, by_sentence=True)
