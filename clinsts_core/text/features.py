"""Character, word, number, unit and negation features of a sentence pair.

Saved models read these by position: a change needs a new model format.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, JaroWinkler, LCSseq, Levenshtein, Postfix, Prefix

from clinsts_core.text.profile import WEIGHTED_VIEWS, Profile, Rarity, profile


def lexical_features(first: str, second: str, rarity: Rarity) -> list[float]:
    one, other = profile(first), profile(second)
    features = [*_lengths(one, other), *_edits(one, other), *_cues(one, other)]
    for view in one.views:
        features += _overlap(one.views[view], other.views[view])
    for view in WEIGHTED_VIEWS:
        features += _weighted_overlap(view, one.views[view], other.views[view], rarity)
    for ours, theirs in ((one.masked, other.masked), (one.content, other.content)):
        features += _gaps(ours, theirs)
    features += _near_matches(one, other, rarity)
    return features


def _share(part: float, whole: float) -> float:
    """Nothing is missing from an empty whole."""
    return part / whole if whole else 1.0


def _lengths(one: Profile, other: Profile) -> Iterator[float]:
    for sizes in ((len(one.masked), len(other.masked)), (len(one.content), len(other.content))):
        yield from sorted(map(math.log1p, sizes))
        yield _share(min(sizes), max(sizes))


def _edits(one: Profile, other: Profile) -> Iterator[float]:
    for ours, theirs in ((one.plain, other.plain), (one.body, other.body)):
        yield Indel.normalized_similarity(ours, theirs)
        yield Levenshtein.normalized_similarity(ours, theirs)
        yield fuzz.partial_ratio(ours[:200], theirs[:200]) / 100
        yield JaroWinkler.similarity(ours, theirs)
        yield math.log1p(Prefix.similarity(ours, theirs))
        yield math.log1p(Postfix.similarity(ours, theirs))
    yield Indel.normalized_similarity(one.lemmas, other.lemmas)
    yield Indel.normalized_similarity(one.content, other.content)
    yield Indel.normalized_similarity(one.content[:3], other.content[:3])
    yield Indel.normalized_similarity(one.content[-3:], other.content[-3:])
    yield Indel.normalized_similarity(one.heading, other.heading)
    yield bool(one.heading) + bool(other.heading)


def _cues(one: Profile, other: Profile) -> Iterator[float]:
    negations = len(one.cues.negations), len(other.cues.negations)
    yield min(*negations, 3)
    yield min(max(negations) - min(negations), 3)
    yield bool(negations[0]) != bool(negations[1])
    yield Indel.normalized_similarity(one.cues.numbers, other.cues.numbers)
    yield Indel.normalized_similarity(one.cues.units, other.cues.units)
    # The first number given in each unit.
    ours, theirs = ({unit: n for n, unit in side.cues.quantities[::-1]} for side in (one, other))
    ratios = [_ratio(ours[unit], theirs[unit]) for unit in ours.keys() & theirs.keys()]
    yield min(ratios, default=1.0)
    yield max(ratios, default=1.0)


def _ratio(first: str, second: str) -> float:
    low, high = sorted(min(float(number.partition("^")[0]), 1e30) for number in (first, second))
    return _share(low, high)


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> list[float]:
    shared = len(ours & theirs)
    fewer, more = sorted((len(ours), len(theirs)))
    return [
        _share(shared, fewer),
        _share(shared, more),
        math.log1p(shared),
        math.log1p(fewer - shared),
        math.log1p(more - shared),
    ]


def _weighted_overlap(
    view: str, ours: frozenset[str], theirs: frozenset[str], rarity: Rarity
) -> list[float]:
    # fsum, because a set's order differs from one process to the next.
    shared = rarity.weigh(view, ours & theirs)
    own = rarity.weigh(view, ours - theirs), rarity.weigh(view, theirs - ours)
    common = math.fsum(shared)
    less, more = sorted(map(math.fsum, own))
    return [
        _share(common, common + less),
        _share(common, common + more),
        *map(math.log1p, (common, less, more)),
        max(shared, default=0.0),
        *sorted(max(weights, default=0.0) for weights in own),
    ]


def _gaps(ours: Sequence[str], theirs: Sequence[str]) -> list[float]:
    """Tells a replaced stretch, which contradicts, from an added one, which only says more."""
    replaced, added, kept = [0], [0], [0]
    our_end = their_end = 0
    for block in LCSseq.editops(ours, theirs).as_matching_blocks():
        gap = block.a - our_end, block.b - their_end
        if max(gap):
            (replaced if min(gap) else added).append(min(gap) or max(gap))
        kept.append(block.size)
        our_end, their_end = block.a + block.size, block.b + block.size
    return [
        math.log1p(figure)
        for sizes in (replaced, added, kept)
        for figure in (len(sizes) - 1, sum(sizes), max(sizes))
    ]


def _near_matches(one: Profile, other: Profile, rarity: Rarity) -> list[float]:
    """How much of each sentence's content the other has, allowing for spelling and compounds."""
    covered, missing = [], []
    for ours, theirs in ((one, other), (other, one)):
        words = sorted(ours.views["content"])
        weights = rarity.weigh("content", words)
        matches = [
            1.0
            if word in theirs.views["content"]
            else fuzz.partial_ratio(word, theirs.masked) / 100
            for word in words
        ]
        found = math.fsum(weight * match**2 for weight, match in zip(weights, matches, strict=True))
        covered.append(_share(found, math.fsum(weights)))
        missing.append(math.log1p(max(math.fsum(weights) - found, 0.0)))
    return sorted(covered) + sorted(missing)
