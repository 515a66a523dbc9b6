"""Several runs on their common pairs."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from clinsts_core.analysis.summaries import Integers
from clinsts_core.metrics import Scored
from clinsts_core.pairs import Grouping, TextPair, group_pairs

# Raise it with any change to how the statistics are computed: stored ones are then passed over.
METHOD_VERSION = 2


@dataclass(frozen=True, eq=False)
class Entrant:
    """A run, with its predictions for the common pairs and their ids in its own datasets."""

    name: str
    scored: Scored
    pair_ids: Integers
    settings: Mapping[str, object] = field(default_factory=dict)
    seconds: float | None = None
    pairs_per_second: float | None = None
    out_of_date: bool = False


@dataclass(frozen=True, eq=False)
class Comparison:
    entrants: Sequence[Entrant]
    pairs: Sequence[TextPair]
    split: str
    not_shared: int = 0
    trained_on: int = 0
    notes: Sequence[str] = ()
    # Equal for a pair and its translations, which are then resampled together.
    origins: Sequence[TextPair] = ()

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @cached_property
    def grouping(self) -> Grouping:
        return group_pairs(self.origins or self.pairs)

    @cached_property
    def digest(self) -> str:
        """Equal for two comparisons only if their statistics are equal."""
        digest = hashlib.sha256(repr((METHOD_VERSION, self.grouping.groups)).encode())
        for entrant in self.entrants:
            for values in (entrant.scored.truth, entrant.scored.scores, entrant.scored.classes):
                digest.update(values.tobytes())
        return digest.hexdigest()

    @property
    def description(self) -> str:
        """What was compared and what was left out, in sentences."""
        parts = [f"Compared on {len(self.pairs):,} common {self.split} pairs."]
        if self.trained_on:
            parts.append(f"Left out because a run was trained on them: {self.trained_on:,}.")
        if self.not_shared:
            parts.append(f"Left out because some run lacks them: {self.not_shared:,}.")
        return " ".join(filter(None, [*parts, self.grouping.note]))
