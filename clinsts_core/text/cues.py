"""Small words that change a clinical sentence's meaning: negation, side, numbers and units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from clinsts_core.text import words
from clinsts_core.text.tokens import Token, tokenize


class Cues(NamedTuple):
    """Each in its plain form, in the order of the text."""

    negations: tuple[str, ...]
    sides: tuple[str, ...]  # "left", "right" or "bilateral"
    numbers: tuple[str, ...]  # "two" and "2.0" both give "2"
    quantities: tuple[tuple[str, str], ...]  # (number, unit)

    @property
    def units(self) -> tuple[str, ...]:
        return tuple(unit for _, unit in self.quantities)


def find_cues(text: str) -> Cues:
    return cues_among(tokenize(text))


def cues_among(tokens: Sequence[Token]) -> Cues:
    forms = [token.dictionary_form or token.text for token in tokens]
    numbers = [
        (forms[place], _unit(tokens[place + 1 : place + 3]))
        for place, token in enumerate(tokens)
        if token.kind == "number"
    ]
    return Cues(
        negations=tuple(form for form in forms if form in words.NEGATIONS),
        sides=tuple(map(words.SIDES.__getitem__, _side_words(tokens))),
        numbers=tuple(number for number, _ in numbers),
        quantities=tuple((number, unit) for number, unit in numbers if unit),
    )


def _side_words(tokens: Sequence[Token]) -> list[str]:
    # UniDic keeps compounds such as 右肺 whole. With 両, many (両親, 両群) name no side.
    found = [token.text for token in tokens if token.text in words.SIDES or token.text[0] in "左右"]
    return [word if word in words.SIDES else word[0] for word in found]


def _unit(following: Sequence[Token]) -> str | None:
    # MeCab splits some units in two, and "5-mg" has a hyphen first.
    texts = [token.text for token in following]
    return words.UNITS.get("".join(texts).lstrip("-")) or words.UNITS.get("".join(texts[:1]))
