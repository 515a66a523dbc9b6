"""Works out the times a day from all that a direction says about when."""

from __future__ import annotations

from clinsts_core.medication.mention import PerDay
from clinsts_core.medication.phrases import Phrase
from clinsts_core.medication.tokens import Tokens, symbols
from clinsts_core.medication.words import listed

# The kinds of phrase that can give the times a day, and all that say when.
FREQUENCIES = frozenset(
    {"frequency", "daily", "od", "ceiling", "divided", "share", "weekdays", "time", "meals"}
)
TIMING = FREQUENCIES | {"prn", "occasion"}

_EVERY = symbols("EVERY")
_ADDING = symbols("AND PLUS")
_RANGING = tuple(symbols("OR TO"))
_MEALS = ("morning", "noon", "evening")
# The hours that each named time of day may mean.
_HOURS = {
    "morning": (0, 11.9),
    "noon": (11, 14),
    "afternoon": (12, 18),
    "evening": (16, 22),
    "night": (19, 24),
}


def times_a_day(tokens: Tokens, phrases: list[Phrase]) -> tuple[PerDay | None, list[Phrase]]:
    """The frequency, and the phrases that it was read from."""
    by_kind: dict[str, list[Phrase]] = {}
    after_duration = False
    for phrase in phrases:
        if phrase.kind == "duration":
            after_duration = bool(by_kind)
        elif after_duration and phrase.kind == "frequency" and phrase.value[1] < 1:
            continue  # in "daily for 14 days every 3 weeks", this is the cycle
        elif phrase.kind in FREQUENCIES and (phrase.value or phrase.kind == "meals"):
            by_kind.setdefault(phrase.kind, []).append(phrase)
    if not by_kind or (by_kind.keys() == {"time"} and _is_single(tokens, phrases)):
        return None, []
    stated = by_kind.get("frequency", []) + by_kind.get("divided", [])
    rare = [phrase for phrase in stated if phrase.value[1] < 1]
    within, used = _within_a_day(tokens, [p for p in stated if p.value[1] >= 1], by_kind)
    if rare and not (
        within and within.high > 1 and used[0].kind != "frequency" and _is_weekly(rare)
    ):
        return PerDay(*rare[0].value), rare[:1]
    days = by_kind.get("share", []) + by_kind.get("weekdays", [])
    if rare:
        share, days = 1 / 7, rare[:1]
    elif not days:
        return within, used
    elif days[0].kind == "share":
        share = days[0].value
    else:
        share = len(days[0].value) / 7
    low, high = within or (1, 1)
    # "Daily or on alternate days" is a range.
    either = used and tokens.symbols[used[-1].end : days[0].first] in _RANGING
    return PerDay(low * share, high if either else high * share), [*used, days[0]]


def _is_single(tokens: Tokens, phrases: list[Phrase]) -> bool:
    """ "At night as a single dose" happens once, unlike "each morning as a single dose"."""
    if any(p.kind == "duration" or tokens.at(p.first - 1) == _EVERY for p in phrases):
        return False
    occasions = (tokens.folded(p.first, p.end) for p in phrases if p.kind == "occasion")
    times = sum(len(phrase.value) for phrase in phrases if phrase.kind == "time")
    return times == 1 and not listed("single_doses").isdisjoint(occasions)


def _is_weekly(rare: list[Phrase]) -> bool:
    """ "Weekly, morning and evening" is two doses a week."""
    return bool(abs(rare[0].value[0] * 7 - 1) < 1e-9)


def _within_a_day(
    tokens: Tokens, stated: list[Phrase], by_kind: dict[str, list[Phrase]]
) -> tuple[PerDay | None, list[Phrase]]:
    times, meals = by_kind.get("time", []), by_kind.get("meals", [])
    daily = by_kind.get("daily", []) + by_kind.get("od", [])
    if stated:
        low, high = stated[0].value
        if len(stated) > 1 and tokens.symbols[stated[0].end : stated[1].first] in _RANGING:
            bounds = (low, high, *stated[1].value)
            return PerDay(min(bounds), max(bounds)), stated[:2]
        # "Three times a day with meals and at bedtime" is four.
        at_night = len(times) == 1 and times[0].value == ["night"] and not tokens.japanese
        if at_night and high == len(_MEALS):
            before = tokens.symbols[stated[0].end : times[0].first]
            if any(symbol in _ADDING for symbol in before[-2:]):
                return PerDay(low + 1, high + 1), [stated[0], *times]
        return PerDay(low, high), stated[:1]
    if "ceiling" in by_kind:
        return PerDay(*by_kind["ceiling"][0].value), by_kind["ceiling"][:1]
    slots = {slot for phrase in times for slot in phrase.value}
    if meals and slots <= {"night"} and (times or not daily):
        slots.update(_MEALS)
        times = meals + times
    hours = [slot for slot in slots if not isinstance(slot, str)]
    named = [_HOURS[slot] for slot in slots if isinstance(slot, str)]
    count = len(hours) + sum(not any(low <= h <= high for h in hours) for low, high in named)
    if count:
        return PerDay(count, count), daily[:1] + times
    return (PerDay(1, 1), daily[:1]) if daily else (None, [])
