"""Works out what incoming pairs add to a dataset and change in it, before anything is written."""

from __future__ import annotations

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from clinsts_core.datasets.incoming import NewPair, NewRating, Rejection
from clinsts_core.datasets.tables.source import cell_text
from clinsts_core.pairs import ordered

_KEY_HASH_CHARACTERS = 12
_EXAMPLES = 3
# A workbook keeps fewer digits than a float has.
_SAME_SCORE = 1e-9


class KnownPair(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def key(self) -> str: ...
    @property
    def hash(self) -> str: ...
    @property
    def split(self) -> str | None: ...
    @property
    def score(self) -> float | None: ...
    @property
    def score_source(self) -> str | None: ...
    @property
    def excluded_reason(self) -> str | None: ...
    @property
    def details(self) -> dict[str, Any]: ...


class KnownAssignment(NamedTuple):
    id: int
    ratings: list[NewRating]


@dataclass
class Matching:
    """`new` holds each new pair with its id and hash."""

    new: list[tuple[NewPair, str, str]] = field(default_factory=list)
    known: list[tuple[NewPair, KnownPair]] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)


def match_pairs(
    pairs: Sequence[NewPair], hashes: Sequence[str], stored: Collection[KnownPair]
) -> Matching:
    """By id, else by the two sentences (in either order) and their occurrence number."""
    by_key = {pair.key: pair for pair in stored}
    named = {pair.key for pair in pairs if pair.key is not None}
    unclaimed: defaultdict[str, list[KnownPair]] = defaultdict(list)
    for candidate in stored:
        if candidate.key not in named:
            unclaimed[candidate.hash].append(candidate)
    taken = named | by_key.keys()
    occurrences: Counter[str] = Counter()
    matching = Matching()
    for pair, pair_hash in zip(pairs, hashes, strict=True):
        if pair.key is not None:
            known = by_key.get(pair.key)
        else:
            occurrences[pair_hash] += 1
            alike = unclaimed.get(pair_hash, ())
            known = next(iter(alike[occurrences[pair_hash] - 1 : occurrences[pair_hash]]), None)
        if known is None:
            key = pair.key or _made_key(pair_hash, occurrences[pair_hash], taken)
            matching.new.append((pair, key, pair_hash))
        elif known.hash == pair_hash:
            matching.known.append((pair, known))
        else:
            reason = (
                f"The dataset already has the id '{pair.key}' with different sentences. Give the "
                "pair a new id, or keep the file's ids as metadata with --columns id="
            )
            matching.rejected.append(Rejection(pair.row, reason))
    return matching


def _made_key(pair_hash: str, occurrence: int, taken: set[str]) -> str:
    # The letter keeps a spreadsheet from reading it as a number.
    stem = f"p{pair_hash[:_KEY_HASH_CHARACTERS]}"
    while (key := stem if occurrence == 1 else f"{stem}-{occurrence}") in taken:
        occurrence += 1
    taken.add(key)
    return key


def assignments_of(ratings: Iterable[NewRating]) -> list[list[NewRating]]:
    """Each list is one rater asked once about a pair: the rating, then its revisions."""
    assignments: list[list[NewRating]] = []
    latest: dict[tuple[str, str], list[NewRating]] = {}
    for rating in ratings:
        if not (rating.is_revision and _asked(rating) in latest):
            latest[_asked(rating)] = []
            assignments.append(latest[_asked(rating)])
        latest[_asked(rating)].append(rating)
    return assignments


def _asked(rating: NewRating) -> tuple[str, str]:
    return rating.rater, "imported" if rating.purpose == "study" else rating.purpose


