"""Mines pairs from documents into a dataset."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.datasets.mining.cleaning import REASONS
from clinsts_core.datasets.mining.documents import DocumentReader, NoteOptions
from clinsts_core.datasets.mining.identifiers import find_identifiers
from clinsts_core.datasets.mining.ledger import LARGEST_GROUP, MOST_USES, Ledger
from clinsts_core.datasets.tables import format_of, write_table
from clinsts_core.errors import InputError
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store.datasets import find_dataset
from clinsts_core.store.pairs import StoredPair, pairs_of_dataset
from clinsts_core.store.vectors import VectorCache
from clinsts_core.text.language import detect_language
from clinsts_core.workflows.context import Context, Role, checked_name, requires
from clinsts_core.workflows.datasets.adding import add_pairs

if TYPE_CHECKING:
    from clinsts_core.datasets.mining.corpus import Corpus, Dropped
    from clinsts_core.datasets.mining.meaning import Embed
    from clinsts_core.datasets.mining.sampling import Drawn, Sample

MOST_PAIRS = 100_000
MOST_MEANING_PAIRS = 5_000


@dataclass(frozen=True)
class MiningRequest:
    """`meaning_pairs` come on top of `pairs`. No encoder means the language's default."""

    dataset: str
    pairs: int
    seed: int = 0
    meaning_pairs: int = 0
    encoder: str | None = None
    notes: NoteOptions = field(default_factory=NoteOptions)

    def __post_init__(self) -> None:
        checked_name(self.dataset, "dataset")
        if not 1 <= self.pairs <= MOST_PAIRS:
            raise InputError(
                f"{self.pairs:,} pairs cannot be mined.", f"Give --pairs from 1 to {MOST_PAIRS:,}."
            )
        if not 0 <= self.meaning_pairs <= MOST_MEANING_PAIRS:
            raise InputError(
                f"{self.meaning_pairs:,} pairs cannot be mined by meaning.",
                f"Give --meaning-pairs from 0 to {MOST_MEANING_PAIRS:,}.",
            )
        if self.seed < 0:
            raise InputError("The seed is negative.", "Give a whole number from 0.")
        if self.encoder is not None and not self.meaning_pairs:
            raise InputError(
                "An encoder is used only for pairs that are close in meaning.",
                "Add --meaning-pairs N, or leave out --encoder.",
            )


@dataclass(frozen=True)
class MiningReport:
    """Holds no sentence text. `bins` count all added pairs but the `meaning_pairs`."""

    documents: int
    sentences: int
    added: int
    bins: list[dict[str, Any]]
    meaning_pairs: int
    dropped: dict[str, int]
    flagged: int
    warnings: list[str]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@requires(Role.RESEARCHER)
def mine_pairs(
    context: Context,
    paths: Sequence[Path],
    request: MiningRequest,
    progress: Progress = SILENT,
    dropped_file: Path | None = None,
) -> tuple[MiningReport, list[Dropped]]:
    """Adds pairs that the dataset does not have yet. Also gives examples of what was dropped.

    All that was dropped is written to `dropped_file`, as a table.
    """
    from clinsts_core.datasets.mining.corpus import build_corpus
    from clinsts_core.datasets.mining.sampling import draw_pairs

    name = checked_name(request.dataset, "dataset")
    if dropped_file is not None:
        format_of(dropped_file)
        if dropped_file.resolve() in [path.resolve() for path in paths]:
            raise InputError(
                f"{dropped_file} is one of the files to mine.", "Give --dropped another name."
            )
    reader, cache = DocumentReader(request.notes), VectorCache(context.workspace.cache_folder)
    corpus = build_corpus(reader.read(paths, progress.part(0, 0.5)), dropped_file is not None)
    _check_corpus(corpus, request, reader.warnings)
    with context.workspace.read() as session:
        dataset = find_dataset(session, name)
        known = [] if dataset is None else pairs_of_dataset(session, dataset.id)
    sample = draw_pairs(
        corpus,
        request.pairs,
        _ledger_after(known),
        request.seed,
        request.meaning_pairs,
        _embedder(request, corpus, cache) if request.meaning_pairs else None,
        progress.part(0.5, 0.95),
    )
    if not sample.pairs:
        raise InputError(
            "These documents give no new pair.",
            "Add more documents" + (", or mine into a new dataset." if known else "."),
        )
    pairs = [_new_pair(corpus, drawn) for drawn in sample.pairs]
    flagged = sum(any(map(find_identifiers, pair.texts)) for pair in pairs)
    progress.report(0.95, "Saving pairs")
    if dropped_file is not None:
        write_table(dropped_file, ["document", "reason", "text"], corpus.examples)
    saved = add_pairs(context, name, pairs, origin="mined")
    by_meaning = sum(drawn.by_meaning for drawn in sample.pairs)
    report = MiningReport(
        documents=corpus.documents,
        sentences=len({sentence.form for sentence in corpus.sentences}),
        added=saved.added,
        bins=[{"low": band.low, "high": band.high, "pairs": band.pairs} for band in sample.bands],
        meaning_pairs=by_meaning,
        dropped={reason: corpus.dropped[reason] for reason in REASONS if corpus.dropped[reason]},
        flagged=flagged,
        warnings=reader.warnings
        + _shortfalls(corpus, sample, request, by_meaning)
        + saved.warnings,
    )
    return report, corpus.examples


