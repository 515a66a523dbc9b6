"""Likely identifiers in a dataset, for the lead to mask, exclude or keep before rating starts."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Literal

from cachetools import LRUCache

from clinsts_core.datasets.mining.identifiers import Identifier, find_identifiers, mask_identifiers
from clinsts_core.pairs import pair_hash, text_hash
from clinsts_core.store import identifiers as store
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.importing import add_sentences, update_pairs
from clinsts_core.store.maps import delete_maps_of_pairs
from clinsts_core.store.pairs import StoredPair, pairs_by_id
from clinsts_core.store.scores import mark_changed
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.store.vectors import forget_vectors
from clinsts_core.workflows.context import Context, Role, requires

Decision = Literal["mask", "exclude", "keep"]
Changes = dict[int, dict[str, Any]]

KEPT = "reviewed and kept"
EXCLUSION_REASON = "It holds a likely identifier."
_SAME_WHEN_MASKED = "Masking made its sentences the same, or made it repeat another pair."

# For each dataset: the last pair searched, and the pairs that had a match. Ids only, never text.
_searched: LRUCache[object, tuple[int, frozenset[int]]] = LRUCache(maxsize=64)
_lock = Lock()


@dataclass
class FlaggedSentence:
    id: int
    text: str
    identifiers: list[Identifier]
    pairs: list[StoredPair] = field(default_factory=list)

    @property
    def kinds(self) -> str:
        return ", ".join(dict.fromkeys(identifier.kind for identifier in self.identifiers))

    def to_json(self) -> dict[str, object]:
        return {
            "sentence": self.id,
            "text": self.text,
            "identifiers": [identifier._asdict() for identifier in self.identifiers],
            "pairs": [pair.key for pair in self.pairs],
        }


@dataclass(frozen=True)
class Review:
    decision: Decision
    sentences: int
    pairs: int
    warnings: list[str]

    def describe(self) -> str:
        done = {"mask": "masked", "exclude": "excluded", "keep": "kept"}[self.decision]
        return f"Sentences {done}: {self.sentences:,}. Pairs that hold them: {self.pairs:,}."


@requires(Role.RESEARCHER)
def flagged_sentences(context: Context, dataset: str) -> list[FlaggedSentence]:
    """Those still to be reviewed, in the dataset's order."""
    with context.workspace.read() as session:
        return _flagged(session, get_dataset(session, dataset))


@requires(Role.RESEARCHER)
def count_flagged(context: Context, dataset: str) -> int:
    """How many pairs would show a rater a likely identifier that nobody has reviewed."""
    return len({pair.id for found in flagged_sentences(context, dataset) for pair in found.pairs})


@requires(Role.RESEARCHER)
def review_identifiers(
    context: Context, dataset: str, decision: Decision, sentence_ids: Collection[int] | None = None
) -> Review:
    """Applies the decision to these flagged sentences, or to all, in every pair that has them."""
    # The slow first search is remembered, so raters do not wait for it during the write.
    flagged_sentences(context, dataset)
    wanted = None if sentence_ids is None else set(sentence_ids)
    with context.workspace.write() as session:
        found = get_dataset(session, dataset)
        chosen = [one for one in _flagged(session, found) if wanted is None or one.id in wanted]
        ids = {sentence.id for sentence in chosen}
        pairs = {pair.id: pair for sentence in chosen for pair in sentence.pairs}
        warnings = []
        if decision == "mask":
            warnings = _mask(session, found, chosen)
        elif decision == "exclude":
            update_pairs(session, ((pair, {"excluded_reason": EXCLUSION_REASON}) for pair in pairs))
        else:
            update_pairs(session, ((pair.id, _kept(pair, ids)) for pair in pairs.values()))
        if chosen:
            mark_changed(session, found.id)
            action = f"{decision} identifiers"
            context.audit(session, action, dataset, sentences=len(ids), pairs=len(pairs))
    if chosen and decision == "mask":
        forget_vectors(context.workspace.cache_folder)
    return Review(decision, len(ids), len(pairs), warnings)