@dataclass
class Changes:
    """What an import does to the pairs that the dataset already has, by their database ids."""

    fields: dict[int, dict[str, Any]] = field(default_factory=dict)
    scores: dict[int, tuple[float, str]] = field(default_factory=dict)
    assignments: list[tuple[int, list[NewRating]]] = field(default_factory=list)
    # Each with its pair's id and its assignment's id.
    revisions: list[tuple[int, int, NewRating]] = field(default_factory=list)
    _notes: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def updated(self) -> int:
        return len(self.fields.keys() | self.scores.keys())

    @property
    def ratings(self) -> int:
        return len(self.revisions) + sum(len(ratings) for _, ratings in self.assignments)

    def warnings(self) -> list[str]:
        return [
            f"{what} ({len(cases):,} in all): {'; '.join(cases[:_EXAMPLES])}"
            + ("; …" if len(cases) > _EXAMPLES else ".")
            for what, cases in self._notes.items()
        ]

    def compare_fields(self, pair: NewPair, known: KnownPair) -> None:
        """What a file leaves empty stays as it is."""
        changed: dict[str, Any] = {}
        if pair.split not in (None, known.split):
            changed["split"] = pair.split
            if (before := known.split or "train") != pair.split:
                self._note("Pairs moved to another split", known, f"from {before} to {pair.split}")
        if pair.excluded_reason not in (None, known.excluded_reason):
            changed["excluded_reason"] = pair.excluded_reason
        details = {
            name: value
            for name, value in pair.details.items()
            if cell_text(value).strip() != cell_text(known.details.get(name)).strip()
        }
        if details:
            changed["details"] = known.details | details
        if changed:
            self.fields[known.id] = changed

    def compare_score(self, pair: NewPair, known: KnownPair, recorded: dict[str, float]) -> None:
        """`recorded` holds the pair's latest score from each source."""
        score, source = pair.score, pair.score_source
        if score is None or _same(score, recorded.get(source)):
            return
        if source == "ratings" and known.score is not None:
            if _same(score, known.score) or pair.ratings:
                return
            if not (known.score_source == "ratings" and _same(known.score, recorded.get(source))):
                what = (
                    "Scores marked as a mean of ratings were left out, since the dataset has its "
                    "own. To impose one, set its score_source to imported"
                )
                self._note(what, known, f"stays {known.score:g}, not {score:g}")
                return
        self.scores[known.id] = (score, source)
        if known.score is None or _same(score, known.score):
            return
        if known.score_source == "adjudicated" != source:
            what = "Changed scores were recorded as revisions, but the adjudicated score holds"
            self._note(what, known, f"stays {known.score:g}, not {score:g}")
        else:
            what = "Changed scores were recorded as revisions"
            self._note(what, known, f"from {known.score:g} to {score:g}")

    def compare_ratings(
        self, pair: NewPair, known: KnownPair, assignments: list[KnownAssignment]
    ) -> None:
        unmatched = list(assignments)
        for ratings in assignments_of(pair.ratings):
            asked = _asked(ratings[0])
            match = next((a for a in unmatched if _asked(a.ratings[0]) == asked), None)
            if match is None:
                self.assignments.append((known.id, ratings))
                continue
            unmatched.remove(match)
            for rating in _later_revisions(match.ratings, ratings):
                self.revisions.append((known.id, match.id, rating))
                what = "Changed ratings were recorded as revisions"
                self._note(what, known, f"by rater {rating.rater}")

    def _note(self, what: str, known: KnownPair, case: str) -> None:
        self._notes[what].append(f"id {known.key} {case}")


def _same(score: float, other: float | None) -> bool:
    return other is not None and abs(score - other) < _SAME_SCORE


def _later_revisions(stored: list[NewRating], incoming: list[NewRating]) -> list[NewRating]:
    """An old export must not undo what the rater has done since."""
    latest, last = stored[-1], incoming[-1]
    if last.score == latest.score and (last.comment or "") in ("", (latest.comment or "").strip()):
        return []
    if last.time is None or latest.time is None or last.time == latest.time:
        return [last]
    if any(last.time == rating.time for rating in stored):
        return []
    return [r for r in incoming if r.time is None or r.time > latest.time] or [last]


def repetition_warnings(pairs: Sequence[NewPair], hashes: Sequence[str]) -> list[str]:
    repeated = {pair_hash for pair_hash, count in Counter(hashes).items() if count > 1}
    scores: defaultdict[str, set[float]] = defaultdict(set)
    for pair, pair_hash in zip(pairs, hashes, strict=True):
        if pair_hash in repeated and pair.score is not None:
            scores[pair_hash].add(pair.score)
    if not repeated:
        return []
    conflicting = sum(len(values) > 1 for values in scores.values())
    same_order = Counter(p.texts for p, h in zip(pairs, hashes, strict=True) if h in repeated)
    exact = len({ordered(texts) for texts, count in same_order.items() if count > 1})
    swapped = len(repeated) - exact
    also = f", and {swapped:,} more with their sentences swapped" if swapped else ""
    return [
        f"Pairs that occur more than once: {exact:,}{also}. "
        f"With conflicting scores: {conflicting:,}. Every row is kept."
    ]


def spelling_warnings(pairs: Sequence[NewPair], known_raters: Iterable[str]) -> list[str]:
    """One person under two spellings would be measured against themselves."""
    incoming = dict.fromkeys(rating.rater for pair in pairs for rating in pair.ratings)
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys([*known_raters, *incoming]):
        spellings["".join(unicodedata.normalize("NFKC", name).casefold().split())].append(name)
    return [
        f"{' and '.join(map(repr, names))} count as different raters. "
        "If they are one person, spell the name one way."
        for names in spellings.values()
        if len(names) > 1 and not incoming.keys().isdisjoint(names)
    ]
