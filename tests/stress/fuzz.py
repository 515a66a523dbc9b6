"""Feeds mutated input to a reader, under a memory cap and a time cap for each input.

Run: python -m tests.stress.fuzz importer|splitter|parser [SECONDS] [SEED]
"""

import json
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path

from clinsts_core.datasets.demo import DEMO_DATASETS, demo_pairs
from clinsts_core.datasets.tables import InputFile, write_table
from clinsts_core.errors import InputError
from clinsts_core.medication.parser import parse
from clinsts_core.store.tables.base import now
from clinsts_core.text.sentences import split_sentences
from clinsts_core.workflows.context import open_context
from clinsts_core.workflows.datasets.adding import Destination
from clinsts_core.workflows.datasets.importing import ImportRequest, import_file

MOST_BYTES = 4 << 30
MOST_CPU_SECONDS = 10
PAIRS = [pair for name in DEMO_DATASETS for pair in demo_pairs(name, now())]
ODDITIES = [
    *"\0\t\r\n\"',;.()[]{}/\\-=%。、（）「」０５³½①㎎\ufeff\u200b\u0301İ😀",
    *("0", "1e999", "-0", "nan", "1/0", "9" * 400, "q0h", "分0", "0-0", "null", " and ", " then "),
]


def mutated(lots, value, pieces):
    for _ in range(lots.randint(1, 6)):
        start = lots.randrange(len(value) + 1)
        end = start + lots.choice((0, 0, 1, 2, 8, 60))
        repeats = lots.choices((0, 1, 2, 500), (4, 10, 4, 0.2))[0]
        piece = lots.choice((lots.choice(pieces), value[start:end][:60]))
        value = value[:start] + piece * repeats + value[end:]
    return value


def text_case(lots):
    chosen = lots.sample(PAIRS, lots.randint(1, 3))
    words = lots.choice(PAIRS).sentence2.split()
    return mutated(lots, lots.choice(" \n").join(p.sentence1 for p in chosen), ODDITIES + words)


def file_case(lots):
    header = ["id", "sentence1", "sentence2", "score", "split", lots.choice(("rater", "rater_a"))]
    rows = [[p.key, *p.texts, str(p.score), p.split, "3"] for p in lots.sample(PAIRS, 4)]
    for row in lots.sample([header, *rows], lots.randint(0, 2)):
        column = lots.randrange(len(header))
        row[column] = mutated(lots, str(row[column]), ODDITIES)[:1000]
    extension = lots.choice(("csv", "tsv", "jsonl", "xlsx", "parquet"))
    try:
        with tempfile.TemporaryDirectory() as folder:
            write_table(file := Path(folder, f"pairs.{extension}"), header, rows)
            data = file.read_bytes()
    except InputError:
        return file_case(lots)
    if extension in ("csv", "tsv"):
        encoding = lots.choice(("utf-8", "utf-16", "cp932", "cp1252"))
        data = data.decode("utf-8-sig").encode(encoding, "replace")
    if lots.random() < 0.6:
        data = mutated(lots, data, [lots.randbytes(2), *(oddity.encode() for oddity in ODDITIES)])
    return InputFile(file.name, data)


def check_splitter(text):
    assert all(sentence.strip() for sentence in split_sentences(text))


def check_parser(text):
    for mention in parse(text):
        json.dumps(mention.to_json(), allow_nan=False)


def too_slow(*_):
    raise TimeoutError


def main(target, seconds="600", seed="0"):
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, too_slow)
    lots, failures, count = random.Random(seed), set(), 0
    with tempfile.TemporaryDirectory() as folder:
        context = open_context(Path(folder))

        def check_importer(file):
            with suppress(InputError):
                import_file(context, ImportRequest(file, Destination(str(count))))

        make, check = {
            "importer": (file_case, check_importer),
            "splitter": (text_case, check_splitter),
            "parser": (text_case, check_parser),
        }[target]
        end = time.monotonic() + float(seconds)
        while time.monotonic() < end:
            case, count = make(lots), count + 1
            signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)
            try:
                check(case)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                if (kind := (type(error), place.filename, place.lineno)) not in failures:
                    failures.add(kind)
                    print(f"{case!r:.600}\n{traceback.format_exc(-4)}", flush=True)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{target}: {count:,} inputs, {len(failures)} kinds of failure")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
