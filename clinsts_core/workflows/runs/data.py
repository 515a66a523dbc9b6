"""Chooses the pairs that a model may learn from, and those that it may be tested on."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from clinsts_core.errors import InputError
from clinsts_core.pairs import Scale, TextPair
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.pairs import StoredPair, pairs_of_dataset
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.workflows.runs.card import Counts


class Example(NamedTuple):
    """A labelled pair that is not excluded. The label is on 0-5."""

    pair: StoredPair
    label: float

    @property
    def split(self) -> str:
        return self.pair.split or "train"


def texts_of(examples: Iterable[Example]) -> list[TextPair]:
    return [example.pair.texts for example in examples]


def labels_of(examples: Iterable[Example]) -> list[float]:
    return [example.label for example in examples]


def origins_of(pairs: Iterable[StoredPair]) -> list[TextPair]:
    """The same text for a pair and its translations, so that folds and draws keep them together."""
    pairs = list(pairs)
    origins = {pair.hash: pair.texts for pair in pairs if pair.source_hash is None}
    return [origins.setdefault(pair.source_hash or pair.hash, pair.texts) for pair in pairs]


def common_label(score: float, scale: Scale) -> float:
    # Rounding takes off the last bit's error, which can put the top of a scale above 5.
    return round(scale.to_common(score), 12)


def hashes_of(pairs: Iterable[StoredPair]) -> frozenset[str]:
    """A translation also stands for its source."""
    return frozenset(key for pair in pairs for key in (pair.hash, pair.source_hash) if key)


def stands_in(pair: StoredPair, hashes: Set[str]) -> bool:
    return pair.hash in hashes or pair.source_hash in hashes


def fingerprint(labels: Iterable[tuple[str, str, float]]) -> str:
    """Names a sequence of (pair hash, split, label)."""
    digest = hashlib.sha256()
    for pair_hash, split, label in labels:
        digest.update(f"{pair_hash} {split} {label:.9f}\n".encode())
    return digest.hexdigest()[:32]


def fingerprint_of(examples: Iterable[Example]) -> str:
    return fingerprint((example.pair.hash, example.split, example.label) for example in examples)


@dataclass(frozen=True)
class Source:
    """A dataset as it stood at one moment."""

    dataset: Dataset
    pairs: list[StoredPair]
    examples: list[Example]

    @classmethod
    def read(cls, session: Session, dataset: Dataset) -> Source:
        pairs, scale = pairs_of_dataset(session, dataset.id), dataset.scale
        examples = [
            Example(pair, common_label(pair.score, scale))
            for pair in pairs
            if pair.score is not None and pair.excluded_reason is None
        ]
        return cls(dataset, pairs, examples)

    def in_split(self, split: str) -> list[Example]:
        return [example for example in self.examples if example.split == split]

    @property
    def label_fingerprint(self) -> str:
        """Changes with any label, split or exclusion, and not with the order of the pairs."""
        return fingerprint(sorted((e.pair.hash, e.split, e.label) for e in self.examples))

    @property
    def label_total(self) -> float:
        """See `RunDataset.label_total`."""
        return sum(1 + (example.pair.score or 0) for example in self.examples)


def read_sources(session: Session, names: Iterable[str]) -> list[Source]:
    """In the order of their names, so that the order in which they were given changes nothing."""
    unique = sorted(set(names))
    if not unique:
        raise InputError("No dataset was chosen.", "Name at least one, with --dataset.")
    return [Source.read(session, get_dataset(session, name)) for name in unique]


@dataclass(frozen=True)
class TrainingData:
    sources: Sequence[Source]
    training: list[Example]
    dropped_as_test: int

    @classmethod
    def gather(cls, sources: Sequence[Source]) -> TrainingData:
        # A test pair with no label yet is a test pair all the same.
        in_test = hashes_of(p for source in sources for p in source.pairs if p.split == "test")
        candidates = [example for source in sources for example in source.in_split("train")]
        training = [example for example in candidates if not stands_in(example.pair, in_test)]
        return cls(sources, training, len(candidates) - len(training))

    @property
    def trained_hashes(self) -> frozenset[str]:
        return hashes_of(example.pair for example in self.training)

    @property
    def is_demo(self) -> bool:
        return any(source.dataset.is_demo for source in self.sources)

    def unseen(self, examples: Iterable[Example]) -> list[Example]:
        trained = self.trained_hashes
        return [example for example in examples if not stands_in(example.pair, trained)]

    def held_back(self, split: str) -> list[Example]:
        """The dev or test pairs that are not also training pairs."""
        return self.unseen(example for source in self.sources for example in source.in_split(split))

    @property
    def counts(self) -> Counts:
        pairs = [pair for source in self.sources for pair in source.pairs]
        excluded = sum(pair.excluded_reason is not None for pair in pairs)
        labelled = sum(len(source.examples) for source in self.sources)
        return Counts(
            trained=len(self.training),
            dropped_as_test=self.dropped_as_test,
            unlabelled=len(pairs) - excluded - labelled,
            excluded=excluded,
        )
