"""Reads the value of a phrase that says how much."""

from __future__ import annotations

from collections.abc import Iterator

from clinsts_core.medication.phrases import (
    HOURS_A_DAY,
    PERIODS,
    Phrase,
    Quantity,
    Reading,
    values_of,
)
from clinsts_core.medication.tokens import (
    COUNT,
    NUMBER,
    OPEN,
    SYMBOLS,
    Tokens,
    each_symbol,
    symbols,
)
from clinsts_core.medication.words import listed, of_form

BODY, FORM, IN, KAI = each_symbol("BODY FORM IN KAI")
MASS, PERCENT, SLASH, VOLUME = each_symbol("MASS PERCENT SLASH VOLUME")
_UNITS = MASS + VOLUME + PERCENT
_DIVIDERS = symbols("SLASH PER IN")
_MULTIPLIERS = {SYMBOLS["MILLION"]: 1e6, SYMBOLS["MYRIAD"]: 1e4}
_INSULIN_TIMES = ("morning", "noon", "evening", "night")
# "250 mg in 5 ml" is a strength; "1 g in 250 ml" is a dose and its diluent.
_LARGEST_MEASURE = 10


def read_by_meal(tokens: Tokens, first: int, end: int) -> Iterator[Phrase]:
    """Insulin's "6-4-6-0単位" gives the units at each meal and at bedtime."""
    for at, time in zip(range(first, end, 2), _INSULIN_TIMES, strict=False):
        if tokens.values[at]:
            yield Phrase("time", at, at + 1, [time])
            yield Phrase("quantity", at, at + 1, Quantity((tokens.values[at],), "unit", "each"))


def read_amount(tokens: Tokens, first: int, end: int) -> Reading:
    found, values = tokens.symbols, tokens.values
    if end == first + 2 and found[first + 1] == MASS:
        return "quantity", Quantity((values[first],), values[first + 1])
    unit_at = next(at for at in range(first, end) if found[at] in _UNITS)
    if found[unit_at] == VOLUME and _names_container(tokens, first, end):
        return "aside", None
    unit = values[unit_at] or "%"
    # What follows a divider is a denominator, unless it is the next ingredient: 5 mg/325 mg.
    turn = next(
        (
            at
            for at in range(unit_at, end)
            if found[at] in _DIVIDERS
            and not (found[at + 1] == NUMBER and tokens.at(at + 2) in MASS + PERCENT + SLASH)
        ),
        end,
    )
    scale = _MULTIPLIERS.get(found[first + 1], 1)
    numbers = tuple(number * scale for number in values_of(tokens, first, turn, NUMBER))
    if found[first + 1] == OPEN:
        numbers = numbers[:1]  # 108 (90 base) mcg
    quantity = Quantity(numbers, unit, slashed=SLASH in found[first:turn])
    quantity.role = "strength" if unit == "%" else "dose" if found[unit_at] == VOLUME else None
    for at in range(turn + 1, end):
        size = f"{values[at - 1]:g} " if found[at - 1] == NUMBER and values[at - 1] != 1 else ""
        if found[at] == VOLUME and found[at - 2] == IN and values[at - 1] > _LARGEST_MEASURE:
            break
        if found[at] == VOLUME and (values[at] != "ml" or unit in ("ng", "pg", "umol")):
            return "result", None
        if found[at] in MASS + VOLUME:
            quantity.unit, quantity.role = f"{quantity.unit}/{size}{values[at]}", "strength"
        elif found[at] == BODY:
            quantity.unit, quantity.role = f"{quantity.unit}/{values[at]}", "dose"
        elif found[at] in PERIODS and values[at] == HOURS_A_DAY:
            quantity.role = "total"
        elif found[at] in PERIODS and found[unit_at] == VOLUME:
            return "aside", None  # the speed of an infusion
        elif found[at] in PERIODS:
            period = {1: "h", 168: "week", 720: "month", 8760: "year"}.get(values[at], "min")
            quantity.unit = f"{quantity.unit}/{size}{period}"
        elif found[at] == KAI:
            quantity.role = "each"
        elif found[at] in COUNT + SYMBOLS["DOSES"]:
            quantity.role = quantity.role or "strength"
    return "quantity", quantity


def _names_container(tokens: Tokens, first: int, end: int) -> bool:
    """ "3 ml cartridges" is the size of a pack, but "use a 3 ml vial" is a dose."""
    is_ordered = SYMBOLS["GIVE"] in tokens.symbols[max(0, first - 2) : first]
    following = tokens.folded(end, end + 1) if end < len(tokens.symbols) else ""
    return following in listed("containers") and not is_ordered


def read_per_puff(tokens: Tokens, first: int, end: int) -> Reading:
    """A combination inhaler: "100 mcg/dose / 6 mcg/dose"."""
    numbers = tuple(values_of(tokens, first, end, NUMBER))
    return "quantity", Quantity(numbers, tokens.values[first + 1], "strength", slashed=True)


def read_count(tokens: Tokens, first: int, end: int) -> Reading:
    numbers = tuple(values_of(tokens, first, end, NUMBER)) or (1.0,)
    unit = tokens.values[end - 1] or "dose"
    if tokens.symbols[end - 1] == FORM:
        unit = of_form("form_units", unit) or unit
    return "quantity", Quantity(numbers, unit, counted=True)


def read_spoons(tokens: Tokens, first: int, end: int) -> Reading:
    *spoons, size = values_of(tokens, first, end, NUMBER)
    numbers = tuple(number * size for number in spoons or [1])
    return "quantity", Quantity(numbers, tokens.values[end - 2], "dose")


def read_number(tokens: Tokens, first: int, end: int) -> Reading:
    numbers = tuple(values_of(tokens, first, end, NUMBER))
    return "number", Quantity(numbers, None, slashed=SLASH in tokens.symbols[first:end])
