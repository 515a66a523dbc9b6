"""Δ: how two prescriptions differ in everything but the drug."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clinsts_core.medication.lexicon import Lexicon
from clinsts_core.medication.mention import Mention
from clinsts_core.medication.parser import parse
from clinsts_core.medication.rules import Rules
from clinsts_core.pairs import TextPair

Numbers = NDArray[np.float64]
PrescriptionPair = tuple[Mention, Mention]

DIFFERENCES = ("strength_amount", "strength_unit", "dose_amount", "dose_unit", "frequency")
_IS_UNIT = np.array([name.endswith("_unit") for name in DIFFERENCES])
_CONVERSIONS = {
    "mcg": (0.001, "mg"),
    "g": (1000.0, "mg"),
    "l": (1000.0, "ml"),
    "teaspoon": (5.0, "ml"),
    "tablespoon": (15.0, "ml"),
}


def prescription(text: str, lexicon: Lexicon) -> Mention | None:
    """The text's mention, if it has exactly one and that names a drug."""
    mentions = parse(text, lexicon)
    return mentions[0] if len(mentions) == 1 and mentions[0].agents else None


def prescription_pairs(pairs: Sequence[TextPair], lexicon: Lexicon) -> dict[int, PrescriptionPair]:
    """The pairs that the graph can speak of, by their position."""
    found = {}
    for index, (first_text, second_text) in enumerate(pairs):
        first = prescription(first_text, lexicon)
        if first is not None and (second := prescription(second_text, lexicon)) is not None:
            found[index] = (first, second)
    return found


def compared_values(mention: Mention, rules: Rules) -> tuple[float | str | None, ...]:
    """The five values that Δ compares, in the order of `DIFFERENCES`."""
    strength, dose, per_day = mention.strength, mention.dose, mention.per_day
    return (
        *(_quantity(strength.amount, strength.unit, rules) if strength else (None, None)),
        *(_quantity((dose.low + dose.high) / 2, dose.unit, rules) if dose else (None, None)),
        (per_day.low + per_day.high) / 2 if per_day else None,
    )


def _quantity(amount: float, unit: str | None, rules: Rules) -> tuple[float, str | None]:
    if rules == "paper" or unit is None:
        return amount, unit
    top, slash, bottom = unit.partition("/")
    factor, top = _CONVERSIONS.get(top, (1.0, top))
    # 250 mg/5 ml is 50 mg/ml.
    size, _, bottom = bottom.rpartition(" ")
    return round(amount * factor / (float(size or 1) or 1), 9), top + slash + bottom


def raw_differences(pairs: Sequence[PrescriptionPair], rules: Rules) -> Numbers:
    """One row a pair, before scaling: NaN where neither side says, infinity where one does."""
    rows = [
        list(map(_difference, compared_values(first, rules), compared_values(second, rules)))
        for first, second in pairs
    ]
    return np.array(rows, dtype=np.float64).reshape(len(pairs), len(DIFFERENCES))


def _difference(first: float | str | None, second: float | str | None) -> float:
    if first is None or second is None:
        return np.nan if first is second else np.inf
    if isinstance(first, str) or isinstance(second, str):
        return float(first != second)
    return (first - second) ** 2


@dataclass(frozen=True)
class Scaler:
    """The least and greatest of each difference among the training pairs."""

    low: tuple[float, ...]
    high: tuple[float, ...]

    @classmethod
    def fit(cls, raw: Numbers) -> Scaler:
        stated = np.isfinite(raw)
        high = np.max(raw, axis=0, where=stated, initial=0.0)
        low = np.minimum(np.min(raw, axis=0, where=stated, initial=np.inf), high)
        return cls(
            tuple(np.where(_IS_UNIT, 0.0, low).tolist()),
            tuple(np.where(_IS_UNIT, 1.0, high).tolist()),
        )

    def scale(self, raw: Numbers) -> Numbers:
        above, spread = raw - self.low, np.subtract(self.high, self.low)
        scaled = np.divide(above, spread, out=(above > 0).astype(np.float64), where=spread > 0)
        deltas: Numbers = np.clip(np.nan_to_num(scaled, nan=0.0), 0.0, 1.0)
        return deltas
