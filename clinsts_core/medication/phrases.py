"""Matches the grammar's rules, and reads the value of each phrase."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from clinsts_core.medication.mention import Mention, Span
from clinsts_core.medication.tokens import NUMBER, OPEN, SYMBOLS, Tokens, each_symbol, symbols
from clinsts_core.medication.words import data_table, listed, of_form

MASS, VOLUME, PERCENT, COUNT, BODY, FORM = each_symbol("MASS VOLUME PERCENT COUNT BODY FORM")
PERIODIC, OTHER, APART, SLASH, TIME, ROUTE = each_symbol("PERIODIC OTHER APART SLASH TIME ROUTE")
WEEKDAY, CLOCK, RATE, DASH, KAI, X, IN = each_symbol("WEEKDAY CLOCK RATE DASH KAI X IN")
_PERIODS = symbols("PERIOD JPERIOD PERIODIC")
_COUNTING = symbols("NUMBER ONCE")
_TIMES = symbols("TIMES X KAI DOSES")
_UNITS = MASS + VOLUME + PERCENT
_DIVIDERS = symbols("SLASH PER IN")
_MULTIPLIERS = {SYMBOLS["MILLION"]: 1e6, SYMBOLS["MYRIAD"]: 1e4}
_BEFORE_INTERVAL = symbols("MASS VOLUME COUNT ROUTE")
_INSULIN_TIMES = ("morning", "noon", "evening", "night")
HOURS_A_DAY = 24
# "250 mg in 5 ml" is a strength; "1 g in 250 ml" is a dose and its diluent.
_LARGEST_MEASURE = 10


@dataclass(slots=True)
class Phrase:
    """The tokens from `first` up to `end`."""

    kind: str
    first: int
    end: int
    value: Any = None


@dataclass(slots=True)
class Quantity:
    numbers: tuple[float, ...]
    unit: str | None
    # "strength" or "dose" where the unit leaves no doubt, "each" or "total" where the text says.
    role: str | None = None
    counted: bool = False
    # Written as 5/325, which no range is.
    slashed: bool = False


def mark(tokens: Tokens, mention: Mention, part: str, phrase: Phrase) -> None:
    """Records that this phrase gave that part of the mention."""
    mention.spans.append(Span(part, *tokens.span(phrase.first, phrase.end)))


Reading = tuple[str, Any]
Reader = Callable[[Tokens, int, int], Reading]


@cache
def _grammar() -> tuple[re.Pattern[str], list[str]]:
    table = data_table("grammar")

    def expand(pattern: str) -> str:
        pattern = re.sub(r"\((?!\?)", "(?:", pattern)
        return re.sub(
            r"[A-Za-z_]+| ",
            lambda name: (
                f"(?:{expand(table['macros'][name[0]])})"
                if name[0].islower()
                else SYMBOLS.get(name[0], name[0].strip())
            ),
            pattern,
        )

    # The empty group that names a rule comes last, so that a rule can fail on its first symbol.
    rules = "|".join(f"(?:{expand(pattern)})()" for _, pattern in table["rules"])
    return re.compile(rules), ["", *(kind for kind, _ in table["rules"])]


def find_phrases(tokens: Tokens) -> list[Phrase]:
    pattern, kinds = _grammar()
    phrases: list[Phrase] = []
    for match in pattern.finditer(tokens.symbols):
        kind = kinds[match.lastindex or 0]
        first, end = match.span()
        value = tokens.values[first]
        if kind == "by_meal" and tokens.japanese and tokens.values[end - 1] == "unit":
            phrases += _by_meal(tokens, first, end)
            continue
        if kind in _READERS:
            kind, value = _READERS[kind](tokens, first, end)
        if kind == "counted_interval":
            phrases.append(Phrase("number", first, end - 1, _number(tokens, first, end - 1)[1]))
            first = end - 1
            kind, value = _interval(tokens, first, end)
        phrases.append(Phrase(kind, first, end, value))
    return phrases


def _by_meal(tokens: Tokens, first: int, end: int) -> Iterator[Phrase]:
    """Insulin's "6-4-6-0単位" gives the units at each meal and at bedtime."""
    for at, time in zip(range(first, end, 2), _INSULIN_TIMES, strict=False):
        if tokens.values[at]:
            yield Phrase("time", at, at + 1, [time])
            yield Phrase("quantity", at, at + 1, Quantity((tokens.values[at],), "unit", "each"))