def withheld_forms(pairs: Iterable[StoredPair]) -> set[str]:
    """In a new pair, a held-out sentence would leak into training, and an excluded one return."""
    from clinsts_core.datasets.mining.ngrams import comparable

    withheld = (p for p in pairs if p.split in ("dev", "test") or p.excluded_reason is not None)
    return {comparable(text) for pair in withheld for text in pair.texts}


def _ledger_after(known: Sequence[StoredPair]) -> Ledger:
    from clinsts_core.datasets.mining.ngrams import comparable

    ledger = Ledger(withheld_forms(known))
    for pair in known:
        ledger.record(*map(comparable, pair.texts))
    return ledger


def _check_corpus(corpus: Corpus, request: MiningRequest, warnings: list[str]) -> None:
    if len(corpus.sentences) < 2:
        counts = [f"{REASONS[reason].lower()} ({n:,})" for reason, n in corpus.dropped.items()]
        dropped = [f"Dropped: {', '.join(counts)}."] if counts else []
        raise InputError(
            " ".join(["Fewer than two usable sentences were found.", *dropped, *warnings[:3]]),
            "Check that the files hold notes; for a table, name their column with --text-column.",
        )
    if request.notes.by_patient and not corpus.successive_notes():
        raise InputError(
            "No patient has two notes, so no note has a next one.",
            "Check --patient-column, or leave it and --date-column out to pair any two sentences.",
        )


def _embedder(request: MiningRequest, corpus: Corpus, cache: VectorCache) -> Embed:
    from clinsts_core.models.defaults import default_encoder
    from clinsts_core.workflows.embedding import embed_cached

    language = detect_language(sentence.text for sentence in corpus.sentences)
    return partial(embed_cached, cache, request.encoder or default_encoder(language))


def _new_pair(corpus: Corpus, drawn: Drawn) -> NewPair:
    first, second = corpus.sentences[drawn.first], corpus.sentences[drawn.second]
    # Text, as all metadata is once it has been through a file.
    details = {
        "document1": first.document,
        "position1": str(first.position),
        "document2": second.document,
        "position2": str(second.position),
        **({} if first.patient is None else {"patient": first.patient}),
        "mined_by": "meaning" if drawn.by_meaning else "wording",
        "ngram_cosine": f"{drawn.similarity:.4f}",
    }
    return NewPair(first.text, second.text, details=details)


def _shortfalls(
    corpus: Corpus, sample: Sample, request: MiningRequest, by_meaning: int
) -> list[str]:
    warnings = []
    found = sum(band.pairs for band in sample.bands)
    if found < request.pairs:
        warnings.append(
            f"Only {found:,} of the {request.pairs:,} pairs could be drawn: a sentence is used at "
            f"most {MOST_USES} times, and at most {LARGEST_GROUP} pairs are linked by shared "
            "sentences. Add more documents."
        )
    made_up = "; its neighbours made up the rest" if found == request.pairs else ""
    warnings += [
        f"The band {band.low:.1f}-{band.high:.1f} is thin: it gave {band.pairs:,} of its "
        f"{band.share:,} pairs{made_up}."
        for band in sample.bands
        if band.pairs < band.share
    ]
    if by_meaning < request.meaning_pairs:
        warnings.append(
            f"Only {by_meaning:,} of the {request.meaning_pairs:,} pairs that are close in meaning "
            "and far in wording were found."
        )
    if alone := sum(len(notes) == 1 for notes in corpus.notes.values()):
        warnings.append(f"Patients with only one note give no pairs: {alone:,}.")
    return warnings
