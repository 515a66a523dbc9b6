"""Fine-tunes the default cross-encoder on a sample of ja-cr, with ClinSTS and with the peer.

Both get the same encoder, pairs, epochs, batch size, learning rate, token limit, precision and
threads. The peer trains on the nine tenths that ClinSTS does not hold out. Times include loading.
If ClinSTS's r is the higher, it trains again for the fewest epochs that still reach the peer's.
The peer gets no such search, so the verdict goes by equal epochs.
"""

from __future__ import annotations

import json
import random
import sys
import time
from pathlib import Path
from typing import Any

import torch

from benchmarks.accuracy.studies import load_study
from benchmarks.speed.models import distinct_test_pairs, pearson
from benchmarks.speed.timing import in_own_process
from benchmarks.table import Row
from benchmarks.usage import peak_bytes
from clinsts_core.models.hub import locate_encoder
from clinsts_core.models.loop import has_fast_bf16
from clinsts_core.models.registry import build_model
from clinsts_core.models.settings import make_settings

PAIRS = 1000
# A lower r than the peer's by no more than this is the same r.
SAME_R = 0.002


def fine_tune(task: dict[str, Any]) -> dict[str, Any]:
    model = build_model(make_settings({"kind": "cross-encoder", "epochs": task.get("epochs")}))
    started = time.perf_counter()
    held_out = model.fit(task["pairs"], task["scores"])
    used = {"seconds": time.perf_counter() - started, "peak_bytes": peak_bytes()}
    found = {"scores": model.predict(task["test"]).scores.tolist()}
    return used | found | {"held": held_out.indices.tolist(), **model.settings.model_dump()}


def measure(data: Path, work: Path) -> list[Row]:
    sample = random.Random(0).sample(load_study("random", data)[0], PAIRS)
    test, truth = distinct_test_pairs(data)

    def task(left_out: list[int]) -> dict[str, Any]:
        kept = [example for row, example in enumerate(sample) if row not in left_out]
        return {"pairs": [p for p, _ in kept], "scores": [s for _, s in kept], "test": test}

    ours = in_own_process(__name__, task([]))
    same = {name: ours[name] for name in ("epochs", "batch_size", "learning_rate", "max_tokens")}
    same |= {"folder": str(locate_encoder(ours["encoder"])), "bf16": has_fast_bf16()}
    same |= {"work": "fine_tune", "threads": torch.get_num_threads()}
    theirs = in_own_process("benchmarks.speed.peer", task(ours["held"]) | same)
    their_r, enough = pearson(theirs["scores"], truth), ours
    for epochs in range(1, ours["epochs"] if pearson(ours["scores"], truth) > their_r else 0):
        shorter = in_own_process(__name__, task([]) | {"epochs": epochs})
        if pearson(shorter["scores"], truth) >= their_r:
            enough = shorter
            break

    def beside(run: dict[str, Any]) -> str:
        return (
            f"{theirs['seconds'] / run['seconds']:.1f}× ({run['seconds']:.0f} s, r "
            f"{pearson(run['scores'], truth):.3f}) in "
            f"{run['peak_bytes'] / theirs['peak_bytes']:.2f} of the memory"
        )

    return [
        Row(
            f"fine-tuning on {PAIRS:,} pairs to the same test r",
            f"sentence-transformers {theirs['version']}, `CrossEncoderTrainer`",
            "2×, in half the peak memory",
            "3×",
            f"{beside(ours)}. The peer: {theirs['seconds']:.0f} s, r {their_r:.3f}, "
            f"{theirs['peak_bytes'] / 1e9:.1f} GB, also in {ours['epochs']} epochs. Stopping at "
            f"the peer's r (epochs = {enough['epochs']}): {beside(enough)}",
            theirs["seconds"] >= 2 * ours["seconds"]
            and ours["peak_bytes"] <= theirs["peak_bytes"] / 2
            and pearson(ours["scores"], truth) >= their_r - SAME_R,
        )
    ]


if __name__ == "__main__":
    print(json.dumps(fine_tune(json.load(sys.stdin))))
