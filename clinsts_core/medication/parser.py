"""Reads prescriptions from English or Japanese text.

Text becomes tokens (tokens.py), tokens become phrases (phrases.py), and this module decides
which drug each phrase belongs to. The words and rules themselves are in data/.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from clinsts_core.medication.directions import build_mentions
from clinsts_core.medication.lexicon import Lexicon, bundled_lexicon
from clinsts_core.medication.mention import Mention
from clinsts_core.medication.names import is_ambiguous, resolve_names
from clinsts_core.medication.phrases import Phrase, find_phrases
from clinsts_core.medication.schedule import FREQUENCIES, TIMING
from clinsts_core.medication.tokens import (
    AND,
    DRUG,
    OPEN,
    STOP,
    WORD,
    Tokens,
    each_symbol,
    symbols,
    tokenize,
)

Order = tuple[Phrase | None, list[Phrase]]

GIVE, OF, COMMON, COLON, TO, OVER = each_symbol("GIVE OF COMMON COLON TO OVER")
_BEFORE_COUNT = symbols(
    "GIVE TAKING STOP COMMA DASH COLON THEN AND OPEN CLOSE FORM COUNT MASS DRUG ROUTE TO"
    " NUMBER VOLUME PERCENT PERIODIC TIME"
)
_BEFORE_STRENGTH = symbols("DRUG FORM COUNT")
# What follows the verb in "take a walk" and "take your temperature".
_OTHER_OBJECT = re.compile(f"[{symbols('A COMMON')}]?{WORD}")
_DIRECTIONS = TIMING | {"quantity", "route", "form", "duration"}
_LARGEST_BARE_COUNT = 6
_LARGEST_ORDERED_COUNT = 12
_SHORT_SENTENCE = 10
# Directions further than this many other words from their drug are about something else.
_FURTHEST_WORDS = 6
# Bounds on how far a rule looks, which keep the work in proportion to the text.
_MOST_SHARED_PHRASES = 8
_MOST_RECENT_PHRASES = 24


def parse(text: str, lexicon: Lexicon | None = None) -> list[Mention]:
    """Each prescription in the text, in order."""
    lexicon = lexicon or bundled_lexicon()
    tokens = tokenize(text, lexicon)
    orders: list[Order] = []
    fragment: list[Phrase] = []
    follows_order = under_allergies = False
    for sentence in _sentences(find_phrases(tokens)):
        phrases = _relevant(tokens, resolve_names(tokens, sentence, lexicon))
        if any(phrase.kind == "drug" for phrase in phrases):
            if follows_order:
                phrases = _after_leftovers(phrases, orders[-1][1])
            found = _prescribed(tokens, phrases, under_allergies)
            under_allergies = under_allergies and not found
            orders += found
            follows_order, fragment = bool(found), []
            continue
        under_allergies = _is_allergy_heading(tokens, sentence)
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


def _relevant(tokens: Tokens, phrases: list[Phrase]) -> list[Phrase]:
    """Settles what bare numbers mean, and drops the "twice a day" of "walks twice a day"."""
    kept: list[Phrase] = []
    muted = named = False
    last_end = phrases[0].first if phrases else 0
    for index, phrase in enumerate(phrases):
        kind = phrase.kind
        if kind == "number" and not _settle_number(tokens, phrases, index):
            continue
        if kind == "when":
            kind = phrase.kind = "prn" if _is_condition(tokens, phrases, phrase) else "aside"
        if kind in ("each", "total"):
            _give_role(phrase, kept, phrases[index + 1 : index + 2])
            continue
        if kind == "drug" and not named:
            named = True
            if tokens.symbols.count(WORD, last_end, phrase.first) > _FURTHEST_WORDS:
                kept = [earlier for earlier in kept if earlier.kind not in _DIRECTIONS]
        if kind in ("drug", "verb") or (kind == "then" and tokens.at(phrase.end) != WORD):
            muted = False
        elif kind == "elsewhere":
            muted = True
        elif kind == "separator" and not tokens.japanese:
            muted = muted or _starts_clause(tokens, phrase, kept)
        elif tokens.symbols.count(WORD, last_end, phrase.first) > _FURTHEST_WORDS * (
            1 + tokens.japanese
        ):
            muted = True
        last_end = phrase.end
        if not muted or kind in ("separator", "allergy", "elsewhere"):
            kept.append(phrase)
    return kept


def _starts_clause(tokens: Tokens, separator: Phrase, earlier: list[Phrase]) -> bool:
    """ "And swims daily" turns to something else, but "swish and spit daily" does not."""
    if tokens.symbols[separator.first : separator.end + 1] != AND + WORD:
        return False
    return tokens.values[separator.end].endswith(("s", "ed", "ing")) or _is_scheduled(earlier[-4:])


def _give_role(marker: Phrase, earlier: list[Phrase], later: list[Phrase]) -> None:
    """ "1回" and "1日" say what the amount after them is; "/day" what the one before it is."""
    neighbours = earlier[-1:] if marker.value is None else later
    if neighbours and neighbours[0].kind == "quantity" and marker.value in (None, 1):
        neighbours[0].value.role = marker.kind


def _settle_number(tokens: Tokens, phrases: list[Phrase], index: int) -> bool:
    """A number with no unit is a count in "take two daily" and a strength in "Lasix 40 daily"."""
    phrase = phrases[index]
    quantity, before, following = phrase.value, tokens.at(phrase.first - 1), tokens.at(phrase.end)
    after = phrases[index + 1] if index + 1 < len(phrases) else None
    near = after is not None and after.first - phrase.end <= 3 and following != WORD
    kind = after.kind if after is not None and near else None
    largest = _LARGEST_ORDERED_COUNT if before == GIVE else _LARGEST_BARE_COUNT
    small = max(quantity.numbers) <= largest and not quantity.slashed and not tokens.japanese
    named = tokens.at(phrase.first - 1 - (before == OPEN)) in _BEFORE_STRENGTH
    if named and after is not None and kind == "quantity" and after.value.counted:
        small = False  # Ambien 5 1 tablet
    if small and before in _BEFORE_COUNT:
        ordered = before == GIVE and following != WORD
        quantity.counted = kind in _DIRECTIONS or ordered or (following == DRUG and before != STOP)
        settled = bool(quantity.counted)
    else:
        quantity.role = "strength"
        measured = before == DRUG and index > 0 and is_ambiguous(tokens, phrases[index - 1])
        directed = kind in _DIRECTIONS or kind in ("each", "total", "number") or quantity.slashed
        settled = named and directed and not measured and not _names_insulin(phrases, index)
    phrase.kind = "quantity" if settled else "aside"
    return settled


def _names_insulin(phrases: list[Phrase], index: int) -> bool:
    """The 30 of "NovoMix 30 18 units" is the mixture, and part of the name."""
    if not 0 < index < len(phrases) - 1 or phrases[index - 1].kind != "drug":
        return False
    is_insulin: bool = phrases[index - 1].value.agents[0].startswith("insulin")
    return is_insulin and phrases[index + 1].kind == "quantity" and not phrases[index].value.slashed


def _is_condition(tokens: Tokens, phrases: list[Phrase], phrase: Phrase) -> bool:
    """Whether 時 makes a dose as-needed, as in 疼痛時, and is not just a story's "when"."""
    following = (
        tokens.folded(phrase.end, phrase.end + 1) if phrase.end < len(tokens.symbols) else ""
    )
    if phrases[-1].end - phrases[0].first <= _SHORT_SENTENCE and following != "の":
        return True
    return any(p.kind in ("quantity", "limit") for p in phrases[:_MOST_RECENT_PHRASES])


