"""Times sentence-transformers. It imports nothing of ours, so that any environment can run it."""

from __future__ import annotations

import json
import platform
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

TASK_FILE = "task.json"
WARM_UP_PAIRS = 32


def pairs_a_second(predict: Callable[[Any], object], pairs: list[Any], repeats: int) -> float:
    predict(pairs[:WARM_UP_PAIRS])
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        predict(pairs)
        seconds.append(time.perf_counter() - started)
    return len(pairs) / min(seconds)


def main(folder: str, setup: str) -> None:
    import sentence_transformers
    import torch
    from sentence_transformers import CrossEncoder

    task = json.loads(Path(folder, TASK_FILE).read_bytes())
    torch.set_num_threads(task["threads"])
    title = f"sentence-transformers {sentence_transformers.__version__}"
    measure = partial(pairs_a_second, pairs=task["pairs"], repeats=task["repeats"])
    load = partial(CrossEncoder, num_labels=1, max_length=task["max_tokens"], device="cpu")
    model = load(folder)
    if setup == "defaults":
        print(json.dumps({f"{title}, defaults": measure(model.predict)}))
        return

    import onnxruntime

    saved = str(Path(folder, "with-head"))
    model.save_pretrained(saved)
    has_vnni = torch.cpu.get_capabilities().get("avx512_vnni")
    arm = platform.machine().lower() in ("arm64", "aarch64")
    processor = "arm64" if arm else "avx512_vnni" if has_vnni else "avx2"
    sentence_transformers.export_dynamic_quantized_onnx_model(
        load(saved, backend="onnx"), processor, saved, file_suffix="int8"
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = task["threads"]
    settings = {"file_name": "onnx/model_int8.onnx", "session_options": options}
    quantised = load(saved, backend="onnx", model_kwargs=settings)
    by_length = sorted(task["pairs"], key=lambda pair: len(pair[0]) + len(pair[1]))
    speeds = {
        f"{title}, ONNX int8": measure(quantised.predict),
        f"{title}, ONNX int8, pairs sorted by length": measure(quantised.predict, pairs=by_length),
    }
    print(json.dumps(speeds))


if __name__ == "__main__":
    main(*sys.argv[1:])
