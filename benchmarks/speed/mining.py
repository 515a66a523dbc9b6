"""Mines 100,000 sentences: time, peak memory, and the search for the top band beside SimString.

No public clinical corpus is this large, so one is made: each sentence joins the start of one real
sentence to the end of another, and one in ten is a lightly edited copy of an earlier one.
The peer is simstring-fast, with its in-memory database, 3-grams and cosine. It is given the same
forms, indexes all of them, and answers a sample of them, from which its whole time is reckoned.
"""

from __future__ import annotations

import csv
import json
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.table import Row
from benchmarks.usage import peak_bytes
from clinsts_core.datasets.mining.cleaning import clean_document
from clinsts_core.datasets.mining.neighbours import similar_pairs
from clinsts_core.datasets.mining.ngrams import NgramIndex, comparable
from clinsts_core.datasets.mining.sampling import BAND_EDGES
from clinsts_core.datasets.tables import write_table
from clinsts_core.text.sentences import split_sentences

SENTENCES = 100_000
QUERIES = 1_000
TOP_BAND = BAND_EDGES[-2]
SHARE_OF_COPIES = 0.1
SENTENCES_A_NOTE = 40
PAIRS = 4_000
NOTE_COLUMNS = {"aci-bench-valid.csv": "note", "mts-dialog-valid.csv": "section_text"}


def real_sentences(data: Path) -> list[list[str]]:
    texts: list[str] = []
    for name, column in NOTE_COLUMNS.items():
        with (data / "notes" / name).open(encoding="utf-8", newline="") as file:
            texts += (text for row in csv.DictReader(file) for text in split_sentences(row[column]))
    for line in (data / "stsb" / "sts-train.csv").read_text(encoding="utf-8").split("\n"):
        texts += line.split("\t")[5:7]
    return [
        words for text in texts if text.isascii() and len(words := text.rstrip(".").split()) > 5
    ]


def make_corpus(sources: list[list[str]], size: int) -> dict[str, str]:
    """Different sentences that mining keeps whole, by their comparable forms."""
    generator = random.Random(0)
    corpus: dict[str, str] = {}
    made: list[list[str]] = []
    while len(corpus) < size:
        start, end = generator.choices(sources, k=2)
        if made and generator.random() < SHARE_OF_COPIES:
            words = list(generator.choice(made))
            for _ in range(generator.randint(1, 3)):
                words[generator.randrange(1, len(words))] = generator.choice(end)
        else:
            words = start[: generator.randrange(2, len(start) - 2)]
            words += end[generator.randrange(2, len(end) - 2) :]
        text = " ".join(words) + "."
        if list(clean_document(text)) == [(text, None)]:
            corpus[comparable(text)] = text
            made.append(words)
    return corpus


def whole_command(texts: list[str], folder: Path) -> str:
    """From the file to stored pairs, in a process of its own so that its memory can be read."""
    starts = range(0, len(texts), SENTENCES_A_NOTE)
    notes = (["\n\n".join(texts[start : start + SENTENCES_A_NOTE])] for start in starts)
    write_table(folder / "notes.jsonl", ["note"], notes)
    command = [sys.executable, "-m", "clinsts_core", "mine", str(folder / "notes.jsonl"), "--json"]
    command += ["--dataset", "mined", "--pairs", str(PAIRS), "--workspace", str(folder / "work")]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        report = json.loads(process.stdout.read() if process.stdout else "")
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - started
    return (
        f"the whole `mine` command takes {seconds:.0f} s and {peak_bytes(usage) / 1e6:,.0f} MB "
        f"for {report['added']:,} pairs"
    )


def our_top_band(forms: list[str]) -> tuple[dict[str, set[str]], float]:
    started = time.perf_counter()
    pairs = similar_pairs(NgramIndex(forms), TOP_BAND, np.random.default_rng(0))
    seconds = time.perf_counter() - started
    partners: dict[str, set[str]] = defaultdict(set)
    for first, second in zip(pairs.first, pairs.second, strict=True):
        partners[forms[first]].add(forms[second])
        partners[forms[second]].add(forms[first])
    return partners, seconds


def peer_top_band(forms: list[str], queries: list[str]) -> tuple[dict[str, set[str]], float]:
    from simstring.database.dict import DictDatabase
    from simstring.feature_extractor.character_ngram import CharacterNgramFeatureExtractor
    from simstring.measure.cosine import CosineMeasure
    from simstring.searcher import Searcher

    started = time.perf_counter()
    # Its usual end mark, $, also occurs in the sentences.
    database = DictDatabase(CharacterNgramFeatureExtractor(3, "\0"))
    for form in forms:
        database.add(form)
    indexing = time.perf_counter() - started
    searcher = Searcher(database, CosineMeasure())
    # It fills a cache as it goes. Timing a second pass gives it that for free.
    partners = {query: set(searcher.search(query, TOP_BAND)) - {query} for query in queries}
    started = time.perf_counter()
    for query in queries:
        searcher.search(query, TOP_BAND)
    return partners, indexing + (time.perf_counter() - started) * len(forms) / len(queries)


def measure(data: Path, work: Path) -> list[Row]:
    corpus = make_corpus(real_sentences(data), SENTENCES)
    with TemporaryDirectory() as folder:
        command = whole_command(list(corpus.values()), Path(folder))
    forms = list(corpus)
    queries = random.Random(0).sample(forms, QUERIES)
    ours, our_seconds = our_top_band(forms)
    theirs, their_seconds = peer_top_band(forms, queries)
    found = sum(len(ours[query] & theirs[query]) for query in queries)
    extra = sum(len(ours[query] - theirs[query]) for query in queries)
    total = sum(map(len, theirs.values()))
    return [
        Row(
            f"mining {SENTENCES:,} sentences",
            f"SimString (`simstring-fast`), reckoned from {QUERIES:,} queries",
            "10×",
            "50×",
            f"{their_seconds / our_seconds:.0f}× ({our_seconds:.1f} s against "
            f"{their_seconds:,.0f} s), finding {found:,} of its {total:,} top-band pairs and "
            f"{extra:,} others; {command}",
            their_seconds >= 10 * our_seconds and found >= 0.99 * total,
        )
    ]