def _values(tokens: Tokens, first: int, end: int, wanted: str) -> list[Any]:
    return [tokens.values[at] for at in range(first, end) if tokens.symbols[at] in wanted]


def _per_day(times: list[float], hours: list[float]) -> Reading:
    if min(times) <= 0 or min(hours) <= 0:
        return "aside", None
    return "frequency", (
        min(times) * HOURS_A_DAY / max(hours),
        max(times) * HOURS_A_DAY / min(hours),
    )


def _hours(tokens: Tokens, first: int, end: int) -> list[float]:
    """The shortest and longest time that "4 to 6 hours" or "other day" can mean."""
    found, waiting = [], []
    for at in range(first, end):
        symbol = tokens.symbols[at]
        if symbol in (NUMBER, OTHER):
            waiting.append(tokens.values[at])
        elif symbol in _PERIODS + TIME + WEEKDAY:
            length = {TIME: HOURS_A_DAY, WEEKDAY: 7 * HOURS_A_DAY}.get(symbol, tokens.values[at])
            found += [number * length for number in waiting or [1]]
            waiting = []
    # "q6 prn" leaves the hours unsaid.
    return found or waiting


def _times(tokens: Tokens, first: int, end: int) -> Reading:
    """How many times, then in what period: "twice a week", "3回/日"."""
    if tokens.symbols[first] == X:
        return _per_day(_values(tokens, first, end, NUMBER), [tokens.values[end - 1]])
    turn = max(at for at in range(first, end) if tokens.symbols[at] in _TIMES + SYMBOLS["ONCE"]) + 1
    return _per_day(_values(tokens, first, turn, _COUNTING), _hours(tokens, turn, end))


def _times_after(tokens: Tokens, first: int, end: int) -> Reading:
    """The period, then how many times: "1日3回"."""
    turn = first + (2 if tokens.symbols[first] == NUMBER else 1)
    return _per_day(_values(tokens, turn, end, NUMBER), _hours(tokens, first, turn))


def _interval(tokens: Tokens, first: int, end: int) -> Reading:
    hours = _hours(tokens, first, end)
    if tokens.symbols[end - 1] == APART and tokens.values[end - 2] == HOURS_A_DAY:
        hours = [length + HOURS_A_DAY for length in hours]  # 1日おき leaves one day out
    if hours == [HOURS_A_DAY] and NUMBER not in tokens.symbols[first:end]:
        return "daily", (1.0, 1.0)
    if hours == [2 * HOURS_A_DAY] and tokens.values[end - 1 - tokens.japanese] != 1:
        return "share", 0.5
    return _per_day([1], hours)


def _numbered_interval(tokens: Tokens, first: int, end: int) -> Reading:
    """ "4 hourly" and "12-weekly" are intervals, but "take 2 daily" and "one weekly" are not."""
    hours, number = tokens.values[end - 1], tokens.values[first]
    hyphenated = tokens.symbols[end - 2] == DASH
    after_dose = tokens.at(first - 1) in _BEFORE_INTERVAL and number > 2
    if hours == 1 or (hours > HOURS_A_DAY and (hyphenated or after_dose)):
        return _interval(tokens, first, end)
    return "counted_interval", None


def _ceiling(tokens: Tokens, first: int, end: int) -> Reading:
    kind, value = (_rate if tokens.symbols[end - 1] == RATE else _times)(tokens, first, end)
    return ("ceiling" if kind == "frequency" else kind), value


def _at_most(tokens: Tokens, first: int, end: int) -> Reading:
    """ "Up to 4 hourly" says how often, and "up to 4 daily" how many."""
    return _interval(tokens, first, end) if tokens.values[end - 1] == 1 else ("limit", None)


def _rate(tokens: Tokens, first: int, end: int) -> Reading:
    return _per_day(_values(tokens, first, end, RATE), [HOURS_A_DAY])


def _divided(tokens: Tokens, first: int, end: int) -> Reading:
    if tokens.at(first + 1) in _PERIODS and end > first + 2:
        first += 2
    numbers = _values(tokens, first, end, NUMBER)
    return "divided", (min(numbers), max(numbers)) if numbers and min(numbers) > 0 else None


def _days(tokens: Tokens, first: int, end: int) -> Reading:
    """ "5 days a week", "週2日"."""
    short, long = sorted(_values(tokens, first, end, _PERIODS))
    share = _values(tokens, first, end, NUMBER)[-1] * short / long
    return ("share", share) if short == HOURS_A_DAY and 0 < share <= 1 else ("aside", None)


