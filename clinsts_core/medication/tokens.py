"""Turns text into tokens, each written as one character that stands for its word class.

The grammar's rules are then regular expressions over a string of a dozen or so characters.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from clinsts_core.medication.lexicon import Lexicon
from clinsts_core.medication.words import (
    END,
    JAPANESE,
    Trie,
    add_phrase,
    data_table,
    fold,
    listed,
    longest_phrase,
    word_pattern,
    words_of,
)

_CLASSES = sorted(
    {"DRUG", "WORD", "MARK", *data_table("english")["words"], *data_table("japanese")["words"]}
)
SYMBOLS = {name: chr(0x80 + number) for number, name in enumerate(_CLASSES)}


def each_symbol(names: str) -> list[str]:
    return [SYMBOLS[name] for name in names.split()]


def symbols(names: str) -> str:
    """The symbols side by side: a set to test with `in`, or a sequence to compare with."""
    return "".join(each_symbol(names))


DRUG, WORD, MARK, NUMBER, SKIP, STOP, COMMON = each_symbol("DRUG WORD MARK NUMBER SKIP STOP COMMON")
OPEN, CLOSE, COUNT, AND, DASH = each_symbol("OPEN CLOSE COUNT AND DASH")
_ABBREVIATED = symbols("MASS VOLUME COUNT ROUTE RATE PERIOD PRN TIME CLOCK OD DAYS MEALS")
_AFTER_ROMAN_ONE = symbols("COUNT ROUTE RATE OD ON TIME")
# Prescribers write one as i or T.
_ONES = ("i", "t")
_DIRECTING = symbols("RATE ROUTE PRN EVERY PERIODIC ONCE GIVE")
# Names that the brand after them makes more exact.
_FAMILIES = (("insulin",), ("vitamin d",), ("penicillin",), ("iron",))
_LONGEST_BRAND = 16
_LONGEST_ABBREVIATION = 4
# Anything longer is an identifier, and might not fit a float.
_MOST_DIGITS = 15


@dataclass(slots=True)
class Tokens:
    text: str
    japanese: bool
    symbols: str
    values: list[Any]
    # Each token's first word and the word after its last, as positions in `words`.
    extents: list[tuple[int, int]]
    words: list[re.Match[str]]
    sources: Sequence[tuple[int, int]] | None

    def folded(self, first: int, end: int) -> str:
        start, stop = self._folded_span(first, end)
        return self.words[0].string[start:stop]

    def span(self, first: int, end: int) -> tuple[int, int]:
        """Where the tokens from `first` up to `end` stand in the text as typed."""
        start, stop = self._folded_span(first, end)
        if self.sources is None:
            return start, stop
        return self.sources[start][0], self.sources[stop - 1][1]

    def at(self, position: int) -> str:
        """The symbol there. Beyond either end of the text lies a full stop."""
        return self.symbols[position] if 0 <= position < len(self.symbols) else STOP

    def _folded_span(self, first: int, end: int) -> tuple[int, int]:
        words, extents = self.words, self.extents
        return words[extents[first][0]].start(), words[extents[end - 1][1] - 1].end()


@cache
def vocabulary(japanese: bool) -> Trie:
    trie: Trie = {"\n": {"": (STOP, None)}}
    for language in ("english", "japanese") if japanese else ("english",):
        for name, phrase, value in _entries(data_table(language)["words"]):
            add_phrase(trie, words_of(phrase), (SYMBOLS[name], value))
            if phrase in listed("dotted"):
                add_phrase(trie, words_of(".".join(phrase)), (SYMBOLS[name], value))
    return trie


def _entries(table: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    for name, entry in table.items():
        for key, phrases in ({"": entry} if isinstance(entry, str) else entry).items():
            value = float(Fraction(key)) if key[:1].isdigit() else key or None
            for phrase in phrases.split("|"):
                yield name, phrase, value


def tokenize(text: str, lexicon: Lexicon) -> Tokens:
    folded, sources = fold(text)
    japanese = not folded.isascii() and JAPANESE.search(folded) is not None
    matches = list(word_pattern().finditer(folded))
    words = [match[0] for match in matches]
    phrases, names = vocabulary(japanese), lexicon.trie
    counters = data_table("japanese" if japanese else "english")["counters"]
    found: list[str] = []
    values: list[Any] = []
    extents: list[tuple[int, int]] = []
    position, count = 0, len(words)
    while position < count:
        word = words[position]
        meaning, end = None, 0
        if word in phrases:
            meaning, end = longest_phrase(phrases[word], words, position)
        if word in names:
            agents, name_end = longest_phrase(names[word], words, position)
            if name_end > end:
                meaning, end = (DRUG, agents), name_end
        if meaning is None:
            meaning, end = _unlisted(word), position + 1
        symbol, value = meaning
        start, position = position, end
        if symbol == SKIP:
            continue
        if word == "[" and found[-1:] == [DRUG] and values[-1] not in _FAMILIES:
            position = _after_brand(words, end)
            if position > end:
                continue
        if found:
            if symbol == WORD and found[-1] == NUMBER and word in counters:
                sure = japanese or word not in listed("doubtful_counters")
                if sure or (folded[matches[start].start() - 1] == " " and _directs(words, end)):
                    symbol, value = COUNT, counters[word]
            elif symbol == NUMBER and _joins_number(found, values, extents, words, start, value):
                extents[-1] = (extents[-1][0], end)
                continue
            if (
                symbol == CLOSE
                and found[-3:] == [NUMBER, OPEN, NUMBER]
                and values[-3] == values[-1]
            ):
                del found[-2:], values[-2:], extents[-2:]  # "two (2)" is one number
                continue
            if word == "." and found[-1] in _ABBREVIATED and end < count:
                following = matches[end].start()
                typed = text[following if sources is None else sources[following][0]]
                if len(words[start - 1]) <= _LONGEST_ABBREVIATION and not typed.isupper():
                    continue
            if (
                symbol in _AFTER_ROMAN_ONE
                and found[-1] in COMMON + WORD
                and words[start - 1] in _ONES
            ):
                found[-1], values[-1] = NUMBER, 1.0
        found.append(symbol)
        values.append(value)
        extents.append((start, end))
    return Tokens(text, japanese, "".join(found), values, extents, matches, sources)


def _directs(words: list[str], position: int) -> bool:
    """Whether the word there begins a direction, as "po" and "daily" do."""
    meanings = vocabulary(False).get(words[position], {}) if position < len(words) else {}
    return meanings.get(END, (WORD,))[0] in _DIRECTING


def _after_brand(words: list[str], position: int) -> int:
    """Passes over the brand in "aspirin [ADULT LOW DOSE]", whose words could mean anything."""
    inside = words[position : position + _LONGEST_BRAND]
    if "]" not in inside or not inside[0].isalpha():
        return position
    return position if _directs(words, position) else position + inside.index("]") + 1


def _unlisted(word: str) -> tuple[str, Any]:
    if word[-1] in "0123456789" and len(word) <= _MOST_DIGITS:
        # Three digits after a comma are thousands; fewer are decimals.
        decimal_comma = "," in word[-3:]
        return NUMBER, float(word.replace(",", "." if decimal_comma else ""))
    if word[0] == "「":
        return SKIP, None
    if "ぁ" <= word <= "ゖ":
        return COMMON, None
    return (WORD, word) if word.isalpha() else (MARK, None)


def _joins_number(
    found: list[str],
    values: list[Any],
    extents: list[tuple[int, int]],
    words: list[str],
    start: int,
    value: float,
) -> bool:
    """Adds this number to the one before it where the two are one: 1 1/2, twenty-five, 1錠半."""
    word = words[start]
    if word == "半" and found[-2:] == [NUMBER, COUNT]:
        values[-2] += value
        return True
    joined = found[-1] in (AND, DASH)
    last = -2 if joined else -1
    if len(found) < -last or found[last] != NUMBER:
        return False
    before = values[last]
    if value in (0.25, 0.5, 0.75) and "." not in word and before in (1, 2, 3, 4):
        total: float | None = before + value
    elif word.isalpha() and words[extents[last][0]].isalpha():
        total = _spelt_total(before, value, found[-1] == AND)
    else:
        return False
    if total is None:
        return False
    if joined:
        del found[-1], values[-1], extents[-1]
    values[-1] = total
    return True


def _spelt_total(before: float, value: float, after_and: bool) -> float | None:
    if value in (100, 1000) and before < value:
        return before * value
    tens = 20 <= before < 100 and before % 10 == 0 and 1 <= value < 10 and not after_and
    hundreds = before % 100 == 0 and value < before
    return before + value if tens or hundreds else None
