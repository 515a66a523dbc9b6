"""Scores the ja-cr test pairs with one cross-encoder: in 8 bits, in 32 bits, and by the peer.

    python -m benchmarks.scoring DATA [--model FOLDER] [--peer-python PYTHON] [--pairs N]

Without --model (a saved cross-encoder), the default one is trained first. The peer gets the same
fine-tuned layers, token limit, pairs and threads, under an untrained head of its own: it is timed,
and r is compared between our two paths. Each time is the best of --repeats, after a warm-up, with
tokenising and without loading. The peer's ONNX back end needs an older transformers than ours, so
its rows need --peer-python, from an environment made with:

    pip install torch==2.13.0 sentence-transformers==5.1.2 "optimum-onnx[onnxruntime]==0.1.0"
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from safetensors.torch import save_file

from benchmarks.accuracy.studies import load_study
from benchmarks.scoring import peer
from clinsts_core.models.base import Model
from clinsts_core.models.cross_encoder import CrossEncoder
from clinsts_core.models.fast import accelerated
from clinsts_core.models.hub import locate_encoder
from clinsts_core.models.registry import build_model, load_model
from clinsts_core.models.settings import make_settings
from clinsts_core.pairs import TextPair

TOKENIZER_FILES = ("tokenizer*", "vocab*", "merges*", "special_tokens*", "*.model")
PAIRS_SCORED_ALONE = 50


def write_peer_model(model: CrossEncoder, folder: Path) -> None:
    original = locate_encoder(model.settings.encoder or "")
    for file in {file for pattern in TOKENIZER_FILES for file in original.glob(pattern)}:
        shutil.copy(file, folder)
    encoder = model.network(0).encoder
    encoder.config.save_pretrained(folder)
    save_file(encoder.state_dict(), folder / "model.safetensors", {"format": "pt"})


def time_peer(python: str, folder: Path, setup: str) -> dict[str, float]:
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    done = subprocess.run(
        [python, peer.__file__, str(folder), setup], env=environment, capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(f"The peer failed:\n{done.stderr[-3000:]}")
    speeds: dict[str, float] = json.loads(done.stdout.splitlines()[-1])
    return speeds


def peer_speeds(
    model: CrossEncoder, pairs: list[TextPair], repeats: int, onnx_python: str | None
) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_peer_model(model, folder)
        task = {
            "pairs": pairs,
            "max_tokens": model.settings.max_tokens,
            "threads": torch.get_num_threads(),
            "repeats": repeats,
        }
        (folder / peer.TASK_FILE).write_text(json.dumps(task), encoding="utf-8")
        speeds = time_peer(sys.executable, folder, "defaults")
        return speeds | (time_peer(onnx_python, folder, "onnx") if onnx_python else {})


def print_drift(model: Model, fast: Model, pairs: list[TextPair], truth: list[float]) -> None:
    exact, quick = model.predict(pairs), fast.predict(pairs)
    gaps = np.abs(quick.scores - exact.scores)
    alone = [fast.predict([pair]).scores[0] for pair in pairs[:PAIRS_SCORED_ALONE]]
    r_exact, r_quick = (np.corrcoef(truth, found.scores)[0, 1] for found in (exact, quick))
    print(f"r: {r_exact:.4f} in 32 bits, {r_quick:.4f} in 8 bits, on {len(pairs):,} pairs")
    print(f"8 bits against 32: {np.sqrt(np.mean(gaps**2)):.3f} typically, {gaps.max():.3f} at most")
    print(f"The 32-bit scores' standard deviation: {exact.scores.std():.2f}")
    print(f"Another class in 8 bits: {np.mean(exact.classes != quick.classes):.1%} of pairs")
    print(
        f"Alone against in a file: {np.abs(alone - quick.scores[: len(alone)]).max():.6f} at most"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--peer-python")
    parser.add_argument("--pairs", type=int)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--drift-only", action="store_true", help="time nothing; takes any model")
    arguments = parser.parse_args()

    training, tests = load_study("random", arguments.data)
    test = list(dict(tests["random"]).items())[: arguments.pairs]
    pairs = [pair for pair, _ in test]
    if arguments.model:
        model = load_model(arguments.model)
    else:
        model = build_model(make_settings({"kind": "cross-encoder"}))
        model.fit([pair for pair, _ in training], [score for _, score in training])
    fast = accelerated(model)
    print_drift(model, fast, pairs, [score for _, score in test])
    if arguments.drift_only:
        return
    if type(model) is not CrossEncoder or len(model.fold_weights) != 1:
        raise SystemExit("The peer can only match a cross-encoder that was trained once.")

    ours = peer.pairs_a_second(fast.predict, pairs, arguments.repeats)
    speeds = {"ClinSTS, --exact": peer.pairs_a_second(model.predict, pairs, arguments.repeats)}
    speeds |= peer_speeds(model, pairs, arguments.repeats, arguments.peer_python)
    print(f"\n| {torch.get_num_threads()} threads | pairs a second | ClinSTS is |\n|---|---|---|")
    for title, speed in {"ClinSTS": ours, **speeds}.items():
        print(f"| {title} | {speed:,.0f} | {ours / speed:.2f}× |")


if __name__ == "__main__":
    main()