def _weekdays(tokens: Tokens, first: int, end: int) -> Reading:
    days = set(_values(tokens, first, end, WEEKDAY))
    habitual = tokens.at(first - 1) == SYMBOLS["EVERY"] or tokens.folded(first, end).endswith(
        "days"
    )
    return ("weekdays" if habitual or len(days) > 1 else "weekday"), days


def _except(tokens: Tokens, first: int, end: int) -> Reading:
    return "share", 1 - len(set(_values(tokens, first, end, WEEKDAY))) / 7


def _hours_of_day(tokens: Tokens, first: int, end: int) -> Reading:
    """ "At 0800 and 2000"."""
    written = re.findall(r"[0-9.]+", tokens.folded(first, end))
    if written and all(re.fullmatch("([01][0-9]|2[0-4])[0-5][05]", time) for time in written):
        return "time", [int(time) / 100 for time in written]
    return "aside", None


def _clock(tokens: Tokens, first: int, end: int) -> Reading:
    hour = tokens.values[first]
    minutes = tokens.values[end - 1] if end == first + 3 else 0
    if hour > HOURS_A_DAY or (isinstance(minutes, int | float) and minutes >= 60):
        return "aside", None
    if tokens.symbols[end - 1] == CLOCK:
        hour = hour % 12 + (12 if tokens.values[end - 1] == "evening" else 0)
    return "time", [hour]


def _repeats(tokens: Tokens, first: int, end: int) -> Reading:
    """ "3T 3x" and "1錠×3回" give the times a day; in English "x 1" is a single dose."""
    (number,) = _values(tokens, first, end, NUMBER)
    follows_dose = tokens.at(first - 1) in MASS + VOLUME + COUNT + SLASH
    if not (
        tokens.japanese and follows_dose and X in tokens.symbols[first:end] and 0 < number <= 6
    ):
        return "occasion", None
    return ("frequency" if tokens.symbols[first] == X else "divided"), (number, number)


def _amount(tokens: Tokens, first: int, end: int) -> Reading:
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
    numbers = tuple(number * scale for number in _values(tokens, first, turn, NUMBER))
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
        elif found[at] in _PERIODS and values[at] == HOURS_A_DAY:
            quantity.role = "total"
        elif found[at] in _PERIODS and found[unit_at] == VOLUME:
            return "aside", None  # the speed of an infusion
        elif found[at] in _PERIODS:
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


def _per_puff(tokens: Tokens, first: int, end: int) -> Reading:
    """A combination inhaler: "100 mcg/dose / 6 mcg/dose"."""
    numbers = tuple(_values(tokens, first, end, NUMBER))
    return "quantity", Quantity(numbers, tokens.values[first + 1], "strength", slashed=True)


def _count(tokens: Tokens, first: int, end: int) -> Reading:
    numbers = tuple(_values(tokens, first, end, NUMBER)) or (1.0,)
    unit = tokens.values[end - 1] or "dose"
    if tokens.symbols[end - 1] == FORM:
        unit = of_form("form_units", unit) or unit
    return "quantity", Quantity(numbers, unit, counted=True)


def _spoons(tokens: Tokens, first: int, end: int) -> Reading:
    *spoons, size = _values(tokens, first, end, NUMBER)
    numbers = tuple(number * size for number in spoons or [1])
    return "quantity", Quantity(numbers, tokens.values[end - 2], "dose")


def _number(tokens: Tokens, first: int, end: int) -> Reading:
    numbers = tuple(_values(tokens, first, end, NUMBER))
    return "number", Quantity(numbers, None, slashed=SLASH in tokens.symbols[first:end])


_READERS: dict[str, Reader] = {
    "amount": _amount,
    "at_most": _at_most,
    "by_meal": _amount,
    "ceiling": _ceiling,
    "clock": _clock,
    "count": _count,
    "days": _days,
    "divided": _divided,
    "except": _except,
    "hours": _hours_of_day,
    "interval": _interval,
    "night": lambda *_: ("time", ["night"]),
    "number": _number,
    "numbered_interval": _numbered_interval,
    "per_puff": _per_puff,
    "rate": _rate,
    "ratio": _number,
    "repeats": _repeats,
    "spoons": _spoons,
    "time": lambda tokens, first, _: ("time", tokens.values[first].split()),
    "times": _times,
    "times_after": _times_after,
    "weekdays": _weekdays,
}
