"""Decides which words of a sentence name a drug: known, unknown, or only seeming to."""

from __future__ import annotations

import re
from functools import cache
from itertools import chain
from typing import NamedTuple

from clinsts_core.medication.lexicon import Agents, Lexicon
from clinsts_core.medication.phrases import Phrase
from clinsts_core.medication.schedule import TIMING
from clinsts_core.medication.tokens import (
    CLOSE,
    DRUG,
    OPEN,
    STOP,
    WORD,
    Tokens,
    each_symbol,
    symbols,
    tokenize,
)
from clinsts_core.medication.words import KATAKANA, listed

DASH, SLASH, PLUS, DOT, OF, ON, FOR, WITH = each_symbol("DASH SLASH PLUS DOT OF ON FOR WITH")
TEST, TESTED, SUPPLEMENT, COLON, COMMA = each_symbol("TEST TESTED SUPPLEMENT COLON COMMA")
COMMON, OTHER = each_symbol("COMMON OTHER")
_VERBS = symbols("GIVE TAKING")
_BEFORE_NAME = _VERBS + symbols("STOP COMMA AND OR COLON THEN ON OF CLOSE MARK DASH")
_AFTER_NAME = symbols("FORM COUNT NUMBER ROUTE")
_FORMS = symbols("FORM COUNT")
_BEFORE_RESULT = re.compile(f"[{symbols('COMMON OF COLON AT OPEN DASH COMMA TESTED')}]{{0,3}}")
_JAPANESE_NAME = re.compile(f"{KATAKANA}{{3,}}|[一-鿿]")
_KANJI_RUN = re.compile(f"({KATAKANA}*)[一-鿿]+")
# Each element, and how the names of its salts begin.
_ELEMENTS = {"iron": "ferr", "calcium": "calcium ", "magnesium": "magnesium ", "zinc": "zinc "}
_CONTENT = re.compile(f"{OPEN}?{symbols('NUMBER MASS')}[{symbols('OF COMMON')}]{{0,2}}$")
_INFLECTED = ("ed", "ing", "ly", "tion", "ness", "ment")
_DRUG_UNITS = ("mg", "mcg", "g", "unit", "meq", "%")
_LONGEST_JAPANESE_NAME = 8
# A combination has at most this many ingredients, which also bounds the work of joining them.
_MOST_INGREDIENTS = 8


class Drug(NamedTuple):
    agents: Agents
    unknown: Agents = ()


def resolve_names(tokens: Tokens, phrases: list[Phrase], lexicon: Lexicon) -> list[Phrase]:
    """The sentence's phrases, with one "drug" phrase for each product that it names."""
    resolved: list[Phrase] = []
    last_drug: Phrase | None = None
    # Whether the last drug still lacks an amount, with nothing since to suggest another drug.
    waiting = False
    for index, phrase in enumerate(phrases):
        if phrase.kind == "drug":
            phrase.value = Drug(phrase.value)
            if last_drug is not None and _joins(tokens, last_drug, phrase, resolved, lexicon):
                continue
            if _is_measured(tokens, phrase, phrases[index + 1 : index + 2]):
                continue
            _take_unknown_ingredient(tokens, phrase)
            if tokens.japanese:
                _take_compound(tokens, phrase)
            last_drug, waiting = phrase, True
        elif phrase.kind == "separator":
            waiting = False
        elif tokens.at(phrase.first - 1) in WORD + CLOSE + COMMA or tokens.at(phrase.end) == OF:
            unknown = None if waiting else _unknown_name(tokens, phrases, index)
            if unknown is not None and unknown.first > phrase.first:
                resolved.append(phrase)
                phrase = unknown
            elif unknown is not None and (last_drug is None or last_drug.end <= unknown.first):
                resolved.append(unknown)
            if unknown is not None:
                last_drug, waiting = unknown, True
        if phrase.kind == "quantity":
            waiting = False
        resolved.append(phrase)
    return resolved


def agents_named(name: str, lexicon: Lexicon) -> Agents | None:
    """The ingredients, if this is a drug's name with nothing but salts and release forms."""
    tokens = tokenize(name, lexicon)
    if not tokens.symbols or tokens.symbols.strip(DRUG):
        return None
    if tokens.values[0][0] in listed("cations") and tokens.extents[0][0] > 0:
        return None  # 硫酸カリウム is not potassium with a salt
    first, *rest = tokens.values
    salts = (agents for agents in rest if agents[0] not in listed("cations"))
    return tuple(dict.fromkeys(chain(first, *salts)))


def is_ambiguous(tokens: Tokens, drug: Phrase) -> bool:
    """Whether this could be a test or a food, with no word beside it to say that it is taken."""
    return (
        tokens.folded(drug.first, drug.end) in listed("ambiguous")
        and tokens.at(drug.first - 1) not in _VERBS + ON
        and tokens.at(drug.end) not in SUPPLEMENT + (_VERBS if tokens.japanese else "")
    )