def _flagged(session: Session, dataset: Dataset) -> list[FlaggedSentence]:
    flagged: dict[int, FlaggedSentence] = {}
    for _, pair in sorted(_matching_pairs(session, dataset).items()):
        if pair.excluded_reason is not None:
            continue
        for side, (sentence_id, text) in enumerate(_sentences(pair), start=1):
            if pair.details.get(f"identifiers{side}") == KEPT:
                continue
            if sentence_id not in flagged:
                flagged[sentence_id] = FlaggedSentence(sentence_id, text, find_identifiers(text))
            if pair not in flagged[sentence_id].pairs[-1:]:
                flagged[sentence_id].pairs.append(pair)
    return [sentence for sentence in flagged.values() if sentence.identifiers]


def _matching_pairs(session: Session, dataset: Dataset) -> dict[int, StoredPair]:
    """A pair's text only ever loses identifiers, so each pair is searched once."""
    key = (dataset.id, dataset.created_at)
    with _lock:
        searched, matching = _searched.get(key, (0, frozenset()))
    if (last := store.last_pair_id(session, dataset.id)) > searched:
        matching |= {
            pair_id
            for pair_id, first, second in store.texts_after(session, dataset.id, searched)
            if find_identifiers(first) or find_identifiers(second)
        }
        with _lock:
            _searched[key] = (last, matching)
    return pairs_by_id(session, matching)


def _sentences(pair: StoredPair) -> tuple[tuple[int, str], tuple[int, str]]:
    return (pair.sentence1_id, pair.sentence1), (pair.sentence2_id, pair.sentence2)


def _kept(pair: StoredPair, sentence_ids: set[int]) -> dict[str, Any]:
    sides = [n for n, (one, _) in enumerate(_sentences(pair), start=1) if one in sentence_ids]
    return {"details": pair.details | {f"identifiers{side}": KEPT for side in sides}}


def _mask(session: Session, dataset: Dataset, sentences: list[FlaggedSentence]) -> list[str]:
    """Pairs keep their ids and ratings. The old text is deleted unless another dataset has it."""
    masked = {sentence.id: mask_identifiers(sentence.text) for sentence in sentences}
    new_ids = add_sentences(session, {text_hash(text): text for text in masked.values()})
    # Excluded pairs too, or they would keep the old text.
    pairs = [
        pair
        for _, pair in sorted(_matching_pairs(session, dataset).items())
        if pair.sentence1_id in masked or pair.sentence2_id in masked
    ]
    changes: Changes = {}
    for pair in pairs:
        first, second = (masked.get(one, text) for one, text in _sentences(pair))
        changes[pair.id] = {
            "sentence1_id": new_ids.get(first, pair.sentence1_id),
            "sentence2_id": new_ids.get(second, pair.sentence2_id),
            "hash": pair_hash((first, second)),
        }
        if pair.score is not None:
            # A run may have learnt it, and must still know it when it is evaluated.
            changes[pair.id]["source_hash"] = pair.source_hash or pair.hash
    pointless = _exclude_pointless(session, dataset, pairs, changes)
    update_pairs(session, changes.items())
    delete_maps_of_pairs(session, changes)
    warnings = []
    if pointless:
        warnings.append(f"Pairs excluded because masking made them repeats: {pointless:,}.")
    if elsewhere := store.delete_unused_sentences(session, list(masked)):
        warnings.append(f"Other datasets still hold {elsewhere:,} of these sentences unmasked.")
    return warnings


def _exclude_pointless(
    session: Session, dataset: Dataset, pairs: list[StoredPair], changes: Changes
) -> int:
    """Two sentences that differed only in a date are not worth a rater's time once it is masked."""
    seen = store.hashes_in_dataset(session, dataset.id, [one["hash"] for one in changes.values()])
    count = 0
    for pair in pairs:
        change = changes[pair.id]
        repeats = change["sentence1_id"] == change["sentence2_id"] or change["hash"] in seen
        seen.add(change["hash"])
        if repeats and pair.score is None and pair.excluded_reason is None:
            change["excluded_reason"] = _SAME_WHEN_MASKED
            count += 1
    return count
