"""Tells which quantity is the dose, and turns a day's total into one dose."""

from __future__ import annotations

from clinsts_core.medication.mention import Dose, Mention, PerDay
from clinsts_core.medication.phrases import Phrase, Quantity, mark
from clinsts_core.medication.schedule import TIMING
from clinsts_core.medication.tokens import COUNT, OPEN, Tokens, symbols
from clinsts_core.medication.words import listed, of_form

X = symbols("X")
_PARTS_OF_A_DAY = ("frequency", "time", "divided")
_PACKED = ("tablet", "capsule", "sachet", "packet", "inhalation", "spray", "suppository")
# More of these than anyone takes at once is the size of the pack.
_LARGEST_COUNT = 13
_LARGEST_JAPANESE_COUNT = 4


def read_dose(
    tokens: Tokens,
    mention: Mention,
    phrases: list[Phrase],
    quantities: list[Phrase],
    form: str | None,
) -> None:
    divided = any(phrase.kind == "divided" for phrase in phrases)
    doses = [
        phrase
        for phrase in quantities
        if phrase.value.role != "strength" and not _is_pack(tokens, mention, phrase.value, form)
    ]
    if not doses:
        return
    chosen = _surest(tokens, doses, phrases)
    quantity: Quantity = chosen.value
    low, high, unit = min(quantity.numbers), max(quantity.numbers), quantity.unit
    if unit is None or (unit == "piece" and form == "suppository"):
        unit = form if form in listed("counted_forms") else of_form("form_units", form)
    if quantity.role != "each" and (
        divided or quantity.role == "total" or _is_daily_total(tokens, mention, chosen, phrases)
    ):
        if divided and not any(p.kind in _PARTS_OF_A_DAY and p.value for p in phrases):
            # "Daily in divided doses" does not say how often.
            mention.per_day = None
            mention.spans = [span for span in mention.spans if span.part != "per_day"]
        if mention.per_day is not None:
            low, high = _shared_out(low, high, mention.per_day, phrases)
        elif quantity.counted and high <= 1:
            mention.per_day, mention.as_needed = PerDay(1, 1), bool(mention.as_needed)
        else:
            unit = f"{unit or 'dose'}/day"
    mention.dose = Dose(low, high, unit)
    mark(tokens, mention, "dose", chosen)
    word = chosen.end - 1
    if mention.form is None and tokens.symbols[word] == COUNT and unit in listed("counted_forms"):
        mention.form = unit
        mark(tokens, mention, "form", Phrase("form", word, word + 1))


def _surest(tokens: Tokens, doses: list[Phrase], phrases: list[Phrase]) -> Phrase:
    """One marked 1回; else the last before the frequency, as a pack's size comes earlier."""
    if len(doses) == 1:
        return doses[0]
    timed_at = next((p.first for p in phrases if p.kind in TIMING), 0)

    def doubt(dose: Phrase) -> tuple[int, bool, int]:
        place = -dose.first if dose.first < timed_at else dose.first
        return (
            {"each": 0, "total": 2}.get(dose.value.role, 1),
            tokens.at(dose.first - 1) == OPEN,
            place,
        )

    return min(doses, key=doubt)


def _shared_out(
    low: float, high: float, per_day: PerDay, phrases: list[Phrase]
) -> tuple[float, float]:
    """A day's total as one dose. Days on which nothing is taken do not count."""
    stated = [p.value for p in phrases if p.kind in ("divided", "frequency") and p.value]
    fewest, most = next((times for times in stated if times[0] >= 1), per_day)
    return round(low / max(most, 1), 6), round(high / max(fewest, 1), 6)


def _is_pack(tokens: Tokens, mention: Mention, quantity: Quantity, form: str | None) -> bool:
    if quantity.role in ("each", "total"):
        return False
    most = max(quantity.numbers)
    if not quantity.counted:
        return form in listed("applied_forms") and quantity.unit in ("g", "ml") and most >= 5
    if tokens.japanese and quantity.unit in ("piece", "packet") and form == "patch":
        return True
    if tokens.japanese and quantity.unit == "piece":
        return form in listed("applied_forms") or most > _LARGEST_JAPANESE_COUNT
    if tokens.japanese and (
        quantity.unit == "patch" or (mention.as_needed and quantity.unit in _PACKED)
    ):
        return most > _LARGEST_JAPANESE_COUNT
    return most > _LARGEST_COUNT and quantity.unit in _PACKED


def _is_daily_total(tokens: Tokens, mention: Mention, dose: Phrase, phrases: list[Phrase]) -> bool:
    """A Japanese prescription gives the day's total before the frequency: "3錠 1日3回"."""
    per_day, quantity = mention.per_day, dose.value
    if not tokens.japanese or per_day is None or per_day.low <= 1 or mention.as_needed:
        return False
    before = [p for p in phrases if p.first < dose.first and p.kind in ("frequency", "time")]
    _, end = tokens.span(dose.first, dose.end)
    said_each = tokens.text.startswith(("ずつ", "づつ", "/回"), end)
    if before or said_each or tokens.at(dose.end) == X or len(quantity.numbers) > 1:
        return False
    if quantity.unit in ("tablet", "capsule", "packet"):
        return bool(quantity.numbers[0] % per_day.low == 0)
    return quantity.unit in ("g", "ml") and not mention.is_injected