def _after_leftovers(phrases: list[Phrase], earlier: list[Phrase]) -> list[Phrase]:
    """In "A 5 mg. Take one daily, and B", the second sentence begins with A's directions."""
    kinds = [phrase.kind for phrase in phrases]
    head = kinds[: kinds.index("drug")]
    if "separator" not in head or _is_scheduled(earlier):
        return phrases
    cut = len(head) - head[::-1].index("separator")
    if "quantity" not in head[:cut]:
        return phrases
    earlier += phrases[:cut]
    return phrases[cut:]


def _is_scheduled(phrases: list[Phrase]) -> bool:
    return any(p.kind in FREQUENCIES or p.kind == "prn" for p in phrases[-_MOST_RECENT_PHRASES:])


def _prescribed(tokens: Tokens, phrases: list[Phrase], under_allergies: bool) -> list[Order]:
    """Gives each drug its phrases, and leaves out allergies and doubtful names."""
    positions = [index for index, phrase in enumerate(phrases) if phrase.kind == "drug"]
    cuts = [_cut(tokens, phrases, *pair) for pair in pairwise(positions)]
    allergens = _allergens(tokens, phrases, under_allergies)
    tested = any(phrase.kind == "elsewhere" for phrase in phrases)
    seen: set[tuple[str, ...]] = set()
    orders: list[Order] = []
    for position, start, end in zip(positions, [0, *cuts], [*cuts, len(phrases)], strict=True):
        drug, own = phrases[position], phrases[start:end]
        if position in allergens:
            if not _is_scheduled(own):
                continue
        elif is_ambiguous(tokens, drug) and not _is_directed(own):
            listed_with_drug = orders and tokens.at(drug.end) not in symbols("NUMBER COMMON OF")
            if not listed_with_drug or tested:
                continue
        elif orders and _is_landmark(tokens, drug, own) and _is_scheduled(orders[-1][1]):
            orders[-1][1].extend(phrase for phrase in own if phrase is not drug)
            continue
        elif drug.value.agents in seen and not any(p.kind in _DIRECTIONS for p in own):
            continue
        seen.add(drug.value.agents)
        if orders and any(p.kind == "both" for p in own) and not _is_scheduled(orders[-1][1]):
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


