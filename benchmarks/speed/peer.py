"""Scores or fine-tunes with sentence-transformers, as its documentation advises."""

from __future__ import annotations

import json
import platform
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sentence_transformers
import torch
from sentence_transformers import CrossEncoder

from benchmarks.speed.timing import pairs_a_second
from benchmarks.usage import peak_bytes

Task = dict[str, Any]

CPU_BATCH_SIZES = (1, 2, 4, 8, 16, 32)
SAMPLE_STEP = 3
# Fewer than its default: they set its scales, which cost no time when it scores.
CALIBRATION_TEXTS = 32


def load(task: Task, folder: str | None = None, **options: Any) -> Any:
    return CrossEncoder(
        folder or task["folder"], num_labels=1, max_length=task["max_tokens"], **options
    )


def defaults(task: Task) -> dict[str, Any]:
    return {"speed": pairs_a_second(load(task).predict, task["pairs"])}


def at_its_best(model: Any, pairs: list[Any], sizes: tuple[int, ...]) -> dict[str, Any]:
    """At the batch size that is fastest on a sample."""
    # The older release does not sort by itself.
    by_length = sorted(pairs, key=lambda pair: len(pair[0]) + len(pair[1]))
    sample = by_length if torch.cuda.is_available() else by_length[::SAMPLE_STEP]
    predicts = {size: partial(model.predict, batch_size=size) for size in sizes}
    best = max(sizes, key=lambda size: pairs_a_second(predicts[size], sample, repeats=1))
    return {"speed": pairs_a_second(predicts[best], by_length), "batch_size": best}


def half_precision(task: Task) -> dict[str, Any]:
    return at_its_best(load(task, model_kwargs={"dtype": torch.float16}), task["pairs"], (32, 512))


def saved_with_head(task: Task) -> str:
    folder = str(Path(task["folder"], task["work"]))
    load(task).save_pretrained(folder)
    return folder


def onnx(task: Task) -> dict[str, Any]:
    import onnxruntime

    saved = saved_with_head(task)
    has_vnni = torch.cpu.get_capabilities().get("avx512_vnni")
    arm = platform.machine().lower() in ("arm64", "aarch64")
    processor = "arm64" if arm else "avx512_vnni" if has_vnni else "avx2"
    sentence_transformers.export_dynamic_quantized_onnx_model(
        load(task, saved, backend="onnx"), processor, saved, file_suffix="int8"
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = task["threads"]
    settings = {"file_name": "onnx/model_int8.onnx", "session_options": options}
    model = load(task, saved, backend="onnx", model_kwargs=settings)
    return at_its_best(model, task["pairs"], CPU_BATCH_SIZES)


def openvino(task: Task) -> dict[str, Any]:
    from optimum.intel import OVQuantizationConfig

    saved = saved_with_head(task)
    texts = Path(task["folder"], "calibration", "train.jsonl")
    texts.parent.mkdir()
    texts.write_text("\n".join(json.dumps({"text": " ".join(pair)}) for pair in task["pairs"]))
    sentence_transformers.export_static_quantized_openvino_model(
        load(task, saved, backend="openvino"),
        OVQuantizationConfig(num_samples=CALIBRATION_TEXTS),
        saved,
        dataset_name=str(texts.parent),
        dataset_config_name="default",
        dataset_split="train",
        column_name="text",
        file_suffix="int8",
    )
    settings = {
        "file_name": "openvino/openvino_model_int8.xml",
        "ov_config": {"INFERENCE_NUM_THREADS": task["threads"]},
    }
    model = load(task, saved, backend="openvino", model_kwargs=settings)
    return at_its_best(model, task["pairs"], CPU_BATCH_SIZES)


def fine_tune(task: Task) -> dict[str, Any]:
    from datasets import Dataset
    from sentence_transformers.cross_encoder import (
        CrossEncoderTrainer,
        CrossEncoderTrainingArguments,
    )
    from sentence_transformers.cross_encoder.losses import BinaryCrossEntropyLoss

    started = time.perf_counter()
    torch.manual_seed(0)
    model = load(task)
    first, second = map(list, zip(*task["pairs"], strict=True))
    scores = [score / 5 for score in task["scores"]]
    with TemporaryDirectory() as folder:
        arguments = CrossEncoderTrainingArguments(
            output_dir=folder,
            num_train_epochs=task["epochs"],
            per_device_train_batch_size=task["batch_size"],
            learning_rate=task["learning_rate"],
            warmup_steps=0.1,
            bf16=task["bf16"],
            use_cpu=not torch.cuda.is_available(),
            save_strategy="no",
            report_to="none",
        )
        CrossEncoderTrainer(
            model=model,
            args=arguments,
            train_dataset=Dataset.from_dict({"first": first, "second": second, "score": scores}),
            loss=BinaryCrossEntropyLoss(model),
        ).train()
    used = {"seconds": time.perf_counter() - started, "peak_bytes": peak_bytes()}
    return {**used, "scores": model.predict(task["test"]).tolist()}


if __name__ == "__main__":
    given = json.load(sys.stdin)
    torch.set_num_threads(given["threads"])
    work = {step.__name__: step for step in (defaults, half_precision, onnx, openvino, fine_tune)}
    print(json.dumps({**work[given["work"]](given), "version": sentence_transformers.__version__}))
