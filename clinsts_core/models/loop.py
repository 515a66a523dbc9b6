"""The one training loop, for every head."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from clinsts_core.errors import InputError
from clinsts_core.models.base import Floats, Indices
from clinsts_core.models.batching import (
    CPU_SCORING_TOKENS,
    CPU_TRAINING_TOKENS,
    TokenBudget,
    map_by_length,
)
from clinsts_core.models.encoder import best_device
from clinsts_core.models.inputs import PairInputs
from clinsts_core.models.network import Network
from clinsts_core.models.settings import Settings
from clinsts_core.progress import SILENT, Progress

# Takes the tensors of a batch by name, and returns the head's outputs and the pooled states.
Forward = Callable[..., tuple[Tensor, Tensor]]

WARM_UP_SHARE = 0.1
# The head and the match marks start from nothing, and need longer steps than the encoder.
NEW_WEIGHTS_SPEED_UP = 10
_LOSS_SMOOTHING = 0.9


class DivergedError(InputError):
    """An output or a loss is not a finite number."""


def train(
    network: Network,
    inputs: PairInputs,
    scores: Floats,
    rows: Indices,
    stopping_rows: Indices,
    settings: Settings,
    random: np.random.Generator,
    progress: Progress,
    title: str,
) -> int:
    """Trains on `rows`, and returns the epoch whose weights the network is left with.

    That is the last one, or with `stopping_rows` the one with the least loss on them.
    """
    epochs, device = settings.epochs or 1, best_device()
    steps = epochs * math.ceil(len(rows) / settings.batch_size)
    optimizer, schedule = _optimizer(network, settings, steps)
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    labels, swapped = torch.from_numpy(scores).to(device), random.random(len(scores)) < 0.5
    budget = TokenBudget(CPU_TRAINING_TOKENS)

    def add_gradients(batch: list[int]) -> float:
        """A batch that is over the budget goes through in parts, which sum to the same."""
        optimizer.zero_grad()
        tokens = len(batch) * max(inputs.lengths[row] for row in batch)
        total = 0.0
        for part in np.array_split(batch, min(math.ceil(tokens / budget.tokens), len(batch))):
            with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bf16()):
                outputs, _ = network(**inputs.batch(part.tolist(), swapped[part].tolist()))
            loss = network.head.loss(outputs, labels[part.tolist()]) * (len(part) / len(batch))
            total += _finite(loss.item())
            torch.autograd.backward(loss)
        return total

    step, shown_loss = 0, math.nan
    least_loss, kept_epoch, kept_weights = math.inf, epochs, None
    for epoch in range(1, epochs + 1):
        network.train()
        swapped = ~swapped
        for batch in _shuffled_batches(rows, inputs.lengths, settings.batch_size, random):
            latest = budget.attempt(partial(add_gradients, batch))
            torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
            optimizer.step()
            schedule.step()
            shown_loss = latest + _LOSS_SMOOTHING * (shown_loss - latest) if step else latest
            step += 1
            progress.report(step / steps, f"{title}, epoch {epoch} of {epochs}", shown_loss)
        optimizer.zero_grad()
        network.eval()
        if len(stopping_rows):
            held = torch.from_numpy(infer(network, inputs, stopping_rows)[0]).to(device)
            held_loss = _finite(network.head.loss(held, labels[stopping_rows.tolist()]).item())
            if held_loss < least_loss:
                least_loss, kept_epoch, kept_weights = held_loss, epoch, network.trained_weights()
            elif epoch - kept_epoch >= (settings.patience or epochs):
                break
    # Predictions must come from the weights as they are saved, in 16 bits.
    network.set_weights(kept_weights or network.trained_weights())
    return kept_epoch


def infer(
    forward: Forward, inputs: PairInputs, rows: Indices | None = None, progress: Progress = SILENT
) -> tuple[Floats, Floats]:
    """The outputs and pooled states of at least one pair, in 32 bits."""
    wanted = np.arange(len(inputs.lengths)) if rows is None else rows

    def run(batch: list[int]) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            return forward(**inputs.batch(wanted[batch].tolist()))

    order: list[int] = []
    results = []
    tokens = getattr(getattr(forward, "encoder", None), "batch_tokens", CPU_SCORING_TOKENS)
    for batch, result in map_by_length(run, [inputs.lengths[row] for row in wanted], tokens):
        progress.report(len(order) / len(wanted), "Scoring")
        results.append(result)
        order += batch
    outputs, states = (torch.cat(parts).cpu().numpy() for parts in zip(*results, strict=True))
    _finite(float(outputs.sum()))
    return outputs[np.argsort(order)], states[np.argsort(order)]


def has_fast_bf16() -> bool:
    """Without hardware for it, bf16 is emulated and slower than 32 bits."""
    if best_device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    abilities = torch.cpu.get_capabilities()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise DivergedError("Training diverged.", "Train again with a lower learning rate.")
    return number


def _optimizer(
    network: Network, settings: Settings, steps: int
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    rate = settings.learning_rate or 0.0
    pretrained = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    new = [network.marks, *network.head.parameters()]
    optimizer = torch.optim.AdamW(pretrained, lr=rate, fused=True)
    optimizer.add_param_group({"params": new, "lr": rate * NEW_WEIGHTS_SPEED_UP})
    rising = max(WARM_UP_SHARE * steps, 1)

    def factor(step: int) -> float:
        return min((step + 1) / rising, (steps - step) / max(steps - rising, 1), 1.0)

    return optimizer, torch.optim.lr_scheduler.LambdaLR(optimizer, factor)


def _shuffled_batches(
    rows: Indices, lengths: Sequence[int], size: int, random: np.random.Generator
) -> Iterator[list[int]]:
    """Batches of pairs of about one length. The jitter gives each epoch other batches."""
    order = rows[np.argsort(np.asarray(lengths)[rows] * random.uniform(0.9, 1.1, len(rows)))]
    for start in random.permutation(np.arange(0, len(order), size)):
        yield order[start : start + size].tolist()
