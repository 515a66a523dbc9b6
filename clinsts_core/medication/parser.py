"""Reads prescriptions from English or Japanese text.

Text becomes tokens (tokens.py), tokens become phrases (grammar.py), and this module decides
which drug each phrase belongs to. The words and rules themselves are in data/.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from clinsts_core.medication.allergies import find_allergens, is_allergy_heading
from clinsts_core.medication.directions import build_mentions
from clinsts_core.medication.grammar import find_phrases
from clinsts_core.medication.lexicon import Lexicon, bundled_lexicon
from clinsts_core.medication.mention import Mention
from clinsts_core.medication.names import is_ambiguous, resolve_names
from clinsts_core.medication.phrases import Phrase
from clinsts_core.medication.relevance import DIRECTIONS, is_scheduled, relevant_phrases
from clinsts_core.medication.schedule import FREQUENCIES, TIMING
from clinsts_core.medication.tokens import STOP, WORD, Tokens, each_symbol, symbols, tokenize

GIVE, OF, OVER = each_symbol("GIVE OF OVER")

Order = tuple[Phrase | None, list[Phrase]]
# What follows the verb in "take a walk" and "take your temperature".
_OTHER_OBJECT = re.compile(f"[{symbols('A COMMON')}]?{WORD}")
# A bound on how far a rule looks, which keeps the work in proportion to the text.
_MOST_SHARED_PHRASES = 8


def parse(text: str, lexicon: Lexicon | None = None) -> list[Mention]:
    """Each prescription in the text, in order."""
    lexicon = lexicon or bundled_lexicon()
    tokens = tokenize(text, lexicon)
    orders: list[Order] = []
    fragment: list[Phrase] = []
    follows_order = under_allergies = False
    for sentence in _sentences(find_phrases(tokens)):
        phrases = relevant_phrases(tokens, resolve_names(tokens, sentence, lexicon))
        if any(phrase.kind == "drug" for phrase in phrases):
            if follows_order:
                phrases = _after_leftovers(phrases, orders[-1][1])
            found = _prescribed(tokens, phrases, under_allergies)
            under_allergies = under_allergies and not found
            orders += found
            follows_order, fragment = bool(found), []
            continue
        under_allergies = is_allergy_heading(tokens, sentence)
        # The full stop in "2 g. IV daily" ends no sentence.
        is_fragment = [p.kind for p in phrases if p.kind != "limit"] == ["quantity"]
        phrases, fragment = fragment + phrases, []
        if follows_order and _continues(tokens, phrases):
            orders[-1][1].extend(phrases)
        elif _stands_alone(tokens, phrases):
            orders.append((None, phrases))
            follows_order = True
        elif is_fragment and _other_words(tokens, phrases) == 0:
            fragment = phrases[-2:]
        elif any(phrase.kind in ("elsewhere", "allergy") for phrase in sentence):
            follows_order = False
    if tokens.japanese:
        _share_directions(orders)
    return [mention for order in orders for mention in build_mentions(tokens, *order)]


def mentions_medication(text: str, lexicon: Lexicon | None = None) -> bool:
    """Whether the text names a drug, other than as a laboratory value or an allergy."""
    return any(mention.agents for mention in parse(text, lexicon))


def _sentences(phrases: list[Phrase]) -> Iterator[list[Phrase]]:
    start = 0
    for index, phrase in enumerate(phrases):
        if phrase.kind == "stop":
            if index > start:
                yield phrases[start:index]
            start = index + 1
    if start < len(phrases):
        yield phrases[start:]


def _after_leftovers(phrases: list[Phrase], earlier: list[Phrase]) -> list[Phrase]:
    """In "A 5 mg. Take one daily, and B", the second sentence begins with A's directions."""
    kinds = [phrase.kind for phrase in phrases]
    head = kinds[: kinds.index("drug")]
    if "separator" not in head or is_scheduled(earlier):
        return phrases
    cut = len(head) - head[::-1].index("separator")
    if "quantity" not in head[:cut]:
        return phrases
    earlier += phrases[:cut]
    return phrases[cut:]


