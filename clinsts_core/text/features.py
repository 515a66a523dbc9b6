"""Character, word, number, unit and negation features of a sentence pair.

Saved models read these by position: a change needs a new model format.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, JaroWinkler, LCSseq, Levenshtein, Postfix, Prefix

from clinsts_core.pairs import TextPair
from clinsts_core.text.overlaps import BOTH, HOLDERS, items_of
from clinsts_core.text.profile import WEIGHTED_VIEWS, Profile, Rarity, profile

_Numbers = NDArray[np.float64]


def lexical_features(pairs: Sequence[TextPair], rarity: Rarity) -> NDArray[np.float32]:
    """A row for each of one or more pairs."""
    profiles = [(profile(first), profile(second)) for first, second in pairs]
    counts, weighted = [], []
    for view in WEIGHTED_VIEWS:
        items = items_of(view, profiles)
        cells, weights = items.pair * len(HOLDERS) + items.holder, rarity.weights[items.bucket]
        sizes, sums, peaks = tallies = np.zeros((3, len(pairs) * len(HOLDERS)))
        np.add.at(sizes, cells, 1.0)
        np.add.at(sums, cells, weights)
        np.maximum.at(peaks, cells, weights)
        sizes, sums, peaks = tallies.reshape(3, len(pairs), -1).mT
        counts.append(sizes)
        weighted += [*_overlap(sums), peaks[BOTH], *np.sort(peaks[:BOTH], axis=0)]
    for view in profiles[0][0].views:
        if view not in WEIGHTED_VIEWS:
            counts.append(
                _counts([(one.views[view], other.views[view]) for one, other in profiles])
            )
    before = [[*_lengths(*pair), *_edits(*pair), *_cues(*pair)] for pair in profiles]
    after = [
        _gaps(one.masked, other.masked)
        + _gaps(one.content, other.content)
        + _near_matches(one, other, rarity)
        for one, other in profiles
    ]
    plain = [column for sizes in counts for column in _overlap(sizes)]
    return np.column_stack([before, *plain, *weighted, after]).astype(np.float32)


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


def _counts(pairs: Sequence[tuple[frozenset[str], frozenset[str]]]) -> _Numbers:
    """By holder and pair."""
    shared = np.array([len(ours & theirs) for ours, theirs in pairs], np.float64)
    return np.stack([*([len(pair[side]) for pair in pairs] - shared for side in (0, 1)), shared])


def _overlap(amounts: _Numbers) -> list[_Numbers]:
    """From how much each holder has of each pair."""
    shared, own = amounts[BOTH], np.sort(amounts[:BOTH], axis=0)
    wholes = shared + own
    shares = np.divide(shared, wholes, out=np.ones_like(wholes), where=wholes > 0)
    return [*shares, np.log1p(shared), *np.log1p(own)]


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
