"""Tells which amount, if any, is the product's strength."""

from __future__ import annotations

from clinsts_core.medication.mention import Mention, Strength
from clinsts_core.medication.phrases import Phrase, Quantity, mark
from clinsts_core.medication.schedule import TIMING
from clinsts_core.medication.tokens import COUNT, DASH, OPEN, Tokens, each_symbol
from clinsts_core.medication.words import listed

GIVE, OF, EVERY, DOSES, COLON, FORM, ROUTE = each_symbol("GIVE OF EVERY DOSES COLON FORM ROUTE")


def read_strength(
    tokens: Tokens,
    mention: Mention,
    drug: Phrase | None,
    phrases: list[Phrase],
    quantities: list[Phrase],
    stepped: bool,
) -> Phrase | None:
    """Sets the strength, and gives the phrase that said it."""
    amounts = [p for p in quantities if not p.value.counted and p.value.role in (None, "strength")]
    if not amounts:
        return None
    chosen = amounts[0]
    if not _is_strength(tokens, mention, drug, phrases, quantities, chosen, stepped):
        certain = [p for p in amounts if p.value.role == "strength" or _has_form(tokens, p)]
        if not certain:
            return None
        chosen = certain[0]
    numbers = chosen.value.numbers
    # amoxicillin 875 mg-clavulanate 125 mg
    if len(mention.agents) == len(amounts) > 1 and amounts[1].first - chosen.end == 2:
        numbers = tuple(phrase.value.numbers[0] for phrase in amounts)
        for phrase in amounts[1:]:
            phrase.value.role = "strength"
    for phrase in amounts:
        if phrase.first == chosen.end + 1 and tokens.at(chosen.end) == OPEN:
            phrase.value.role = "strength"  # 25 mcg (1,000 units) says it twice
    mention.strength = Strength(numbers[0], chosen.value.unit, numbers if len(numbers) > 1 else ())
    mark(tokens, mention, "strength", chosen)
    return chosen


def _has_form(tokens: Tokens, amount: Phrase) -> bool:
    after = amount.end + (tokens.at(amount.end) == ROUTE)
    if tokens.at(after) not in FORM + COUNT:
        return False
    return tokens.values[after] not in ("injection", "inhalation")


def _is_strength(
    tokens: Tokens,
    mention: Mention,
    drug: Phrase | None,
    phrases: list[Phrase],
    quantities: list[Phrase],
    amount: Phrase,
    stepped: bool,
) -> bool:
    quantity: Quantity = amount.value
    if quantity.role == "strength" or quantity.slashed:
        return True
    if len(quantity.numbers) > 1:
        return len(mention.agents) > 1 or _has_form(tokens, amount)
    if _has_form(tokens, amount):
        return True
    if "/" in (quantity.unit or ""):
        return mention.form == "patch" or amount is not quantities[-1]
    label = amount.first - 1 - (tokens.at(amount.first - 1) in COLON + DASH)
    if tokens.at(amount.end) == OF or (tokens.at(label) == DOSES and amount is quantities[-1]):
        return False
    counts = [phrase for phrase in quantities if phrase.value.counted]
    if tokens.at(amount.first - 1) == OPEN and counts and counts[0].end < amount.first:
        # "3 tablets (6 mg)" gives their sum, which is the strength only if there is one.
        each = tokens.at(amount.end) == EVERY
        return drug is not None and (each or counts[0].value.numbers == (1,))
    if counts:
        return counts[0].first != amount.end + 1 or tokens.at(amount.end) != OPEN or tokens.japanese
    if drug is None or tokens.at(amount.first - 1) == GIVE:
        return False
    earlier = {p.kind for p in phrases if drug.end <= p.first < amount.first}
    if quantity.unit == "unit" and mention.agents[0].startswith("insulin"):
        return amount is not quantities[-1]
    if tokens.japanese and earlier == {"route"} and amount.first == drug.end + 1:
        return True  # 皮下注 is part of the product's name
    if "form" in earlier and earlier <= {"form", "route", "separator"}:
        weighed = quantity.unit == "g" and mention.form not in listed("counted_forms")
        return not weighed
    if amount is not quantities[-1] and tokens.at(amount.end) != OPEN:
        return True
    divided = any(phrase.kind == "divided" for phrase in phrases)
    return not (stepped or divided or mention.is_injected or earlier & TIMING)
