"""The kinds of pair on which Kades et al. (2021) and Mutinda et al. (2021) saw models fail."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntFlag

from clinsts_core.analysis.embedding import topic_words
from clinsts_core.analysis.summaries import Integers, Mask
from clinsts_core.metrics import Doubles
from clinsts_core.pairs import TextPair
from clinsts_core.text.cues import find_cues
from clinsts_core.text.normalize import normalize

SHORT_WORDS = 4
FEW_SHARED = 1 / 3
PARAPHRASE_SCORE = 3

# CT, HbA1c and IgG have two capitals; b.i.d. has full stops. Roman numerals are numbers.
_ABBREVIATION = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:[A-Za-z]\.){2,}"
    r"|(?![IVX]+(?![A-Za-z]))(?=[a-z0-9]*[A-Z][a-z0-9]*[A-Z])[A-Za-z0-9]{2,6}(?![A-Za-z0-9]))"
)
_WORDS_IN_CAPITALS = re.compile(r"[A-Z]{2,}(?: [A-Z]{2,}){2}")


class Trait(IntFlag):
    """What a pair's text has. Maps store these numbers, so they never change."""

    NEGATION = 1
    NUMBERS = 2
    ABBREVIATION = 4
    SIDE = 8
    SHORT = 16
    FEW_SHARED_WORDS = 32
    MEDICATION = 64
    CUT = 128


@dataclass(frozen=True)
class BuiltInSlice:
    title: str
    rule: str
    trait: Trait
    least_score: float | None = None

    def members(self, traits: Integers, truth: Doubles) -> Mask:
        held: Mask = (traits & int(self.trait)) != 0
        return held if self.least_score is None else held & (truth >= self.least_score)


BUILT_IN_SLICES = (
    BuiltInSlice("Negation", "One sentence has a negation and the other none", Trait.NEGATION),
    BuiltInSlice(
        "Numbers or units differ", "Both have numbers, but other values or units", Trait.NUMBERS
    ),
    BuiltInSlice(
        "Abbreviations", "One has an abbreviation that the other lacks", Trait.ABBREVIATION
    ),
    BuiltInSlice("Left against right", "Both name a side, but not the same", Trait.SIDE),
    BuiltInSlice("Very short", f"One has at most {SHORT_WORDS} content words", Trait.SHORT),
    BuiltInSlice(
        "Paraphrase",
        f"Scored {PARAPHRASE_SCORE} or more, with under a third of the words shared",
        Trait.FEW_SHARED_WORDS,
        PARAPHRASE_SCORE,
    ),
    BuiltInSlice("Medication", "One names a drug", Trait.MEDICATION),
    BuiltInSlice("Cut at the token limit", "The run's encoder read only a part", Trait.CUT),
)


def traits_of(pair: TextPair, names_a_drug: Callable[[str], bool]) -> Trait:
    """Every trait but `CUT`, which only a model knows."""
    first, second = map(find_cues, pair)
    words = [topic_words(text) for text in pair]
    shared, either = set(words[0]) & set(words[1]), set(words[0]) | set(words[1])
    amounts = [(sorted(cues.numbers), sorted(cues.quantities)) for cues in (first, second)]
    found = {
        Trait.NEGATION: bool(first.negations) != bool(second.negations),
        Trait.NUMBERS: first.numbers and second.numbers and amounts[0] != amounts[1],
        Trait.ABBREVIATION: _has_lone_abbreviation(*pair) or _has_lone_abbreviation(*pair[::-1]),
        Trait.SIDE: first.sides and second.sides and set(first.sides) != set(second.sides),
        Trait.SHORT: min(map(len, words)) <= SHORT_WORDS,
        Trait.FEW_SHARED_WORDS: len(shared) < FEW_SHARED * len(either),
        Trait.MEDICATION: any(map(names_a_drug, pair)),
    }
    return Trait(sum(trait for trait, holds in found.items() if holds))


def _has_lone_abbreviation(text: str, other: str) -> bool:
    text, other = normalize(text), normalize(other).lower().replace(".", "")
    if text.isupper() and _WORDS_IN_CAPITALS.search(text):
        return False
    others = set(re.findall(r"[a-z0-9]+", other))
    return any(
        found.lower().replace(".", "") not in others for found in _ABBREVIATION.findall(text)
    )
