"""Scores the ja-cr test pairs with one cross-encoder: on the fast path, and by the peer.

The peer gets the same fine-tuned layers, token limit, pairs and threads, under an untrained head of
its own: it is timed, and r is compared between our fast path and our 32 bits.
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from safetensors.torch import save_file

from benchmarks.speed.models import distinct_test_pairs, pearson, trained
from benchmarks.speed.timing import in_own_process, pairs_a_second
from benchmarks.table import Row
from clinsts_core.models.cross_encoder import CrossEncoder
from clinsts_core.models.fast import accelerated
from clinsts_core.models.hub import locate_encoder

# The peer's 8-bit back ends need an older transformers than ours. `make bench` puts them here.
INT8_PEER = Path(sys.prefix, "int8-peer")
TOKENIZER_FILES = ("tokenizer*", "vocab*", "merges*", "special_tokens*", "*.model")
PAIRS_SCORED_ALONE = 50
CPU_SET_UPS = {"ONNX int8": "onnx", "OpenVINO int8": "openvino"}
GPU_SET_UPS = {"16 bits": "half_precision"}


def write_peer_model(model: CrossEncoder, folder: Path) -> None:
    original = locate_encoder(model.settings.encoder or "")
    for file in {file for pattern in TOKENIZER_FILES for file in original.glob(pattern)}:
        shutil.copy(file, folder)
    encoder = model.network(0).encoder
    encoder.config.save_pretrained(folder)
    weights = {name: weight.float().cpu() for name, weight in encoder.state_dict().items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def measure(data: Path, work: Path) -> list[Row]:
    model, (pairs, truth) = trained("cross-encoder", data, work), distinct_test_pairs(data)
    assert isinstance(model, CrossEncoder)
    fast, on_gpu = accelerated(model), torch.cuda.is_available()
    exact, quick = model.predict(pairs).scores, fast.predict(pairs).scores
    alone = np.array([fast.predict([pair]).scores[0] for pair in pairs[:PAIRS_SCORED_ALONE]])
    ours = pairs_a_second(fast.predict, pairs)
    with TemporaryDirectory() as folder:
        write_peer_model(model, Path(folder))
        task = {"folder": folder, "pairs": pairs, "max_tokens": model.settings.max_tokens}
        task["threads"] = torch.get_num_threads()
        peer = "benchmarks.speed.peer"
        plain = in_own_process(peer, task | {"work": "defaults"})
        packages, set_ups = (None, GPU_SET_UPS) if on_gpu else (INT8_PEER, CPU_SET_UPS)
        tuned = {
            title: in_own_process(peer, task | {"work": work}, packages)
            for title, work in set_ups.items()
        }
    fastest = max(tuned.values(), key=lambda result: result["speed"])

    def beside(theirs: float) -> str:
        return f"{ours / theirs:.2f}× ({ours:,.0f} pairs a second against {theirs:,.0f})"

    r_exact, r_quick = pearson(exact, truth), pearson(quick, truth)
    gaps, by_neighbours = np.abs(quick - exact), np.abs(alone - quick[: len(alone)]).max()
    each = "; ".join(
        f"{title}: {result['speed']:,.0f} in batches of {result['batch_size']}"
        for title, result in tuned.items()
    )
    return [
        Row(
            "scoring with a cross-encoder, each pair new",
            f"sentence-transformers {plain['version']}, `CrossEncoder.predict`, defaults",
            "5×, r within 0.002",
            "8×",
            f"{beside(plain['speed'])}; r {r_quick:.4f} against {r_exact:.4f} in 32 bits. Scores "
            f"move by {np.sqrt(np.mean(gaps**2)):.3f} typically and {gaps.max():.2f} at most; "
            f"their neighbours in the file move them by {by_neighbours:.0e} at most",
            ours >= 5 * plain["speed"] and abs(r_exact - r_quick) <= 0.002,
        ),
        Row(
            "the same",
            f"sentence-transformers {fastest['version']} at its fastest, pairs sorted by length",
            "1×",
            "1.3×",
            f"{beside(fastest['speed'])}. {each}",
            ours >= fastest["speed"],
        ),
    ]
