"""What the parser reads from a text. Whatever the text does not say is None."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Span(NamedTuple):
    """Where a part stands in the text as typed: `text[start:end]`."""

    part: str
    start: int
    end: int


class Strength(NamedTuple):
    """`components` holds each ingredient's amount in a combination; `amount` is the first."""

    amount: float
    unit: str | None
    components: tuple[float, ...] = ()


class Dose(NamedTuple):
    """What is given at one time."""

    low: float
    high: float
    unit: str | None


class PerDay(NamedTuple):
    low: float
    high: float


@dataclass(slots=True)
class Mention:
    agents: tuple[str, ...] = ()
    # Those of the agents that the lexicon does not have.
    unknown: tuple[str, ...] = ()
    strength: Strength | None = None
    dose: Dose | None = None
    form: str | None = None
    route: str | None = None
    per_day: PerDay | None = None
    as_needed: bool | None = None
    spans: list[Span] = field(default_factory=list)

    @property
    def node(self) -> str:
        return node_name(self.agents)

    @property
    def is_injected(self) -> bool:
        return self.route in ("intravenous", "intramuscular", "subcutaneous", "intrathecal")

    def describe(self) -> dict[str, str]:
        """Each part in words, and "" for one that is not said."""
        strength, dose = self.strength, self.dose
        amounts = (strength.components or (strength.amount,)) if strength else ()
        agents = (f"{agent} (unknown)" if agent in self.unknown else agent for agent in self.agents)
        return {
            "agent": NODE_JOINER.join(agents),
            "strength": _with_unit("/".join(map(number_text, amounts)), strength and strength.unit),
            "dose": _with_unit(_range_text(dose), dose.unit) if dose else "",
            "form": self.form or "",
            "route": self.route or "",
            "per day": _range_text(self.per_day) if self.per_day else "",
            "as needed": {True: "yes", False: "no", None: ""}[self.as_needed],
        }

    def to_json(self) -> dict[str, Any]:
        strength = None
        if self.strength is not None:
            strength = {"amount": _plain(self.strength.amount), "unit": self.strength.unit}
        spans: dict[str, list[list[int]]] = {}
        for part, start, end in self.spans:
            spans.setdefault(part, []).append([start, end])
        return {
            "agents": list(self.agents),
            "unknown": list(self.unknown),
            "strength": strength,
            "component_strengths": (
                [_plain(amount) for amount in self.strength.components]
                if self.strength and self.strength.components
                else None
            ),
            "dose": self.dose and {**_bounds(self.dose), "unit": self.dose.unit},
            "form": self.form,
            "per_day": self.per_day and _bounds(self.per_day),
            "route": self.route,
            "as_needed": self.as_needed,
            "spans": spans,
        }


NODE_JOINER = " + "


def node_name(agents: tuple[str, ...]) -> str:
    """A combination product is one node, in whichever order its ingredients were written."""
    return NODE_JOINER.join(sorted(agents))


def number_text(number: float) -> str:
    return f"{number:,.4f}".rstrip("0").rstrip(".")


def _range_text(part: Dose | PerDay) -> str:
    return "–".join(dict.fromkeys(map(number_text, (part.low, part.high))))


def _with_unit(amount: str, unit: str | None) -> str:
    return f"{amount} {unit}" if unit else amount


def _bounds(part: Dose | PerDay) -> dict[str, Any]:
    return {"low": _plain(part.low), "high": _plain(part.high)}


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number
