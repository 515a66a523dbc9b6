"""Sizes batches by their tokens, and makes them smaller when a GPU runs out of memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import torch

from clinsts_core.errors import InputError
from clinsts_core.models.encoder import best_device

Result = TypeVar("Result")

GPU_TOKENS = 32_768
CPU_SCORING_TOKENS = 2048
# Training keeps every layer's states, and a CPU is no faster with more at once.
CPU_TRAINING_TOKENS = 1024


class TokenBudget:
    """How many tokens, padding included, go through an encoder at once."""

    def __init__(self, on_cpu: int) -> None:
        self.tokens = on_cpu if best_device().type == "cpu" else GPU_TOKENS

    def attempt(self, work: Callable[[], Result]) -> Result:
        """Repeats `work`, which sizes its batch by `tokens`, until that fits in memory."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError:
                self.tokens //= 2
            # Out here the error no longer holds on to the tensors of the failed attempt.
            torch.cuda.empty_cache()
            if not self.tokens:
                raise InputError(
                    "The GPU has too little free memory for even one input.",
                    "Close other programs that use it, choose a smaller encoder, or set "
                    "CUDA_VISIBLE_DEVICES to nothing to use the CPU.",
                )


def map_by_length(
    work: Callable[[list[int]], Result], lengths: Sequence[int], on_cpu: int = CPU_SCORING_TOKENS
) -> Iterator[tuple[list[int], Result]]:
    """Batches of positions, each with its result. Like lengths go together, to spare padding."""
    budget = TokenBudget(on_cpu)
    order = sorted(range(len(lengths)), key=lengths.__getitem__)

    def run_from(start: int) -> tuple[list[int], Result]:
        end = start + 1
        while end < len(order) and (end + 1 - start) * lengths[order[end]] <= budget.tokens:
            end += 1
        return order[start:end], work(order[start:end])

    done = 0
    while done < len(order):
        batch, result = budget.attempt(partial(run_from, done))
        done += len(batch)
        yield batch, result
