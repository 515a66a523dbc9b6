"""Builds the mentions of one drug from the phrases that belong to it."""

from __future__ import annotations

from clinsts_core.medication.mention import Dose, Mention, PerDay, Span, Strength
from clinsts_core.medication.phrases import Phrase, Quantity
from clinsts_core.medication.schedule import TIMING, times_a_day
from clinsts_core.medication.steps import split_steps
from clinsts_core.medication.tokens import OPEN, Tokens, symbols
from clinsts_core.medication.words import data_table, listed

GIVE, ROUTE, FORM, COUNT, OF, EVERY = symbols("GIVE ROUTE FORM COUNT OF EVERY")
_INJECTED = ("intravenous", "intramuscular", "subcutaneous", "intrathecal")
_PACKED = ("tablet", "capsule", "sachet", "packet", "inhalation", "spray", "suppository")
# More of these than anyone takes at once is the size of the pack.
_LARGEST_COUNT = 13
_LARGEST_JAPANESE_COUNT = 4
_INHERITED = ("agents", "strength", "form", "route")


def build_mentions(tokens: Tokens, drug: Phrase | None, phrases: list[Phrase]) -> list[Mention]:
    # In "2 tablets in the morning and 1 at night", the 1 is a tablet too.
    unit = None
    for phrase in phrases:
        if phrase.kind == "quantity" and phrase.value.counted:
            unit = phrase.value.unit = phrase.value.unit or unit
        elif phrase.kind == "form" and phrase.value in ("tablet", "capsule"):
            unit = unit or phrase.value
    steps = split_steps(tokens, phrases)
    mentions: list[Mention] = []
    for step in steps:
        mention = Mention()
        if drug is not None:
            mention.agents, mention.unknown = drug.value
        if mentions:
            _read_step(tokens, mention, None, step, stepped=True, form=mentions[0].form)
            _inherit(mention, mentions[-1], step)
        else:
            if drug is not None:
                _mark(tokens, mention, "agents", drug)
            _read_step(tokens, mention, drug, step, stepped=len(steps) > 1, form=None)
        mentions.append(mention)
    return mentions


def _mark(tokens: Tokens, mention: Mention, part: str, phrase: Phrase) -> None:
    mention.spans.append(Span(part, *tokens.span(phrase.first, phrase.end)))


def _is_form(tokens: Tokens, phrase: Phrase) -> bool:
    return tokens.symbols[phrase.first] == FORM or phrase.value in listed("counted_forms")


def _read_step(
    tokens: Tokens,
    mention: Mention,
    drug: Phrase | None,
    phrases: list[Phrase],
    stepped: bool,
    form: str | None,
) -> None:
    quantities = []
    for phrase in phrases:
        if phrase.kind == "quantity":
            quantities.append(phrase)
        elif phrase.kind == "route" and mention.route is None:
            mention.route = phrase.value
            _mark(tokens, mention, "route", phrase)
        elif phrase.kind == "prn" and mention.as_needed is None:
            mention.as_needed = True
            _mark(tokens, mention, "as_needed", phrase)
        elif phrase.kind == "form" and mention.form is None and _is_form(tokens, phrase):
            mention.form = phrase.value
            _mark(tokens, mention, "form", phrase)
    mention.per_day, used = times_a_day(tokens, phrases)
    for phrase in used:
        _mark(tokens, mention, "per_day", phrase)
    if mention.as_needed is None and any(
        p.kind in TIMING or p.kind == "scheduled" for p in phrases
    ):
        mention.as_needed = False
    if quantities:
        strength = _strength(tokens, mention, drug, phrases, quantities, stepped)
        rest = [phrase for phrase in quantities if phrase is not strength]
        _read_dose(tokens, mention, phrases, rest, mention.form or form)
    _imply_route(tokens, mention, phrases, used)


def _strength(
    tokens: Tokens,
    mention: Mention,
    drug: Phrase | None,
    phrases: list[Phrase],
    quantities: list[Phrase],
    stepped: bool,
) -> Phrase | None:
    """Sets the strength, and gives the phrase that said it."""
    amounts = [p for p in quantities if not p.value.counted and p.value.role in (None, "strength")]
    if not amounts:
        return None
    chosen = amounts[0]
    if not _is_strength(tokens, mention, drug, phrases, quantities, chosen, stepped):
        certain = [p for p in amounts if p.value.role == "strength" or _has_form(tokens, p)]
        if not certain:
            return None
        chosen = certain[0]
    numbers = chosen.value.numbers
    # amoxicillin 875 mg-clavulanate 125 mg
    if len(mention.agents) == len(amounts) > 1 and amounts[1].first - chosen.end == 2:
        numbers = tuple(phrase.value.numbers[0] for phrase in amounts)
        for phrase in amounts[1:]:
            phrase.value.role = "strength"
    mention.strength = Strength(numbers[0], chosen.value.unit, numbers if len(numbers) > 1 else ())
    _mark(tokens, mention, "strength", chosen)
    return chosen


def _has_form(tokens: Tokens, amount: Phrase) -> bool:
    after = amount.end + (tokens.at(amount.end) == ROUTE)
    if tokens.at(after) not in FORM + COUNT:
        return False
    return tokens.values[after] not in ("injection", "inhalation")


