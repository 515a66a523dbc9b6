"""Which letters and bigrams of a pair differ, and which bigrams it shares, as hashed vectors.

Saved models read these by position: a change needs a new model format.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clinsts_core.pairs import TextPair
from clinsts_core.text.profile import Rarity, buckets, profile

SKETCH_WIDTH = 512


def sketches(pairs: Sequence[TextPair], rarity: Rarity) -> NDArray[np.float32]:
    """Three unit vectors for each pair."""
    found: list[int] = []
    sizes = []
    for first, second in pairs:
        ours, theirs = profile(first).views, profile(second).views
        for view, items in (
            ("letters", ours["letters"] ^ theirs["letters"]),
            ("bigrams", ours["bigrams"] ^ theirs["bigrams"]),
            ("bigrams", ours["bigrams"] & theirs["bigrams"]),
        ):
            # Sorted, because a set's order differs from one process to the next.
            found += sorted(buckets(view, items, Rarity.BUCKETS))
            sizes.append(len(items))
    signs, places = np.divmod(np.array(found, np.int64) % (2 * SKETCH_WIDTH), SKETCH_WIDTH)
    places += np.repeat(np.arange(len(sizes)) * SKETCH_WIDTH, sizes)
    weights = (1 - 2 * signs) * np.array([rarity.weights[bucket] for bucket in found])
    sums = np.bincount(places, weights, len(sizes) * SKETCH_WIDTH).reshape(-1, 3, SKETCH_WIDTH)
    lengths = np.sqrt(np.vecdot(sums, sums))[..., None]
    return (sums / np.where(lengths, lengths, 1)).astype(np.float32)
