"""Finds phrases by the rules of data/grammar.toml, and hands each to its kind's reader."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from clinsts_core.medication import amounts, timings
from clinsts_core.medication.phrases import Phrase, Reading
from clinsts_core.medication.tokens import SYMBOLS, Tokens
from clinsts_core.medication.words import data_table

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
            phrases += amounts.read_by_meal(tokens, first, end)
            continue
        if kind in _READERS:
            kind, value = _READERS[kind](tokens, first, end)
        if kind == "counted_interval":
            phrases.append(
                Phrase("number", first, end - 1, amounts.read_number(tokens, first, end - 1)[1])
            )
            first = end - 1
            kind, value = timings.read_interval(tokens, first, end)
        phrases.append(Phrase(kind, first, end, value))
    return phrases


_READERS: dict[str, Reader] = {
    "amount": amounts.read_amount,
    "at_most": timings.read_at_most,
    "by_meal": amounts.read_amount,
    "ceiling": timings.read_ceiling,
    "clock": timings.read_clock,
    "count": amounts.read_count,
    "days": timings.read_days,
    "divided": timings.read_divided,
    "except": timings.read_except,
    "hours": timings.read_hours_of_day,
    "interval": timings.read_interval,
    "night": lambda *_: ("time", ["night"]),
    "number": amounts.read_number,
    "numbered_interval": timings.read_numbered_interval,
    "per_puff": amounts.read_per_puff,
    "rate": timings.read_rate,
    "ratio": amounts.read_number,
    "repeats": timings.read_repeats,
    "spoons": amounts.read_spoons,
    "time": lambda tokens, first, _: ("time", tokens.values[first].split()),
    "times": timings.read_times,
    "times_after": timings.read_times_after,
    "weekdays": timings.read_weekdays,
}