def _is_strength(
    tokens: Tokens,
    mention: Mention,
    drug: Phrase | None,
    phrases: list[Phrase],
    quantities: list[Phrase],
    amount: Phrase,
    stepped: bool,
) -> bool:
    quantity: Quantity = amount.value
    if quantity.role == "strength" or quantity.slashed:
        return True
    if len(quantity.numbers) > 1:
        return len(mention.agents) > 1 or _has_form(tokens, amount)
    if _has_form(tokens, amount):
        return True
    if "/" in (quantity.unit or ""):
        return mention.form == "patch" or amount is not quantities[-1]
    if tokens.at(amount.end) == OF:
        return False
    counts = [phrase for phrase in quantities if phrase.value.counted]
    if tokens.at(amount.first - 1) == OPEN and counts and counts[0].end < amount.first:
        # "3 tablets (6 mg)" gives their sum, which is the strength only if there is one.
        each = tokens.at(amount.end) == EVERY
        return drug is not None and (each or counts[0].value.numbers == (1,))
    if counts:
        return counts[0].first != amount.end + 1 or tokens.at(amount.end) != OPEN or tokens.japanese
    if drug is None or tokens.at(amount.first - 1) == GIVE:
        return False
    earlier = {p.kind for p in phrases if drug.end <= p.first < amount.first}
    if quantity.unit == "unit" and mention.agents[0].startswith("insulin"):
        return amount is not quantities[-1]
    if tokens.japanese and earlier == {"route"} and amount.first == drug.end + 1:
        return True  # 皮下注 is part of the product's name
    if "form" in earlier and earlier <= {"form", "route", "separator"}:
        weighed = quantity.unit == "g" and mention.form not in listed("counted_forms")
        return not weighed
    if amount is not quantities[-1] and tokens.at(amount.end) != OPEN:
        return True
    divided = any(phrase.kind == "divided" for phrase in phrases)
    return not (stepped or divided or mention.route in _INJECTED or earlier & TIMING)


def _read_dose(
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
        unit = {
            "inhaler": "puff",
            "eye drops": "drop",
            "ear drops": "drop",
            "nasal spray": "spray",
        }.get(form or "", form if form in listed("counted_forms") else None)
    if quantity.role != "each" and (
        divided or quantity.role == "total" or _is_daily_total(tokens, mention, chosen, phrases)
    ):
        per_day = mention.per_day
        if divided and not any(
            p.kind in ("frequency", "time") or (p.kind == "divided" and p.value) for p in phrases
        ):
            per_day = mention.per_day = None
            mention.spans = [span for span in mention.spans if span.part != "per_day"]
        if per_day is None and quantity.counted and high <= 1:
            mention.per_day, mention.as_needed = PerDay(1, 1), bool(mention.as_needed)
        elif per_day is None:
            unit = f"{unit or 'dose'}/day"
        else:
            low, high = _shared_out(low, high, per_day, phrases)
    mention.dose = Dose(low, high, unit)
    _mark(tokens, mention, "dose", chosen)
    word = chosen.end - 1
    if mention.form is None and tokens.symbols[word] == COUNT and unit in listed("counted_forms"):
        mention.form = unit
        _mark(tokens, mention, "form", Phrase("form", word, word + 1))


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
    if tokens.japanese and (quantity.unit == "patch" or mention.as_needed):
        return most > _LARGEST_JAPANESE_COUNT
    return most > _LARGEST_COUNT and quantity.unit in _PACKED


def _is_daily_total(tokens: Tokens, mention: Mention, dose: Phrase, phrases: list[Phrase]) -> bool:
    """A Japanese prescription gives the day's total before the frequency: "3錠 1日3回"."""
    per_day, quantity = mention.per_day, dose.value
    if not tokens.japanese or per_day is None or per_day.low <= 1 or mention.as_needed:
        return False
    before = [p for p in phrases if p.first < dose.first and p.kind in ("frequency", "time")]
    said_each = tokens.text[tokens.span(dose.first, dose.end)[1] :][:2] in ("ずつ", "づつ", "/回")
    if before or said_each or tokens.at(dose.end) == symbols("X") or len(quantity.numbers) > 1:
        return False
    if quantity.unit in ("tablet", "capsule", "packet"):
        return bool(quantity.numbers[0] % per_day.low == 0)
    return quantity.unit in ("g", "ml") and mention.route not in _INJECTED


def _imply_route(
    tokens: Tokens, mention: Mention, phrases: list[Phrase], used: list[Phrase]
) -> None:
    """Takes the route from words that name it in passing: "eye drops", "2吸入", "1 drop OD bid"."""
    if mention.route not in (None, "oral"):
        return
    for phrase in phrases:
        last = phrase.end - 1
        route = None
        if phrase.kind in ("form", "quantity") and tokens.symbols[last] in FORM + COUNT:
            word = tokens.values[last]
            route = "inhaled" if word == "inhalation" else _form_routes().get(word)
            if tokens.at(last - 1) == ROUTE and phrase.kind == "quantity":
                route = tokens.values[last - 1]
        elif phrase.kind == "od" and phrase not in used and mention.form in ("drop", "eye drops"):
            route = "ophthalmic"
        elif phrase.kind == "route" and phrase.value in ("inhaled", "sublingual", "enteral"):
            route = phrase.value
        # An inhaler used "by mouth" is inhaled, and an oral tablet can go under the tongue.
        if route is not None and (mention.route is None or route != "oral"):
            mention.route = route
            mention.spans = [span for span in mention.spans if span.part != "route"]
            _mark(tokens, mention, "route", phrase)
            return


def _form_routes() -> dict[str, str]:
    routes: dict[str, str] = data_table("english")["form_routes"]
    return routes


def _inherit(mention: Mention, earlier: Mention, step: list[Phrase]) -> None:
    """A later step keeps what it does not say again."""
    kinds = {phrase.kind for phrase in step}
    parts = [*_INHERITED, "dose"]
    if not kinds & TIMING:
        parts += ["per_day", "as_needed"]
    said = {span.part for span in mention.spans}
    for part in parts:
        if getattr(mention, part) is None or part == "agents":
            setattr(mention, part, getattr(earlier, part))
        if part not in said:
            mention.spans += [span for span in earlier.spans if span.part == part][:4]
