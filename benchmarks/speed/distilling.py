"""Scores the ja-cr test pairs with `best` and with its student, both on the fast path."""

from __future__ import annotations

from pathlib import Path

from benchmarks.speed.models import distinct_test_pairs, pearson, trained
from benchmarks.speed.timing import REPEATS, pairs_a_second
from benchmarks.table import Row
from clinsts_core.models.base import Model
from clinsts_core.models.fast import accelerated
from clinsts_core.pairs import TextPair
from clinsts_core.text.profile import profile


def speed_and_r(model: Model, pairs: list[TextPair], truth: list[float]) -> tuple[float, float]:
    scores: list[float] = []

    def score_afresh(some: list[TextPair]) -> None:
        profile.cache_clear()
        scores[:] = model.predict(some).scores

    return pairs_a_second(score_afresh, pairs, repeats=1), pearson(scores, truth)


def measure(data: Path, work: Path) -> list[Row]:
    models = [accelerated(trained(kind, data, work)) for kind in ("best", "distilled")]
    test = distinct_test_pairs(data)
    # By turns, so that a slow spell of the machine does not fall on one side alone.
    rounds = [[speed_and_r(model, *test) for model in models] for _ in range(REPEATS)]
    (theirs, their_r), (ours, our_r) = map(max, zip(*rounds, strict=True))
    return [
        Row(
            "scoring with `best` distilled",
            "`best` itself, on its fast path",
            "10×, r within 0.01",
            "25×",
            f"{ours / theirs:.1f}× ({ours:,.0f} pairs a second against {theirs:,.0f}); "
            f"r {our_r:.3f} against {their_r:.3f}",
            ours >= 10 * theirs and their_r - our_r <= 0.01,
        )
    ]
