"""Builds the mentions of one drug from the phrases that belong to it."""

from __future__ import annotations

from clinsts_core.medication.dose import read_dose
from clinsts_core.medication.mention import Mention
from clinsts_core.medication.phrases import Phrase, mark
from clinsts_core.medication.schedule import TIMING, times_a_day
from clinsts_core.medication.steps import split_steps
from clinsts_core.medication.strength import read_strength
from clinsts_core.medication.tokens import COUNT, Tokens, each_symbol
from clinsts_core.medication.words import listed, of_form

FORM, ROUTE = each_symbol("FORM ROUTE")
_INHERITED = ("agents", "strength", "form", "route")


def build_mentions(tokens: Tokens, drug: Phrase | None, phrases: list[Phrase]) -> list[Mention]:
    # In "2 tablets in the morning and 1 at night", the 1 is a tablet too.
    unit = None
    for phrase in phrases:
        if phrase.kind == "quantity" and phrase.value.counted:
            unit = phrase.value.unit = phrase.value.unit or unit
        elif phrase.kind == "form" and phrase.value in ("tablet", "capsule", "sachet"):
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
                mark(tokens, mention, "agents", drug)
            _read_step(tokens, mention, drug, step, stepped=len(steps) > 1, form=None)
        mentions.append(mention)
    return mentions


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
            mark(tokens, mention, "route", phrase)
        elif phrase.kind == "prn" and mention.as_needed is None:
            mention.as_needed = True
            mark(tokens, mention, "as_needed", phrase)
        elif phrase.kind == "form" and mention.form is None and _is_form(tokens, phrase):
            mention.form = phrase.value
            mark(tokens, mention, "form", phrase)
    mention.per_day, used = times_a_day(tokens, phrases)
    for phrase in used:
        mark(tokens, mention, "per_day", phrase)
    if mention.as_needed is None and any(
        p.kind in TIMING or p.kind == "scheduled" for p in phrases
    ):
        mention.as_needed = False
    if quantities:
        strength = read_strength(tokens, mention, drug, phrases, quantities, stepped)
        rest = [phrase for phrase in quantities if phrase is not strength]
        read_dose(tokens, mention, phrases, rest, mention.form or form)
    _imply_route(tokens, mention, phrases, used)


def _imply_route(
    tokens: Tokens, mention: Mention, phrases: list[Phrase], used: list[Phrase]
) -> None:
    """Takes the route from words that name it in passing: "eye drops", "2吸入", "1 drop OD bid"."""
    if mention.route == "topical" and mention.form == "patch":
        said = next(phrase for phrase in phrases if phrase.kind == "route")
        if tokens.folded(said.first, said.end).endswith("skin"):
            mention.route = "transdermal"
    if mention.route not in (None, "oral"):
        return
    od_is_an_eye = mention.form in ("drop", "eye drops") and all(p.kind != "od" for p in used)
    for phrase in phrases:
        last = phrase.end - 1
        route = None
        if phrase.kind in ("form", "quantity") and tokens.symbols[last] in FORM + COUNT:
            word = tokens.values[last]
            route = "inhaled" if word == "inhalation" else of_form("form_routes", word)
            if tokens.at(last - 1) == ROUTE and phrase.kind == "quantity":
                route = tokens.values[last - 1]
        elif phrase.kind == "od" and od_is_an_eye:
            route = "ophthalmic"
        elif phrase.kind == "route" and phrase.value in ("inhaled", "sublingual", "enteral"):
            route = phrase.value
        # An inhaler used "by mouth" is inhaled, and an oral tablet can go under the tongue.
        if route is not None:
            mention.route = route
            mention.spans = [span for span in mention.spans if span.part != "route"]
            mark(tokens, mention, "route", phrase)
            return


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
