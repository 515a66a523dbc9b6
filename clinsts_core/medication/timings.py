"""Reads the value of a phrase that says when or how often."""

from __future__ import annotations

import re

from clinsts_core.medication.phrases import HOURS_A_DAY, PERIODS, Reading, values_of
from clinsts_core.medication.tokens import (
    COUNT,
    DASH,
    NUMBER,
    SYMBOLS,
    Tokens,
    each_symbol,
    symbols,
)

APART, CLOCK, MASS, OTHER, RATE = each_symbol("APART CLOCK MASS OTHER RATE")
SLASH, TIME, VOLUME, WEEKDAY, X = each_symbol("SLASH TIME VOLUME WEEKDAY X")
_COUNTING = symbols("NUMBER ONCE")
_TIMES = symbols("TIMES X KAI DOSES")
_BEFORE_INTERVAL = symbols("MASS VOLUME COUNT ROUTE")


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
        elif symbol in PERIODS + TIME + WEEKDAY:
            length = {TIME: HOURS_A_DAY, WEEKDAY: 7 * HOURS_A_DAY}.get(symbol, tokens.values[at])
            found += [number * length for number in waiting or [1]]
            waiting = []
    # "q6 prn" leaves the hours unsaid.
    return found or waiting


def read_times(tokens: Tokens, first: int, end: int) -> Reading:
    """How many times, then in what period: "twice a week", "3回/日"."""
    if tokens.symbols[first] == X:
        return _per_day(values_of(tokens, first, end, NUMBER), [tokens.values[end - 1]])
    turn = max(at for at in range(first, end) if tokens.symbols[at] in _TIMES + SYMBOLS["ONCE"]) + 1
    return _per_day(values_of(tokens, first, turn, _COUNTING), _hours(tokens, turn, end))


def read_times_after(tokens: Tokens, first: int, end: int) -> Reading:
    """The period, then how many times: "1日3回"."""
    turn = first + (2 if tokens.symbols[first] == NUMBER else 1)
    return _per_day(values_of(tokens, turn, end, NUMBER), _hours(tokens, first, turn))


def read_interval(tokens: Tokens, first: int, end: int) -> Reading:
    hours = _hours(tokens, first, end)
    if tokens.symbols[end - 1] == APART and tokens.values[end - 2] == HOURS_A_DAY:
        hours = [length + HOURS_A_DAY for length in hours]  # 1日おき leaves one day out
    if hours == [HOURS_A_DAY] and NUMBER not in tokens.symbols[first:end]:
        return "daily", (1.0, 1.0)
    if hours == [2 * HOURS_A_DAY] and tokens.values[end - 1 - tokens.japanese] != 1:
        return "share", 0.5
    return _per_day([1], hours)


def read_numbered_interval(tokens: Tokens, first: int, end: int) -> Reading:
    """ "4 hourly" and "12-weekly" are intervals, but "take 2 daily" and "one weekly" are not."""
    hours, number = tokens.values[end - 1], tokens.values[first]
    hyphenated = tokens.symbols[end - 2] == DASH
    after_dose = tokens.at(first - 1) in _BEFORE_INTERVAL and number > 2
    if hours == 1 or (hours > HOURS_A_DAY and (hyphenated or after_dose)):
        return read_interval(tokens, first, end)
    return "counted_interval", None


def read_ceiling(tokens: Tokens, first: int, end: int) -> Reading:
    kind, value = (read_rate if tokens.symbols[end - 1] == RATE else read_times)(tokens, first, end)
    return ("ceiling" if kind == "frequency" else kind), value


def read_at_most(tokens: Tokens, first: int, end: int) -> Reading:
    """ "Up to 4 hourly" says how often, and "up to 4 daily" how many."""
    return read_interval(tokens, first, end) if tokens.values[end - 1] == 1 else ("limit", None)


def read_rate(tokens: Tokens, first: int, end: int) -> Reading:
    return _per_day(values_of(tokens, first, end, RATE), [HOURS_A_DAY])


def read_divided(tokens: Tokens, first: int, end: int) -> Reading:
    if tokens.at(first + 1) in PERIODS and end > first + 2:
        first += 2
    numbers = values_of(tokens, first, end, NUMBER)
    return "divided", (min(numbers), max(numbers)) if numbers and min(numbers) > 0 else None


def read_days(tokens: Tokens, first: int, end: int) -> Reading:
    """ "5 days a week", "週2日"."""
    short, long = sorted(values_of(tokens, first, end, PERIODS))
    share = values_of(tokens, first, end, NUMBER)[-1] * short / long
    return ("share", share) if short == HOURS_A_DAY and 0 < share <= 1 else ("aside", None)


def read_weekdays(tokens: Tokens, first: int, end: int) -> Reading:
    days = set(values_of(tokens, first, end, WEEKDAY))
    habitual = tokens.at(first - 1) == SYMBOLS["EVERY"] or tokens.folded(first, end).endswith(
        "days"
    )
    return ("weekdays" if habitual or len(days) > 1 else "weekday"), days


def read_except(tokens: Tokens, first: int, end: int) -> Reading:
    return "share", 1 - len(set(values_of(tokens, first, end, WEEKDAY))) / 7


def read_hours_of_day(tokens: Tokens, first: int, end: int) -> Reading:
    """ "At 0800 and 2000"."""
    written = re.findall(r"[0-9.]+", tokens.folded(first, end))
    if written and all(re.fullmatch("([01][0-9]|2[0-4])[0-5][05]", time) for time in written):
        return "time", [int(time) / 100 for time in written]
    return "aside", None


def read_clock(tokens: Tokens, first: int, end: int) -> Reading:
    hour = tokens.values[first]
    minutes = tokens.values[end - 1] if end == first + 3 else 0
    if hour > HOURS_A_DAY or (isinstance(minutes, int | float) and minutes >= 60):
        return "aside", None
    if tokens.symbols[end - 1] == CLOCK:
        hour = hour % 12 + (12 if tokens.values[end - 1] == "evening" else 0)
    return "time", [hour]


def read_repeats(tokens: Tokens, first: int, end: int) -> Reading:
    """ "3T 3x" and "1錠×3回" give the times a day; in English "x 1" is a single dose."""
    (number,) = values_of(tokens, first, end, NUMBER)
    follows_dose = tokens.at(first - 1) in MASS + VOLUME + COUNT + SLASH
    if not (
        tokens.japanese and follows_dose and X in tokens.symbols[first:end] and 0 < number <= 6
    ):
        return "occasion", None
    return ("frequency" if tokens.symbols[first] == X else "divided"), (number, number)
