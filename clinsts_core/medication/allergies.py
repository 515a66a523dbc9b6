"""Finds the drugs that a sentence names as allergies, which are no prescriptions."""

from __future__ import annotations

from clinsts_core.medication.phrases import Phrase
from clinsts_core.medication.tokens import STOP, Tokens, each_symbol, symbols

COLON, TO = each_symbol("COLON TO")


def find_allergens(tokens: Tokens, phrases: list[Phrase], listing: bool) -> set[int]:
    """The positions of the drugs in "allergic to A and B" and in "A and B allergy"."""
    found: set[int] = set()
    run: list[int] = []
    reach = 8 if tokens.japanese else 3
    for index, phrase in enumerate(phrases):
        if phrase.kind == "drug":
            run.append(index)
            if listing:
                found.add(index)
        elif phrase.kind == "allergy":
            introduces = tokens.at(phrase.end) in TO + COLON or tokens.symbols[phrase.end - 1] == TO
            if run and not introduces and phrase.first - phrases[run[-1]].end <= reach:
                found.update(run)
            else:
                listing = True
            run = []
        elif phrase.kind == "verb" or tokens.symbols[phrase.first] == symbols("BUT"):
            listing, run = False, []
        elif phrase.kind != "separator":
            run = []
    return found


def is_allergy_heading(tokens: Tokens, sentence: list[Phrase]) -> bool:
    last = sentence[-1]
    ends = tokens.at(last.end + (tokens.at(last.end) == COLON)) == STOP
    return len(sentence) == 1 and last.kind == "allergy" and ends
