"""Which words or runs of letters the sentences of each pair share, for many pairs at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinsts_core.text.profile import LETTER_VIEWS, Profile, buckets

Whole = NDArray[np.int64]
ProfilePairs = Sequence[tuple[Profile, Profile]]

# Who has an item: only the first sentence, only the second, or both.
HOLDERS = FIRST, SECOND, BOTH = range(3)
_BITS_A_LETTER = 21


class Items(NamedTuple):
    """An entry for each distinct item of each pair. Their order owes nothing to the other pairs."""

    pair: Whole
    holder: Whole
    bucket: Whole


def items_of(view: str, pairs: ProfilePairs) -> Items:
    if view in LETTER_VIEWS:
        return _runs_of_letters(view, [side.masked for pair in pairs for side in pair])
    words: list[str] = []
    sizes = []
    for one, other in pairs:
        ours, theirs = one.views[view], other.views[view]
        for held in (ours - theirs, theirs - ours, ours & theirs):
            # A set's order differs from one process to the next.
            words += sorted(held)
            sizes.append(len(held))
    pair, holder = np.divmod(np.repeat(np.arange(len(sizes)), sizes), len(HOLDERS))
    return Items(pair, holder, np.array(buckets(view, words), np.int64))


def _runs_of_letters(view: str, texts: list[str]) -> Items:
    """As `ngrams` gives them. `texts` are the first and second sentences by turns."""
    size = LETTER_VIEWS[view]
    filled = [text and text.ljust(size, "\0") for text in texts]
    joined = "".join(filled)
    letters = np.frombuffer(joined.encode("utf-32-le"), np.uint32).astype(np.int64)
    lengths = np.array([len(text) for text in filled], np.int64)
    owners = np.repeat(np.arange(len(texts)), lengths)
    starts = np.flatnonzero(np.arange(len(letters)) + size <= lengths.cumsum()[owners])
    keys = np.zeros_like(starts)
    for offset in range(size):
        keys = keys << _BITS_A_LETTER | letters[starts + offset]
    distinct, runs = np.unique(keys, return_inverse=True)
    examples = np.empty_like(distinct)
    examples[runs] = starts
    hashed = buckets(view, [joined[at : at + size].rstrip("\0") for at in examples.tolist()])

    pair, side = np.divmod(owners[starts], 2)
    entries, places = np.unique(pair * len(distinct) + runs, return_inverse=True)
    has = np.zeros((2, len(entries)), np.bool_)
    has[side, places] = True
    holder = np.where(has.all(axis=0), BOTH, np.where(has[0], FIRST, SECOND))
    pair, run = np.divmod(entries, max(len(distinct), 1))
    return Items(pair, holder, np.array(hashed, np.int64)[run])
