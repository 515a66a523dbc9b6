"""Decides which words of a sentence name a drug: known, unknown, or only seeming to."""

from __future__ import annotations

import re
from itertools import chain

from clinsts_core.medication.lexicon import Agents, Lexicon
from clinsts_core.medication.phrases import Drug, Phrase
from clinsts_core.medication.tokens import (
    CLOSE,
    COMMON,
    DASH,
    DRUG,
    OPEN,
    WORD,
    Tokens,
    each_symbol,
    symbols,
    tokenize,
)
from clinsts_core.medication.unknown_names import (
    VERBS,
    take_compound,
    take_unknown_ingredient,
    unknown_name,
)
from clinsts_core.medication.words import listed

COMMA, DOT, OF, ON, OTHER, PLUS = each_symbol("COMMA DOT OF ON OTHER PLUS")
SLASH, SUPPLEMENT, TEST, TESTED, WITH = each_symbol("SLASH SUPPLEMENT TEST TESTED WITH")
_BEFORE_RESULT = re.compile(f"[{symbols('COMMON OF COLON AT OPEN DASH COMMA TESTED')}]{{0,3}}")
# Each element, and how the names of its salts begin.
_ELEMENTS = {"iron": "ferr", "calcium": "calcium ", "magnesium": "magnesium ", "zinc": "zinc "}
_CONTENT = re.compile(f"{OPEN}?{symbols('NUMBER MASS')}[{symbols('OF COMMON')}]{{0,2}}$")
# A combination has at most this many ingredients, which also bounds the work of joining them.
_MOST_INGREDIENTS = 8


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
            take_unknown_ingredient(tokens, phrase)
            if tokens.japanese:
                take_compound(tokens, phrase)
            last_drug, waiting = phrase, True
        elif phrase.kind == "separator":
            waiting = False
        elif tokens.at(phrase.first - 1) in WORD + CLOSE + COMMA or tokens.at(phrase.end) == OF:
            unknown = None if waiting else unknown_name(tokens, phrases, index)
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
        and tokens.at(drug.first - 1) not in VERBS + ON
        and tokens.at(drug.end) not in SUPPLEMENT + (VERBS if tokens.japanese else "")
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
