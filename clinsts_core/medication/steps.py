"""Divides one drug's directions into steps: those of a taper, or unequal doses in a day."""

from __future__ import annotations

from itertools import pairwise

from clinsts_core.medication.phrases import Phrase, Quantity
from clinsts_core.medication.schedule import FREQUENCIES, TIMING
from clinsts_core.medication.tokens import AND, OPEN, Tokens, symbols

_WHEN = TIMING | {"duration", "weekday"}
_CHANGED_TO = symbols("COMMA TAKING TO")
_OF_THE_PRODUCT = ("drug", "form", "route")


def split_steps(tokens: Tokens, phrases: list[Phrase]) -> list[list[Phrase]]:
    if sum(phrase.kind in ("quantity", "then") for phrase in phrases) < 2:
        return [phrases]
    steps: list[list[Phrase]] = []
    for stage in _stages(phrases):
        if tokens.japanese:
            stage = _without_summary(stage)
        steps += _two_amounts(tokens, stage) or _merged(_spelt_out(_by_dose(tokens, stage)))
    return steps


def _stages(phrases: list[Phrase]) -> list[list[Phrase]]:
    """Cuts at "then", where there are directions on both sides of it."""
    pieces: list[list[Phrase]] = [[]]
    for phrase in phrases:
        if phrase.kind == "then":
            pieces.append([])
        else:
            pieces[-1].append(phrase)
    stages = pieces[:1]
    directed = _has_directions(pieces[0])
    for piece in pieces[1:]:
        if directed and _has_directions(piece):
            stages.append(piece)
        else:
            stages[-1] += piece
            directed = directed or _has_directions(piece)
    return stages


def _has_directions(phrases: list[Phrase]) -> bool:
    return any(
        phrase.kind in FREQUENCIES or phrase.kind in ("quantity", "prn") for phrase in phrases
    )


def _two_amounts(tokens: Tokens, phrases: list[Phrase]) -> list[list[Phrase]] | None:
    """The steps of "3 mg and 4 mg on alternate days" and of "1 mg, increase to 2 mg"."""
    places = [index for index, phrase in enumerate(phrases) if phrase.kind == "quantity"]
    if len(places) != 2 or not all(_is_amount(phrases[place]) for place in places):
        return None
    first, second = places
    if phrases[first].value.role == "strength" or any(p.kind == "form" for p in phrases[:second]):
        return None
    between = tokens.symbols[phrases[first].end : phrases[second].first]
    if between == AND and any(phrase.kind == "share" for phrase in phrases[second:]):
        return [phrases[: first + 1] + phrases[second + 1 :], phrases[second:]]
    if between == _CHANGED_TO:
        return [phrases[: first + 1], phrases[second:]]
    return None


def _without_summary(phrases: list[Phrase]) -> list[Phrase]:
    """In "3錠 分2 (朝2錠、昼1錠)", the day's total only sums up the doses that follow."""
    timed = [
        index
        for index, (time, dose) in enumerate(pairwise(phrases))
        if time.kind == "time" and dose.kind == "quantity"
    ]
    if len(timed) < 2:
        return phrases
    if not any(p.kind in ("divided", "frequency") for p in phrases[: timed[0]]):
        # In "朝6単位 昼4単位 夕6単位 毎食直前", 毎食 adds no further time.
        return [p for p in phrases if p.kind != "time" or len(p.value) == 1]
    head = [
        phrase
        for phrase in phrases[: timed[0]]
        if phrase.kind in _OF_THE_PRODUCT
        or (phrase.kind == "quantity" and phrase.value.unit != phrases[timed[0] + 1].value.unit)
    ]
    return head + phrases[timed[0] :]


def _spelt_out(steps: list[list[Phrase]]) -> list[list[Phrase]]:
    """In "1 twice a day: 1 at 8 am and 1 at 4 pm", the later steps only spell out the first."""
    kinds = [{phrase.kind for phrase in step} & FREQUENCIES for step in steps]
    if len(steps) < 3 or kinds[0] != {"frequency"} or any(k != {"time"} for k in kinds[1:]):
        return steps
    head = [p for p in steps[0] if p.kind in _OF_THE_PRODUCT or _is_amount(p)]
    return [head + steps[1], *steps[2:]]


def _is_amount(phrase: Phrase) -> bool:
    return phrase.kind == "quantity" and not phrase.value.counted


def _by_dose(tokens: Tokens, phrases: list[Phrase]) -> list[list[Phrase]]:
    """Cuts before each further dose that has a time of its own."""
    steps, start = [], 0
    dose_at: int | None = None
    first_time_at = last_time_at = separator_at = -1
    for index, phrase in enumerate(phrases):
        if phrase.kind in _WHEN:
            first_time_at, last_time_at = first_time_at if first_time_at >= start else index, index
        elif phrase.kind == "separator":
            separator_at = index
        elif phrase.kind == "quantity" and _may_be_dose(tokens, phrase):
            if dose_at is not None and _is_another(tokens, phrases[dose_at].value, phrase.value):
                cut = None
                if (
                    start <= first_time_at < dose_at < last_time_at
                    and not _is_timed(phrases, index)
                ) or start <= first_time_at < dose_at < last_time_at == index - 1:
                    cut = dose_at + 1
                elif last_time_at >= start and _is_timed(phrases, index):
                    cut = index
                elif dose_at < first_time_at < separator_at < last_time_at:
                    cut = separator_at
                if cut is not None:
                    cut = separator_at if separator_at > max(dose_at, first_time_at) else cut
                    steps.append(phrases[start:cut])
                    start = cut
                    first_time_at = last_time_at if last_time_at >= cut else -1
            dose_at = index
    return [*steps, phrases[start:]]


def _may_be_dose(tokens: Tokens, phrase: Phrase) -> bool:
    return phrase.value.role != "strength" and tokens.at(phrase.first - 1) != OPEN


def _is_another(tokens: Tokens, first: Quantity, second: Quantity) -> bool:
    """Whether these are two doses, and not a strength and a dose or two views of one dose."""
    return first.counted == second.counted and (first.role == second.role or not tokens.japanese)


def _is_timed(phrases: list[Phrase], index: int) -> bool:
    for phrase in phrases[index + 1 : index + 6]:
        if phrase.kind in _WHEN:
            return True
        if phrase.kind == "separator":
            return False
    return False


def _merged(steps: list[list[Phrase]]) -> list[list[Phrase]]:
    """The same dose at several times of day is one step."""
    merged: list[list[Phrase]] = []
    by_dose: dict[tuple[float, ...], list[Phrase]] = {}
    for step in steps:
        doses = [phrase for phrase in step if phrase.kind == "quantity"]
        kinds = {phrase.kind for phrase in step}
        if len(steps) == 1 or not doses or "time" not in kinds or kinds & {"frequency", "prn"}:
            merged.append(step)
            continue
        same = by_dose.setdefault(doses[-1].value.numbers, step)
        if same is step:
            merged.append(step)
        else:
            same += [phrase for phrase in step if phrase.kind != "quantity"]
    return merged
