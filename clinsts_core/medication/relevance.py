"""Keeps the phrases of a sentence that are about its drugs, and settles what they mean."""

from __future__ import annotations

from clinsts_core.medication.names import is_ambiguous
from clinsts_core.medication.phrases import Phrase
from clinsts_core.medication.schedule import FREQUENCIES, TIMING
from clinsts_core.medication.tokens import AND, DRUG, OPEN, STOP, WORD, Tokens, symbols

GIVE = symbols("GIVE")
DIRECTIONS = TIMING | {"quantity", "route", "form", "duration"}
_BEFORE_COUNT = symbols(
    "GIVE TAKING STOP COMMA DASH COLON THEN AND OPEN CLOSE FORM COUNT MASS DRUG ROUTE TO"
    " NUMBER VOLUME PERCENT PERIODIC TIME"
)
_BEFORE_STRENGTH = symbols("DRUG FORM COUNT")
_LARGEST_BARE_COUNT = 6
_LARGEST_ORDERED_COUNT = 12
_SHORT_SENTENCE = 10
# Directions further than this many other words from their drug are about something else.
_FURTHEST_WORDS = 6
# Keeps the work in proportion to the text.
_MOST_RECENT_PHRASES = 24


def relevant_phrases(tokens: Tokens, phrases: list[Phrase]) -> list[Phrase]:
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
                kept = [earlier for earlier in kept if earlier.kind not in DIRECTIONS]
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
    return tokens.values[separator.end].endswith(("s", "ed", "ing")) or is_scheduled(earlier[-4:])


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
        quantity.counted = kind in DIRECTIONS or ordered or (following == DRUG and before != STOP)
        settled = bool(quantity.counted)
    else:
        quantity.role = "strength"
        measured = before == DRUG and index > 0 and is_ambiguous(tokens, phrases[index - 1])
        directed = kind in DIRECTIONS or kind in ("each", "total", "number") or quantity.slashed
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


def is_scheduled(phrases: list[Phrase]) -> bool:
    return any(p.kind in FREQUENCIES or p.kind == "prn" for p in phrases[-_MOST_RECENT_PHRASES:])
