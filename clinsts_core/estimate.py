"""A statistic with its 95% interval, or the reason why it has none."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def __post_init__(self) -> None:
        if any(x is not None and not math.isfinite(x) for x in (self.value, self.low, self.high)):
            raise ValueError("An estimate is finite; use Estimate.undefined otherwise.")

    @classmethod
    def undefined(cls, reason: str) -> Estimate:
        return cls(None, reason=reason)

    @classmethod
    def of_share(cls, share: float, size: float, critical_value: float) -> Estimate:
        """With Wilson's interval, for a sample of this size."""
        pull = critical_value**2 / size
        centre = (share + pull / 2) / (1 + pull)
        margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        low, high = max(centre - margin, 0.0), min(centre + margin, 1.0)
        return cls(share, min(low, share), max(high, share))

    def to_json(self) -> dict[str, Any]:
        if self.value is None:
            return {"value": None, "reason": self.reason}
        document = {"value": self.value, "low": self.low, "high": self.high}
        return document if self.reason is None else {**document, "reason": self.reason}

    def describe(self, style: str = ".3f") -> str:
        """The estimate in words, with `style` as the format of each number."""
        if self.value is None:
            return f"undefined ({self.reason})"
        if self.low is None or self.high is None:
            return f"{self.value:{style}}"
        return f"{self.value:{style}} ({self.low:{style}} to {self.high:{style}})"
