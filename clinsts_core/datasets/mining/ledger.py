"""Keeps drawn pairs apart: none twice, few for each sentence, and no large linked group."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

MOST_USES = 3
LARGEST_GROUP = 8


class Ledger:
    """Sentences are known by their comparable forms."""

    def __init__(self, barred: Iterable[str] = ()) -> None:
        self._barred = frozenset(barred)
        self._pairs: set[frozenset[str]] = set()
        self._uses: Counter[str] = Counter()
        self._parents: dict[str, str] = {}
        self._group_sizes: Counter[str] = Counter()

    def is_free(self, form: str) -> bool:
        return form not in self._barred and self._uses[form] < MOST_USES

    def take(self, first: str, second: str, most_uses: int) -> bool:
        """Records the pair if it is allowed."""
        if self._uses[first] >= most_uses or self._uses[second] >= most_uses:
            return False
        if first == second or frozenset((first, second)) in self._pairs:
            return False
        if first in self._barred or second in self._barred:
            return False
        roots = {self._root(first), self._root(second)}
        if sum(self._group_sizes[root] for root in roots) >= LARGEST_GROUP:
            return False
        self.record(first, second)
        return True

    def forbid(self, first: str, second: str) -> None:
        """This pair is never drawn, but its sentences count as unused."""
        self._pairs.add(frozenset((first, second)))

    def record(self, first: str, second: str) -> None:
        self.forbid(first, second)
        self._uses.update((first, second))
        root, other = self._root(first), self._root(second)
        if other != root:
            self._parents[other] = root
            self._group_sizes[root] += self._group_sizes.pop(other, 0)
        self._group_sizes[root] += 1

    def _root(self, form: str) -> str:
        while (parent := self._parents.get(form, form)) != form:
            self._parents[form] = self._parents.get(parent, parent)
            form = parent
        return form
