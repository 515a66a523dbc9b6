"""The usable sentences of many documents, each with its origin."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from clinsts_core.datasets.mining.cleaning import EXAMPLES_FOR_A_REASON, clean_document
from clinsts_core.datasets.mining.documents import Document
from clinsts_core.datasets.mining.ngrams import comparable
from clinsts_core.errors import InputError

MOST_SENTENCES = 1_000_000
_LONGEST_EXAMPLE = 500


class Sentence(NamedTuple):
    """`position` counts its document's sentences from 1, those too short or long included."""

    text: str
    form: str
    document: str
    position: int
    patient: str | None


class Dropped(NamedTuple):
    document: str
    reason: str
    text: str


class Note(NamedTuple):
    date: datetime
    sentences: range


@dataclass
class Corpus:
    sentences: list[Sentence] = field(default_factory=list)
    documents: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    examples: list[Dropped] = field(default_factory=list)
    notes: defaultdict[str, list[Note]] = field(default_factory=lambda: defaultdict(list))

    def successive_notes(self) -> list[tuple[range, range]]:
        """The sentences of each note and of its patient's next. Ties keep the file's order."""
        return [
            (earlier.sentences, later.sentences)
            for notes in self.notes.values()
            for earlier, later in pairwise(sorted(notes, key=lambda note: note.date))
        ]


def build_corpus(documents: Iterable[Document], every_example: bool = False) -> Corpus:
    """A repeated sentence is kept once; in patients' notes, once a note."""
    corpus = Corpus()
    seen: set[str] = set()
    shown: defaultdict[str, set[str]] = defaultdict(set)

    def drop(document: Document, reason: str, text: str) -> None:
        corpus.dropped[reason] += 1
        if every_example:
            corpus.examples.append(Dropped(document.name, reason, text))
        elif len(shown[reason]) < EXAMPLES_FOR_A_REASON and text not in shown[reason]:
            shown[reason].add(text)
            corpus.examples.append(Dropped(document.name, reason, text[:_LONGEST_EXAMPLE]))

    for document in documents:
        corpus.documents += 1
        if document.patient is not None:
            seen = set()
        first, position = len(corpus.sentences), 0
        for line in document.page_edges:
            drop(document, "page_edges", line)
        for text, reason in clean_document(document.text):
            position += reason in (None, "unfinished", "too_short", "too_long", "not_prose")
            if reason is not None:
                drop(document, reason, text)
            elif (form := comparable(text)) not in seen:
                seen.add(form)
                corpus.sentences.append(
                    Sentence(text, form, document.name, position, document.patient)
                )
        if len(corpus.sentences) > MOST_SENTENCES:
            raise InputError(
                f"The documents hold more than the limit of {MOST_SENTENCES:,} sentences.",
                "Mine them in parts: each part can go into the same dataset.",
            )
        if document.patient is not None and document.date is not None:
            note = Note(document.date, range(first, len(corpus.sentences)))
            corpus.notes[document.patient].append(note)
    return corpus
