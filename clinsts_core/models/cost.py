"""A rough estimate of a run's time on this machine's CPU and of its size, without torch."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

from clinsts_core.models.defaults import KINDS_WITH_SENTENCE_VECTORS, resolve, student_encoder
from clinsts_core.models.hub import find_encoder
from clinsts_core.models.settings import Settings
from clinsts_core.pairs import TextPair
from clinsts_core.processor import narrow_arithmetic
from clinsts_core.text.language import detect_language, is_japanese

# Useful operations a second on one core, as seen on an AMD EPYC.
_BF16_SPEED, _FULL_PRECISION_SPEED = 160e9, 70e9
_LEXICAL_SECONDS_A_PAIR_AND_FOLD = 1e-3
_LOADING_SECONDS = 10
# Of the time that training the teacher takes.
DISTILLING_SHARE = 0.2
_SAMPLED_PAIRS = 500


@dataclass(frozen=True)
class Cost:
    seconds: float
    disk_bytes: int


@dataclass(frozen=True)
class _Size:
    """Numbers of weights."""

    layers: int
    embeddings: int


def estimate_cost(settings: Settings, pairs: Sequence[TextPair]) -> Cost:
    """For training on `pairs`; it can be off by a factor of two. A download is not counted."""
    sample = [text for pair in pairs[:: len(pairs) // _SAMPLED_PAIRS + 1] for text in pair]
    language = detect_language(sample)
    settings = resolve(settings, language, len(pairs))
    folds = settings.folds or 1
    features_seconds = _LEXICAL_SECONDS_A_PAIR_AND_FOLD * len(pairs) * (folds + 1)
    features_bytes = 2_100_000 + 1300 * min(len(pairs), 10_000)
    if settings.kind == "lexical":
        return Cost(2 + features_seconds, features_bytes)

    sentence_tokens = sum(len(text) * (0.75 if is_japanese(text) else 0.25) for text in sample)
    tokens = len(pairs) * min(2 * sentence_tokens / max(len(sample), 1) + 3, settings.max_tokens)
    # More cores help less and less, since batches of sentences are small.
    cores = min(os.cpu_count() or 1, 16) ** 0.75
    scoring_speed = _FULL_PRECISION_SPEED * cores
    size = _size(settings.encoder or "", settings.layers)
    seconds, weights = _LOADING_SECONDS + 2 * size.layers * tokens / scoring_speed, size.embeddings
    if settings.kind == "bi-encoder":
        return Cost(seconds, 2 * (weights + size.layers))

    passes = (settings.epochs or 1) * max(folds - 1, 0.9)
    has_bf16 = any(name.endswith("bf16") for name in narrow_arithmetic())
    training_speed = _BF16_SPEED * cores if has_bf16 else scoring_speed
    seconds += 6 * size.layers * tokens * passes / training_speed
    fold_weights = size.layers + (0 if settings.freeze_embeddings else size.embeddings)
    weights += fold_weights * (folds if settings.keep_fold_weights else 1)
    if settings.kind in KINDS_WITH_SENTENCE_VECTORS:
        vectors = _size(settings.sentence_encoder or "", None)
        seconds += 2 * vectors.layers * tokens / scoring_speed + features_seconds
        shared = settings.sentence_encoder == settings.encoder and settings.kind != "best"
        weights += vectors.layers + (0 if shared else vectors.embeddings)
    if settings.kind == "distilled":
        seconds *= 1 + DISTILLING_SHARE
        name, layers = student_encoder(settings.sentence_encoder or "", language)
        student = _size(name, layers)
        weights, features_bytes = student.layers + student.embeddings, 6 * features_bytes
    return Cost(seconds, 2 * weights + features_bytes)


def _size(encoder: str, most_layers: int | None) -> _Size:
    """From the encoder's config if it is on this machine, else guessed from its name."""
    name = encoder.lower()
    width, depth = 384 if "minilm" in name else 768, 6 if "-l6" in name else 12
    vocabulary = 250_000 if "multilingual" in name or "xlm" in name else 32_000
    if (folder := find_encoder(encoder)) is not None:
        try:
            config = json.loads((folder / "config.json").read_bytes())
            width, vocabulary = int(config["hidden_size"]), int(config["vocab_size"])
            depth = int(config["num_hidden_layers"])
        except (OSError, ValueError, KeyError, TypeError):
            pass  # training says what is wrong with it
    kept = depth if most_layers is None else min(depth, most_layers)
    return _Size(12 * width**2 * kept, vocabulary * width)
