"""RxNorm's ingredients and brands, from RXNCONSO.RRF and RXNREL.RRF."""

from __future__ import annotations

import io
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from clinsts_core.datasets.lexicons.entries import Entries
from clinsts_core.datasets.tables import InputFile
from clinsts_core.errors import InputError
from clinsts_core.medication.lexicon import Agents, bundled_lexicon, name_key

CONCEPTS = "RXNCONSO.RRF"
RELATIONS = "RXNREL.RRF"

# Positions of fields, as in the RxNorm technical documentation.
_CONCEPT_ID, _SOURCE, _TERM_TYPE, _CODE, _NAME, _SUPPRESSED = 0, 11, 12, 13, 14, 16
_FIRST_ID, _SECOND_ID, _RELATION = 0, 4, 7
# Brands, salts and combinations, and the relations that lead from each to its ingredients.
_PRODUCTS = ("BN", "PIN", "MIN")
_LINKS = {"tradename_of", "has_tradename", "form_of", "has_form", "has_part", "part_of"}
_ATC_LENGTH = 7


def read_rxnorm(concepts: InputFile, relations: InputFile | None) -> Entries:
    entries = Entries(concepts.name, "RxNorm")
    ingredients: dict[str, str] = {}
    products: dict[str, tuple[str, str]] = {}
    codes: dict[str, str] = {}
    for fields in _records(concepts, _NAME):
        concept, term_type = fields[_CONCEPT_ID], fields[_TERM_TYPE]
        if fields[_SOURCE] == "ATC" and len(fields[_CODE]) == _ATC_LENGTH:
            codes.setdefault(concept, fields[_CODE])
        if fields[_SOURCE] != "RXNORM" or fields[_SUPPRESSED : _SUPPRESSED + 1] == ["Y"]:
            continue
        if term_type == "IN":
            ingredients[concept] = name_key(fields[_NAME])
        elif term_type in _PRODUCTS:
            products[concept] = (name_key(fields[_NAME]), term_type)

    linked: dict[str, set[str]] = defaultdict(set)
    for fields in _records(relations, _RELATION) if relations else ():
        if fields[_RELATION] in _LINKS:
            ends = fields[_FIRST_ID], fields[_SECOND_ID]
            for product, ingredient in (ends, ends[::-1]):
                if product in products and ingredient in ingredients:
                    linked[product].add(ingredients[ingredient])
    if relations is None:
        entries.warnings.append(f"Without {RELATIONS}, brands and salts could not be added.")

    for concept, (name, term_type) in products.items():
        parts = name.split(" / ") if term_type == "MIN" else sorted(linked[concept])
        if parts:
            entries.names[name] = _agents(parts)
    for concept, name in ingredients.items():
        (agent,) = entries.names[name] = _agents([name])
        # RxNorm lists a code for each use, in no order; the bundled one is the commonest.
        if concept in codes and agent not in bundled_lexicon().atc:
            entries.atc[agent] = codes[concept]
    return entries


def _agents(ingredients: list[str]) -> Agents:
    """An ingredient keeps its bundled name, so that one drug does not become two nodes."""
    known = (bundled_lexicon().names.get(name.removesuffix(", usp"), ()) for name in ingredients)
    agents = (
        same[0] if len(same) == 1 else name for name, same in zip(ingredients, known, strict=True)
    )
    return tuple(dict.fromkeys(agents))


def _records(file: InputFile, last_field: int) -> Iterator[list[str]]:
    # A full release is larger than the limit on tables, and is read a line at a time.
    content = file.content
    stream = content.open("rb") if isinstance(content, Path) and content.is_file() else file.open()
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, start=1):
            fields = line.split("|")
            if len(fields) > last_field + 1:
                yield fields
            elif line.strip():
                raise InputError(
                    f"Line {number:,} of {file.name} is not an RRF record.",
                    "Use the file as it comes in the RxNorm release, and check that it is whole.",
                )