def _prescribed(tokens: Tokens, phrases: list[Phrase], under_allergies: bool) -> list[Order]:
    """Gives each drug its phrases, and leaves out allergies and doubtful names."""
    positions = [index for index, phrase in enumerate(phrases) if phrase.kind == "drug"]
    cuts = [_cut(tokens, phrases, *pair) for pair in pairwise(positions)]
    allergens = find_allergens(tokens, phrases, under_allergies)
    tested = any(phrase.kind == "elsewhere" for phrase in phrases)
    seen: set[tuple[str, ...]] = set()
    orders: list[Order] = []
    for position, start, end in zip(positions, [0, *cuts], [*cuts, len(phrases)], strict=True):
        drug, own = phrases[position], phrases[start:end]
        if position in allergens:
            if not is_scheduled(own):
                continue
        elif is_ambiguous(tokens, drug) and not _is_directed(own):
            listed_with_drug = orders and tokens.at(drug.end) not in symbols("NUMBER COMMON OF")
            if not listed_with_drug or tested:
                continue
        elif orders and _is_landmark(tokens, drug, own) and is_scheduled(orders[-1][1]):
            orders[-1][1].extend(phrase for phrase in own if phrase is not drug)
            continue
        elif drug.value.agents in seen and not any(p.kind in DIRECTIONS for p in own):
            continue
        seen.add(drug.value.agents)
        if orders and any(p.kind == "both" for p in own) and not is_scheduled(orders[-1][1]):
            orders[-1][1].extend([p for p in own if p.kind in TIMING][:_MOST_SHARED_PHRASES])
        orders.append((drug, own))
    return orders


def _is_landmark(tokens: Tokens, drug: Phrase, own: list[Phrase]) -> bool:
    """ "An hour before cisplatin" says when another drug is taken."""
    dosed = any(phrase.kind == "quantity" and phrase.first >= drug.end for phrase in own)
    return tokens.at(drug.first - 1) == OVER and not dosed


def _is_directed(phrases: list[Phrase]) -> bool:
    return any(
        phrase.kind in ("form", "route", "frequency", "daily", "prn")
        or (phrase.kind == "quantity" and phrase.value.unit not in (None, "%"))
        for phrase in phrases
    )


def _cut(tokens: Tokens, phrases: list[Phrase], drug: int, next_drug: int) -> int:
    """Where the second drug's phrases begin."""
    for index in range(next_drug - 1, drug, -1):
        if phrases[index].kind in ("separator", "then"):
            return index + 1
        if phrases[index].kind == "verb" and tokens.japanese:
            return index + 1
    before = phrases[next_drug - 1]
    if before.kind == "quantity" and tokens.at(before.end) == OF:
        return next_drug - 1
    return next_drug


def _other_words(tokens: Tokens, phrases: list[Phrase]) -> int:
    """How many words of the sentence are no part of any direction."""
    start = tokens.symbols.rfind(STOP, 0, phrases[0].first) + 1
    end = tokens.symbols.find(STOP, phrases[-1].end)
    inside = sum(tokens.symbols.count(WORD, phrase.first, phrase.end) for phrase in phrases)
    return tokens.symbols.count(WORD, start, end if end >= 0 else None) - inside


def _stands_alone(tokens: Tokens, phrases: list[Phrase]) -> bool:
    """Whether a sentence with no drug is a direction, and not "smokes a pack a day"."""
    kinds = {phrase.kind for phrase in phrases}
    if not kinds & DIRECTIONS:
        return False
    timed = bool(kinds & TIMING)
    given = any(
        phrase.kind == "verb"
        and tokens.symbols[phrase.first] == GIVE
        and not _OTHER_OBJECT.match(tokens.symbols, phrase.end)
        for phrase in phrases
    )
    units = {p.value.unit for p in phrases if p.kind == "quantity" and p.value.role != "strength"}
    if units - {None, "ml", "l", "%", "g", "unit", "piece", "patch"}:
        return timed or given or "route" in kinds or "duration" in kinds
    if not (kinds & FREQUENCIES or "prn" in kinds):
        return given and bool(units)
    if "route" in kinds and (not tokens.japanese or _other_words(tokens, phrases) <= 5):
        return True
    if given and (units or "form" in kinds):
        return True
    ends = tokens.at(phrases[-1].end) == STOP
    loose = given or (tokens.japanese and "prn" in kinds and ends)
    return _other_words(tokens, phrases) <= (4 if loose else 0)


def _continues(tokens: Tokens, phrases: list[Phrase]) -> bool:
    """Whether a sentence with no drug goes on with the directions before it."""
    if not any(phrase.kind in DIRECTIONS for phrase in phrases):
        return False
    if phrases[0].kind == "then":
        return True
    return _stands_alone(tokens, phrases) or _other_words(tokens, phrases) == 0


def _share_directions(orders: list[Order]) -> None:
    """In a Japanese prescription, one line of directions serves the drugs listed above it."""
    shared: list[Phrase] = []
    for _, phrases in reversed(orders):
        timing = [phrase for phrase in phrases if phrase.kind in TIMING]
        if timing:
            shared = timing[:_MOST_SHARED_PHRASES]
        elif any(phrase.kind == "quantity" for phrase in phrases):
            phrases += shared
        else:
            shared = []
