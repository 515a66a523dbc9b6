"""Which letters and bigrams of a pair differ, and which bigrams it shares, as hashed vectors.

Saved models read these by position: a change needs a new model format.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clinsts_core.pairs import TextPair
from clinsts_core.text.overlaps import BOTH, items_of
from clinsts_core.text.profile import Rarity, profile

SKETCH_WIDTH = 512


def sketches(pairs: Sequence[TextPair], rarity: Rarity) -> NDArray[np.float32]:
    """Three unit vectors for each pair."""
    profiles = [(profile(first), profile(second)) for first, second in pairs]
    letters, bigrams = (items_of(view, profiles) for view in ("letters", "bigrams"))
    sums = np.zeros((len(pairs), 3, SKETCH_WIDTH))
    for row, (items, shared) in enumerate([(letters, False), (bigrams, False), (bigrams, True)]):
        chosen = (items.holder == BOTH) == shared
        bucket = items.bucket[chosen]
        negative, place = np.divmod(bucket % (2 * SKETCH_WIDTH), SKETCH_WIDTH)
        signed = (1 - 2 * negative) * rarity.weights[bucket]
        np.add.at(sums[:, row], (items.pair[chosen], place), signed)
    lengths = np.sqrt(np.vecdot(sums, sums))[..., None]
    return (sums / np.where(lengths, lengths, 1)).astype(np.float32)
