"""Joins the rows that speak of one pair: those with one id, or each rater's nth of a pair."""

from __future__ import annotations

from collections import Counter

from clinsts_core.datasets.incoming import BadRowError, NewPair
from clinsts_core.pairs import TextPair, ordered


class Gatherer:
    def __init__(self, is_long: bool, has_history: bool) -> None:
        self._is_long = is_long
        self._has_history = has_history
        self._seen: dict[str | tuple[TextPair, int], NewPair] = {}
        self._occurrences: Counter[tuple[TextPair, str]] = Counter()
        self.pairs: list[NewPair] = []
        self.repeated_rows: list[int] = []

    def add(self, pair: NewPair, rater: str) -> None:
        if pair.key is None and not self._is_long:
            self.pairs.append(pair)
            return
        earlier = self._seen.setdefault(pair.key or self._occurrence(pair, rater), pair)
        if earlier is pair:
            self.pairs.append(pair)
        else:
            self._join(earlier, pair)

    def _occurrence(self, pair: NewPair, rater: str) -> tuple[TextPair, int]:
        texts = ordered(pair.texts)
        if not any(rating.is_revision for rating in pair.ratings):
            self._occurrences[texts, rater] += 1
        return texts, self._occurrences[texts, rater]

    def _join(self, earlier: NewPair, pair: NewPair) -> None:
        same = f"Row {earlier.row} has the same {'id' if pair.key else 'pair'}"
        if sorted(map(str.strip, earlier.texts)) != sorted(map(str.strip, pair.texts)):
            raise BadRowError(
                f"{same} with different sentences (--columns id= keeps that column as metadata)."
            )
        for part in ("score", "split"):
            if len({getattr(earlier, part), getattr(pair, part)} - {None}) > 1:
                raise BadRowError(f"{same} with a different {part}.")
        given = {} if self._has_history else {(r.rater, r.purpose): r for r in earlier.ratings}
        fresh = []
        for rating in pair.ratings:
            before = given.get((rating.rater, rating.purpose))
            if before is None:
                fresh.append(rating)
            elif before.score != rating.score:
                raise BadRowError(
                    f"{same}, and rater {rating.rater} has already given it a different score."
                )
        if not fresh and (pair.ratings or not self._is_long):
            self.repeated_rows.append(pair.row)
        earlier.ratings += fresh
        if earlier.score is None:
            earlier.score, earlier.score_source = pair.score, pair.score_source
        earlier.split = earlier.split or pair.split
        earlier.excluded_reason = earlier.excluded_reason or pair.excluded_reason
        for name, text in pair.details.items():
            # A column such as "remark" differs from rater to rater: none of it is dropped.
            if f"\n{text}\n" not in f"\n{earlier.details.setdefault(name, text)}\n":
                earlier.details[name] += f"\n{text}"
