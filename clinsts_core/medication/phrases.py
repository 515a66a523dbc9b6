"""A run of tokens that the grammar has recognised, with its kind and value."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from clinsts_core.medication.lexicon import Agents
from clinsts_core.medication.mention import Mention, Span
from clinsts_core.medication.tokens import Tokens, symbols

PERIODS = symbols("PERIOD JPERIOD PERIODIC")
HOURS_A_DAY = 24

# A phrase's kind and value.
Reading = tuple[str, Any]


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


class Drug(NamedTuple):
    agents: Agents
    unknown: Agents = ()


def mark(tokens: Tokens, mention: Mention, part: str, phrase: Phrase) -> None:
    """Records that this phrase gave that part of the mention."""
    mention.spans.append(Span(part, *tokens.span(phrase.first, phrase.end)))


def values_of(tokens: Tokens, first: int, end: int, wanted: str) -> list[Any]:
    return [tokens.values[at] for at in range(first, end) if tokens.symbols[at] in wanted]
