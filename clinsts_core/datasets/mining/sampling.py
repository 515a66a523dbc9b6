"""Draws pairs evenly across bands of n-gram similarity, as in Mutinda et al."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinsts_core.datasets.mining.corpus import Corpus
from clinsts_core.datasets.mining.ledger import MOST_USES, Ledger
from clinsts_core.datasets.mining.meaning import Embed, Group, close_in_meaning
from clinsts_core.datasets.mining.neighbours import Candidates, similar_pairs
from clinsts_core.datasets.mining.ngrams import Indices, NgramIndex, Similarities
from clinsts_core.progress import SILENT, Progress

BAND_EDGES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
BANDS = len(BAND_EDGES) - 1
# Up to this many sentences are all compared with each other, a block at a time.
GROUP_SIZE = 3_000
_ROWS_IN_A_BLOCK = 500
_PARTNERS_IN_A_BAND = 6
_SENTENCES_FOR_A_PAIR = 6


class Band(NamedTuple):
    """`share` is what an even draw would have given it."""

    low: float
    high: float
    pairs: int
    share: int


class Drawn(NamedTuple):
    """Two sentences by their places in the corpus."""

    first: int
    second: int
    similarity: float
    by_meaning: bool = False


@dataclass(frozen=True)
class Sample:
    pairs: list[Drawn]
    bands: list[Band]


def draw_pairs(
    corpus: Corpus,
    count: int,
    ledger: Ledger,
    seed: int = 0,
    meaning_count: int = 0,
    embed: Embed | None = None,
    progress: Progress = SILENT,
) -> Sample:
    """`count` pairs across the bands and `meaning_count` more, or as many as the ledger allows."""
    generator = np.random.default_rng(seed)
    forms = [sentence.form for sentence in corpus.sentences]
    progress.report(0, "Indexing sentences")
    index = NgramIndex(forms)
    free = np.array([ledger.is_free(form) for form in forms], dtype=bool)
    groups = _groups(corpus, index, np.flatnonzero(free), generator)
    searching = progress.part(0.1, 0.5 if meaning_count else 1)
    if corpus.notes:
        parts = _compare(index, groups, generator, searching)
    else:
        parts = _search(index, groups, count, generator, searching)
    drawn: list[Drawn] = []
    if embed is not None and meaning_count:
        texts = [sentence.text for sentence in corpus.sentences]
        close = close_in_meaning(texts, index, groups, meaning_count, embed, progress.part(0.5, 1))
        taken = _take(close, meaning_count, forms, ledger)
        drawn += [pair._replace(by_meaning=True) for pair in taken]
    candidates = Candidates.joined(parts)
    candidates = candidates.where(generator.permutation(len(candidates.first)))
    bands = band_of(candidates.similarity)
    shares = [count // BANDS + (band < count % BANDS) for band in range(BANDS)]
    counts, owed = [0] * BANDS, 0
    within = [candidates.where(bands == band) for band in range(BANDS)]

    def take(band: int, wanted: int, most_uses: int) -> int:
        """Returns how many the band could not give."""
        progress.report(1, "Drawing pairs")
        taken = _take(within[band], wanted, forms, ledger, most_uses)
        drawn.extend(taken)
        counts[band] += len(taken)
        return wanted - len(taken)

    # Close pairs are rare, so they get the first pick of sentences. What a band lacks is asked of
    # the next one down, and what the lowest lacks, of those above it.
    for band in reversed(range(BANDS)):
        owed = take(band, shares[band], MOST_USES) + take(band, owed, MOST_USES - 1)
    for band in range(BANDS):
        owed = take(band, owed, MOST_USES)
    return Sample(
        [drawn[place] for place in generator.permutation(len(drawn))],
        [Band(BAND_EDGES[n], BAND_EDGES[n + 1], counts[n], shares[n]) for n in range(BANDS)],
    )


def band_of(similarities: Similarities) -> Indices:
    """A band holds its lower edge."""
    return np.searchsorted(BAND_EDGES[1:-1], similarities, side="right")


def _groups(
    corpus: Corpus, index: NgramIndex, free: Indices, generator: np.random.Generator
) -> list[Group]:
    """In random order: successive notes, or else the sentences of a language, dealt into lots."""
    if corpus.notes:
        groups = [
            (np.array(earlier), np.array(later[start : start + GROUP_SIZE]))
            for earlier, later in corpus.successive_notes()
            for start in range(0, len(later), GROUP_SIZE)
            if earlier
        ]
    else:
        shuffled = generator.permutation(free)
        groups = [
            (lot, lot)
            for sentences in (shuffled[index.japanese[shuffled] == kind] for kind in (False, True))
            if len(sentences)
            for lot in np.array_split(sentences, -(-len(sentences) // GROUP_SIZE))
        ]
    return [groups[place] for place in generator.permutation(len(groups))]


def _search(
    index: NgramIndex,
    lots: list[Group],
    count: int,
    generator: np.random.Generator,
    progress: Progress,
) -> list[Candidates]:
    """A few lots hold plenty of distant pairs. Close ones are sought in the whole corpus."""
    needed = 2 + _SENTENCES_FOR_A_PAIR * count // GROUP_SIZE
    if len(index) <= GROUP_SIZE:
        return _compare(index, lots, generator, progress)
    parts = _compare(index, lots[:needed], generator, progress.part(0, 0.4))
    for band, step in ((-1, progress.part(0.4, 0.6)), (-2, progress.part(0.6, 1))):
        close = similar_pairs(index, BAND_EDGES[band - 1], generator, step)
        parts.append(close.where(index.japanese[close.first] == index.japanese[close.second]))
    return parts


def _compare(
    index: NgramIndex, groups: Sequence[Group], generator: np.random.Generator, progress: Progress
) -> list[Candidates]:
    parts = []
    for number, (rows, columns) in enumerate(groups):
        progress.report(number / len(groups), "Comparing sentences")
        for start in range(0, len(rows), _ROWS_IN_A_BLOCK):
            block = rows[start : start + _ROWS_IN_A_BLOCK]
            parts.append(_some_of_each_band(index, block, columns, generator))
    return parts


def _some_of_each_band(
    index: NgramIndex, rows: Indices, columns: Indices, generator: np.random.Generator
) -> Candidates:
    """A few random partners for each row in each band."""
    similarities = index.of_block(rows, columns)
    bands = band_of(similarities).astype(np.int8)
    unfit = (index.japanese[rows, None] != index.japanese[columns]) | (similarities >= 1)
    bands[unfit] = -1
    chosen = np.zeros(bands.shape, dtype=bool)
    chance = generator.random(bands.shape, dtype=np.float32)
    for band in range(BANDS):
        within = bands == band
        crowd = within.sum(axis=1, keepdims=True, dtype=np.float32)
        chosen |= within & (chance * crowd < _PARTNERS_IN_A_BAND)
    row, column = np.nonzero(chosen)
    return Candidates(rows[row], columns[column], similarities[chosen])


def _take(
    candidates: Candidates,
    count: int,
    forms: Sequence[str],
    ledger: Ledger,
    most_uses: int = MOST_USES,
) -> list[Drawn]:
    """In the candidates' order. A sentence is used again only when fresh ones have run out."""
    taken: list[Drawn] = []
    for uses in range(1, most_uses + 1):
        for pair in _each(candidates):
            if len(taken) == count:
                return taken
            if ledger.take(forms[pair.first], forms[pair.second], uses):
                taken.append(pair)
    return taken


def _each(candidates: Candidates, at_once: int = 10_000) -> Iterator[Drawn]:
    for start in range(0, len(candidates.first), at_once):
        yield from map(Drawn, *(column[start : start + at_once].tolist() for column in candidates))
