"""Divides pairs into training and test pairs: seeded, stratified, and never through a group."""

from __future__ import annotations

import random
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from clinsts_core.datasets.headings import folded
from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale, TextPair, linked_groups, ordered

UNITS = ("pair", "sentence", "document", "patient")
DEFAULT_TEST_SHARE = 0.3
_METADATA_NAMES = {
    "document": re.compile(r"(?:document|doc|文書)[12ab]?(?:id)?[12ab]?|note[12ab]?id[12ab]?"),
    "patient": re.compile(r"(?:patient|患者)[12ab]?(?:id|番号)?[12ab]?|subjectid[12ab]?|mrn"),
}
_ATTEMPTS = 30
_CLOSE_ENOUGH = 0.02


@dataclass(frozen=True)
class Division:
    is_test: list[bool]
    warnings: list[str]


def divide(
    pairs: Sequence[TextPair],
    scores: Sequence[float | None],
    details: Sequence[Mapping[str, object]],
    scale: Scale,
    test_share: float = DEFAULT_TEST_SHARE,
    seed: int = 0,
    by: str = "pair",
) -> Division:
    """Each score, and the unrated, get the same share of test pairs, as far as groups allow."""
    if not 0 < test_share < 1:
        raise InputError(f"{test_share} is no share of test pairs.", "Give one such as 0.3.")
    if len(pairs) < 2:
        raise InputError("A split needs at least two pairs.", "Add more pairs first.")
    members: defaultdict[int, list[int]] = defaultdict(list)
    for index, group in enumerate(linked_groups(_keys(pairs, details, by))):
        members[group].append(index)
    groups = list(members.values())
    strata = [-1 if score is None else int(scale.to_common(score) + 0.5) for score in scores]
    wanted = min(max(round(test_share * len(pairs)), 1), len(pairs) - 1)
    generator = random.Random(seed)
    best: set[int] = set()
    for _ in range(_ATTEMPTS):
        test = _draw(groups, strata, wanted, generator)
        if abs(len(test) - wanted) < abs(len(best) - wanted):
            best = test
        if best and abs(len(best) - wanted) <= _CLOSE_ENOUGH * len(pairs):
            return Division([index in best for index in range(len(pairs))], [])
    linked = (
        f"Keeping every {by} on one side leaves {len(groups):,} group{'s' * (len(groups) != 1)}, "
        f"and the largest holds {max(map(len, groups)):,} of the {len(pairs):,} pairs"
    )
    if abs(len(best) - wanted) > min(wanted, len(pairs) - wanted) / 2:
        cause = f"{linked}, so a test share of {test_share:.0%} cannot be reached."
        if by == "document" and _are_mined(details):
            raise InputError(
                f"{cause} Mining pairs sentences from different documents, which links them.",
                "Use --by sentence, or --by patient if they were mined by patient. To keep "
                "documents apart, mine two sets of them into two datasets.",
            )
        smaller = {"pair": "", "sentence": " use --by pair,"}.get(by, " use --by sentence,")
        raise InputError(cause, f"Choose another share with --test,{smaller} or add other pairs.")
    warning = f"{linked}, so the test share is {len(best) / len(pairs):.0%}, not {test_share:.0%}."
    return Division([index in best for index in range(len(pairs))], [warning])


def _are_mined(details: Sequence[Mapping[str, object]]) -> bool:
    return any("mined_by" in metadata for metadata in details)


def _keys(
    pairs: Sequence[TextPair], details: Sequence[Mapping[str, object]], by: str
) -> Sequence[Sequence[Hashable]]:
    if by == "pair":
        return [[ordered(pair)] for pair in pairs]
    if by == "sentence":
        return pairs
    if by not in _METADATA_NAMES:
        raise InputError(f"Pairs cannot be split by '{by}'.", f"Use one of: {', '.join(UNITS)}.")
    every_name = dict.fromkeys(name for metadata in details for name in metadata)
    names = [name for name in every_name if _METADATA_NAMES[by].fullmatch(folded(name))]
    keys = [
        [str(metadata[name]) for name in names if metadata.get(name) not in (None, "")]
        for metadata in details
    ]
    if unknown := sum(not key for key in keys):
        source = (
            "Mine them from a table with patient and date columns"
            if by == "patient" and _are_mined(details)
            else f"Import them with a column named {by} (or {by}1 and {by}2)"
        )
        raise InputError(
            f"{unknown:,} of the {len(pairs):,} pairs do not say which {by} they come from.",
            f"{source}, or use --by sentence.",
        )
    return keys


def _draw(
    groups: list[list[int]], strata: list[int], wanted: int, generator: random.Random
) -> set[int]:
    """Groups are dealt in random order, and pairs that stand alone then even out each stratum."""
    share = wanted / len(strata)
    shuffled = generator.sample(groups, len(groups))
    # A large group that came last could not be made up for.
    shuffled.sort(key=lambda group: len(group) < len(strata) / 10)
    test: set[int] = set()
    owed: defaultdict[int, float] = defaultdict(float)
    singles: defaultdict[int, list[int]] = defaultdict(list)
    for group in shuffled:
        if len(group) == 1:
            singles[strata[group[0]]] += group
            continue
        counts = Counter(strata[index] for index in group)
        for stratum, count in counts.items():
            owed[stratum] += share * count
        # Positive if taking the group lessens the squared shortfalls, by stratum and in all.
        gain = sum(count * (2 * owed[stratum] - count) for stratum, count in counts.items())
        gain += len(group) * (2 * sum(owed.values()) - len(group))
        if gain > 0:
            test.update(group)
            for stratum, count in counts.items():
                owed[stratum] -= count
    for stratum, indices in singles.items():
        owed[stratum] += share * len(indices)
    while len(test) < wanted and (left := [stratum for stratum in singles if singles[stratum]]):
        neediest = max(left, key=owed.__getitem__)
        test.add(singles[neediest].pop())
        owed[neediest] -= 1
    return test