def _joins(
    tokens: Tokens, last: Phrase, new: Phrase, resolved: list[Phrase], lexicon: Lexicon
) -> bool:
    """Folds a brand, a salt or a further ingredient into the drug before it."""
    if new.first - last.end > 8:
        return False
    between = tokens.symbols[last.end : new.first]
    old, added = last.value.agents, new.value.agents
    both = tuple(dict.fromkeys(old + added))
    touching = resolved[-1] is last
    if not between and len(added) == 1 and added[0] in listed("cations"):
        return True
    if (
        added[0] in _ELEMENTS
        and _ELEMENTS[added[0]] in old[0]
        and (size := _CONTENT.search(between))
    ):
        # ferrous sulfate 325 mg (65 mg iron)
        if size[0].startswith(OPEN) and not touching:
            resolved.pop()
        return True
    if between.endswith(OPEN) and tokens.at(new.end) == CLOSE and not touching:
        return set(added) <= set(old)  # lisinopril 10 mg (Zestril)
    restates = len(both) == max(len(old), len(added)) or old == ("insulin",)
    if touching and (between in (OPEN, WORD + OPEN) or (restates and not between)):
        # Of a name and its gloss, the one that is an ingredient's own name is the surer.
        named = tokens.folded(new.first, new.end) == added[0] and len(old) == 1
        if named or len(added) > len(old) or old == ("insulin",) or last.value.unknown:
            last.value = new.value
        last.end = new.end + (tokens.at(new.end) == CLOSE and bool(between))
        return True
    # "Alternate oxycodone with Tylenol" names two drugs.
    known = frozenset(both) in lexicon.combinations and tokens.at(last.first - 1) != OTHER
    marked = between in (DASH, SLASH, PLUS)
    if not touching and between[-1:] in (DASH, SLASH, PLUS, WITH) and known and len(between) > 1:
        last.value = Drug(both)  # amoxicillin 875 mg-clavulanate 125 mg
        return True
    joined = marked or (known and between in ("", DOT, WITH))
    if joined and len(both) <= _MOST_INGREDIENTS:
        while resolved[-1] is not last:
            resolved.pop()
        last.value, last.end = Drug(both, last.value.unknown), new.end
        return True
    return False


def _take_unknown_ingredient(tokens: Tokens, drug: Phrase) -> None:
    """In "zorblax/metformin" the unknown half is kept."""
    for mark, word in ((drug.first - 1, drug.first - 2), (drug.end, drug.end + 1)):
        if tokens.at(mark) in (DASH, SLASH) and tokens.at(word) == WORD:
            name = tokens.values[word]
            if name.endswith(_stems()) and " " not in tokens.folded(*sorted((mark, word + 1))):
                agents = drug.value.agents
                agents = (name, *agents) if word < mark else (*agents, name)
                drug.value = Drug(agents, (name,))
                drug.first, drug.end = min(drug.first, word), max(drug.end, word + 1)


def _take_compound(tokens: Tokens, drug: Phrase) -> None:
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


def _is_measured(tokens: Tokens, drug: Phrase, following: list[Phrase]) -> bool:
    """Whether this is "serum calcium", "digoxin level" or "lithium 0.8 mmol/L"."""
    linked = tokens.at(drug.end) == DASH or (tokens.japanese and tokens.at(drug.end) == COMMON)
    after = drug.end + linked
    if tokens.at(after) == TEST:
        return True
    if following and (following[0].kind == "result" or _is_blood_level(drug, following[0])):
        return _BEFORE_RESULT.fullmatch(tokens.symbols, drug.end, following[0].first) is not None
    dosed = bool(following) and following[0].kind == "quantity" and following[0].first == drug.end
    return tokens.at(drug.first - 1) == TESTED and not dosed


def _is_blood_level(drug: Phrase, amount: Phrase) -> bool:
    monitored = drug.value.agents[0] in listed("monitored")
    return monitored and amount.kind == "quantity" and amount.value.unit == "mcg/ml"


def _unknown_name(tokens: Tokens, phrases: list[Phrase], index: int) -> Phrase | None:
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
            return directed and tokens.at(first - 1) in _VERBS + STOP
        shaped = len(after) > 1 and after[1].kind == "form"
        return unit in _DRUG_UNITS and (directed or shaped or anchor.value.unit in ("mg", "mcg"))
    if formed:
        return directed and tokens.at(first - 1) in _VERBS + STOP + ON
    if anchor.kind in ("each", "total"):
        return anchor.value is not None
    capital = tokens.text[tokens.span(first, end)[0]].isupper()
    return tokens.at(first - 1) in _VERBS + ON and (capital or anchor.kind == "route")


@cache
def _stems() -> tuple[str, ...]:
    return tuple(listed("stems"))