def _allergens(tokens: Tokens, phrases: list[Phrase], listing: bool) -> set[int]:
    """The positions of the drugs in "allergic to A and B" and in "A and B allergy"."""
    found: set[int] = set()
    run: list[int] = []
    reach = 8 if tokens.japanese else 3
    for index, phrase in enumerate(phrases):
        if phrase.kind == "drug":
            run.append(index)
            if listing:
                found.add(index)
        elif phrase.kind == "allergy":
            introduces = tokens.at(phrase.end) in TO + COLON or tokens.symbols[phrase.end - 1] == TO
            if run and not introduces and phrase.first - phrases[run[-1]].end <= reach:
                found.update(run)
            else:
                listing = True
            run = []
        elif phrase.kind == "verb" or tokens.symbols[phrase.first] == symbols("BUT"):
            listing, run = False, []
        elif phrase.kind != "separator":
            run = []
    return found


def _is_allergy_heading(tokens: Tokens, sentence: list[Phrase]) -> bool:
    last = sentence[-1]
    ends = tokens.at(last.end + (tokens.at(last.end) == COLON)) == STOP
    return len(sentence) == 1 and last.kind == "allergy" and ends


def _other_words(tokens: Tokens, phrases: list[Phrase]) -> int:
    """How many words of the sentence are no part of any direction."""
    start = tokens.symbols.rfind(STOP, 0, phrases[0].first) + 1
    end = tokens.symbols.find(STOP, phrases[-1].end)
    inside = sum(tokens.symbols.count(WORD, phrase.first, phrase.end) for phrase in phrases)
    return tokens.symbols.count(WORD, start, end if end >= 0 else None) - inside


def _stands_alone(tokens: Tokens, phrases: list[Phrase]) -> bool:
    """Whether a sentence with no drug is a direction, and not "smokes a pack a day"."""
    kinds = {phrase.kind for phrase in phrases}
    if not kinds & _DIRECTIONS:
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
    if not any(phrase.kind in _DIRECTIONS for phrase in phrases):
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
