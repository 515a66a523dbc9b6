"""Checks the error explorer and the paired test against faults whose place is known.

    python -m benchmarks.analysis DATA [--seeds 3] [--trials 1000]

DATA holds ja-cr/random-split.tsv. Nothing here is timed.
"""

from __future__ import annotations

import argparse
import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from clinsts_core.analysis.comparison import compare_scores
from clinsts_core.analysis.summaries import grouped_mean
from clinsts_core.datasets.incoming import NewPair
from clinsts_core.metrics import METRICS, Doubles, Scored, true_classes
from clinsts_core.pairs import TOP_SCORE, group_pairs
from clinsts_core.store.workspace import Workspace
from clinsts_core.workflows.analysis.exploring import open_map, read_pairs
from clinsts_core.workflows.analysis.map_settings import Embedding, MapSettings
from clinsts_core.workflows.analysis.maps import make_map
from clinsts_core.workflows.analysis.suspects import find_suspects
from clinsts_core.workflows.context import COMMAND_LINE, Context
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.runs.training import TrainRequest, train_run

Rows = list[dict[str, str]]

MOVED_SHARE, LISTED_SHARE = 0.03, 0.06
# Words that mark a topic: body measurements, follow-up after surgery, and the upper jaw.
TOPICS = ("身長", "再発", "上顎")
DRAWS_PER_TRIAL = 300


def moved(score: float, generator: np.random.Generator) -> float:
    return float(generator.choice([new for new in range(TOP_SCORE + 1) if abs(new - score) >= 3]))


@contextmanager
def trained_with_moves(rows: Rows, places: list[int], seed: int) -> Iterator[Context]:
    """A workspace with the run `lex`, trained after the labels at `places` were moved."""
    generator = np.random.default_rng(seed)
    scores = [float(row["score"]) for row in rows]
    for place in places:
        scores[place] = moved(scores[place], generator)
    pairs = [
        NewPair(row["sentence1"], row["sentence2"], key=row["id"], score=score, split=row["split"])
        for row, score in zip(rows, scores, strict=True)
    ]
    with TemporaryDirectory() as folder:
        context = Context(Workspace(Path(folder)), COMMAND_LINE)
        add_pairs(context, "cr", pairs)
        train_run(context, TrainRequest(name="lex", datasets=["cr"], kind="lexical"))
        yield context
        context.workspace.close()


def wrong_labels(rows: Rows, seed: int) -> None:
    training = [place for place, row in enumerate(rows) if row["split"] == "train"]
    count, listed = round(MOVED_SHARE * len(training)), round(LISTED_SHARE * len(training))
    places = np.random.default_rng(seed).choice(training, count, replace=False).tolist()
    with trained_with_moves(rows, places, seed) as context:
        suspects = {one.pair.key for one in find_suspects(context, "lex", listed).pairs}
    found = sum(rows[place]["id"] in suspects for place in places)
    print(f"seed {seed}: {found} of {count} moved labels ({found / count:.0%}) in the top {listed}")


def failing_topic(rows: Rows, word: str, embeddings: list[Embedding]) -> None:
    topic = [place for place, row in enumerate(rows) if word in row["sentence1"] + row["sentence2"]]
    keys = {rows[place]["id"] for place in topic}
    with trained_with_moves(rows, topic[::2], seed=0) as context:
        for embedding in embeddings:
            settings = MapSettings(embedding, projection="pca")
            view = open_map(context, make_map(context, "lex", settings))
            pairs = read_pairs(context, view.points.pair_ids.tolist())
            in_topic = np.array([pair.key in keys for pair in pairs])
            held = [int((cluster.members & in_topic).sum()) for cluster in view.clusters]
            print(
                f"{word} ({len(topic)} pairs), {embedding}: the cluster that holds most of them "
                f"({max(held)}) ranks {held.index(max(held)) + 1} of {len(held)}"
            )


def equal_models(rows: Rows, trials: int) -> None:
    """On the test pairs' own labels and groups, with half of a model's noise shared by a group."""
    test = [row for row in rows if row["split"] == "test"]
    truth = np.array([float(row["score"]) for row in test])
    groups = group_pairs([(row["sentence1"], row["sentence2"]) for row in test]).groups
    generator = np.random.default_rng(0)

    def noise() -> Doubles:
        return generator.normal(0, 0.4, len(test))[groups] + generator.normal(0, 0.4, len(test))

    called, covered = dict.fromkeys(METRICS, 0), 0
    for _ in range(trials):
        difficulty = noise()
        both = [np.clip(truth + difficulty + noise(), 0, TOP_SCORE) for _ in range(2)]
        runs = [Scored(truth, scores, true_classes(scores)) for scores in both]
        for difference in compare_scores(runs, groups, draws=DRAWS_PER_TRIAL).differences:
            called[difference.metric] += difference.better is not None
        bias = grouped_mean(difficulty, np.array(groups))
        covered += (bias.low or 0) <= 0 <= (bias.high or 0)
    for metric, count in called.items():
        print(f"{metric}: called different in {count / trials:.1%} of {trials} trials")
    print(f"The interval of a bias holds the true one in {covered / trials:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="of the moved labels")
    parser.add_argument("--topics", nargs="*", default=TOPICS)
    parser.add_argument("--embeddings", nargs="+", default=["lexical"], help="lexical, encoder")
    parser.add_argument("--trials", type=int, default=1000, help="of two equally good models")
    arguments = parser.parse_args()
    with (arguments.data / "ja-cr" / "random-split.tsv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    if arguments.trials:
        equal_models(rows, arguments.trials)
    for seed in range(arguments.seeds):
        wrong_labels(rows, seed)
    for word in arguments.topics:
        failing_topic(rows, word, arguments.embeddings)


if __name__ == "__main__":
    main()
