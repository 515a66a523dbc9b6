"""Finds the drugs that the lexicon lacks, by their endings and by where they stand."""

from __future__ import annotations

import re
from functools import cache

from clinsts_core.medication.phrases import Drug, Phrase
from clinsts_core.medication.schedule import TIMING
from clinsts_core.medication.tokens import (
    CLOSE,
    DASH,
    OPEN,
    STOP,
    WORD,
    Tokens,
    each_symbol,
    symbols,
)
from clinsts_core.medication.words import KATAKANA, listed

DOT, FOR, OF, ON, SLASH = each_symbol("DOT FOR OF ON SLASH")
VERBS = symbols("GIVE TAKING")
_BEFORE_NAME = VERBS + symbols("STOP COMMA AND OR COLON THEN ON OF CLOSE MARK DASH")
_AFTER_NAME = symbols("FORM COUNT NUMBER ROUTE")
_FORMS = symbols("FORM COUNT")
_JAPANESE_NAME = re.compile(f"{KATAKANA}{{3,}}|[一-鿿]")
_KANJI_RUN = re.compile(f"({KATAKANA}*)[一-鿿]+")
_INFLECTED = ("ed", "ing", "ly", "tion", "ness", "ment")
_DRUG_UNITS = ("mg", "mcg", "g", "unit", "meq", "%")
_LONGEST_JAPANESE_NAME = 8


def take_unknown_ingredient(tokens: Tokens, drug: Phrase) -> None:
    """In "zorblax/metformin" the unknown half is kept."""
    for mark, word in ((drug.first - 1, drug.first - 2), (drug.end, drug.end + 1)):
        if tokens.at(mark) in (DASH, SLASH) and tokens.at(word) == WORD:
            name = tokens.values[word]
            if name.endswith(_stems()) and " " not in tokens.folded(*sorted((mark, word + 1))):
                agents = drug.value.agents
                agents = (name, *agents) if word < mark else (*agents, name)
                drug.value = Drug(agents, (name,))
                drug.first, drug.end = min(drug.first, word), max(drug.end, word + 1)


def take_compound(tokens: Tokens, drug: Phrase) -> None:
    """乳酸カルシウム is not calcium, nor 抑肝散加陳皮半夏 yokukansan: each is unknown."""
    name = tokens.folded(drug.first, drug.end)
    if name not in listed("ambiguous") and name[-1] not in "湯散":
        return
    first, end = drug.first, drug.end
    while first > drug.first - _LONGEST_JAPANESE_NAME and tokens.at(first - 1) == WORD:
        first -= 1
    while end < drug.end + _LONGEST_JAPANESE_NAME and tokens.at(end) == WORD:
        end += 1
    compound = tokens.folded(first, end)
    if compound != name and " " not in compound and tokens.at(end) in _AFTER_NAME:
        drug.first, drug.end, drug.value = first, end, Drug((compound,), (compound,))


def unknown_name(tokens: Tokens, phrases: list[Phrase], index: int) -> Phrase | None:
    """A word that the lexicon lacks, standing where only a drug's name would."""
    anchor = phrases[index]
    if anchor.kind not in ("quantity", "form", "route", "frequency", "daily", "each", "total"):
        return None
    directed = any(
        phrase.kind in TIMING or phrase.kind == "route" for phrase in phrases[index + 1 : index + 6]
    )
    floor = phrases[index - 1].end if index else 0
    if tokens.at(anchor.end) == OF and tokens.at(anchor.first - 1) != WORD:
        if anchor.kind != "quantity" or tokens.at(anchor.end + 1) != WORD or not directed:
            return None
        first, end = anchor.end + 1, anchor.end + 2
    else:
        end = anchor.first
        if tokens.at(end - 1) == CLOSE and tokens.at(end - 3) == OPEN:
            end -= 3  # zorblax [ZORBA] 10 mg
        if end <= floor or tokens.at(end - 1) != WORD:
            return None
        first = _start_of_name(tokens, end, floor)
        if not _is_prescribed(tokens, first, end, phrases[index : index + 2], directed):
            return None
    name = tokens.folded(first, end)
    if (
        len(name) < (2 if tokens.japanese else 3)
        or name.endswith(_INFLECTED)
        or tokens.at(first - 1) == FOR
    ):
        return None
    return Phrase("drug", first, end, Drug((name,), (name,)))


def _start_of_name(tokens: Tokens, end: int, floor: int) -> int:
    first = end - 1
    if not tokens.values[first].isascii() and len(tokens.values[first]) == 1:
        earliest = max(0, end - _LONGEST_JAPANESE_NAME)
        while first > earliest and _KANJI_RUN.fullmatch(tokens.folded(first - 1, end)):
            first -= 1
    elif first > floor and tokens.at(first - 1) == WORD:
        earlier = tokens.values[first - 1]
        if tokens.values[first].isascii() and len(earlier) > 2 and not earlier.isascii():
            return first - 1  # ゾルブラックスLA
        opens = tokens.at(first - 2) in _BEFORE_NAME
        if opens and earlier.isascii() and not earlier.endswith((*_INFLECTED, "s")):
            return first - 1
        third = tokens.symbols[max(first - 2, floor) : first] == WORD * 2
        if third and tokens.at(first - 3) == STOP and tokens.at(end) in _FORMS:
            words = tokens.values[first - 2 : end]
            if all(word.isascii() and not word.endswith((*_INFLECTED, "s")) for word in words):
                return first - 2  # Zorblax Active Relief tablets
    elif first - 1 > floor and tokens.symbols[first - 2 : first] == WORD + DOT:
        return first - 2 if len(tokens.values[first - 2]) > 1 else first
    return first


def _is_prescribed(
    tokens: Tokens, first: int, end: int, after: list[Phrase], directed: bool
) -> bool:
    anchor, name = after[0], tokens.folded(first, end)
    formed = anchor.kind == "form"
    if not name.isascii() and tokens.japanese:
        if not _JAPANESE_NAME.match(name) or (anchor.kind == "route" and not directed):
            return False
        if "一" <= name[-1] <= "鿿":
            return directed and (name[-1] in "湯丸酸" or (formed and len(after) > 1))
        if formed:
            return directed or (len(after) > 1 and after[1].kind == "quantity")
    if name.endswith(_stems()):
        return True
    if anchor.kind == "quantity":
        unit = (anchor.value.unit or "").partition("/")[0]
        if anchor.value.counted:
            return directed and (tokens.japanese or tokens.at(first - 1) in _BEFORE_NAME)
        if unit == "ml":
            return directed and tokens.at(first - 1) in VERBS + STOP
        shaped = len(after) > 1 and after[1].kind == "form"
        return unit in _DRUG_UNITS and (directed or shaped or anchor.value.unit in ("mg", "mcg"))
    if formed:
        return directed and tokens.at(first - 1) in VERBS + STOP + ON
    if anchor.kind in ("each", "total"):
        return anchor.value is not None
    capital = tokens.text[tokens.span(first, end)[0]].isupper()
    return tokens.at(first - 1) in VERBS + ON and (capital or anchor.kind == "route")


@cache
def _stems() -> tuple[str, ...]:
    return tuple(listed("stems"))
