"""Both ways of multiplying bytes, against numpy's 64-bit integers."""

import numpy as np
import pytest
import torch

from clinsts_core.models import int8_amx, int8_linear
from clinsts_core.models.int8_steps import Quantised, aligned

NEEDS_AMX = pytest.mark.skipif(not int8_amx.is_usable(), reason="this processor has no AMX")


@pytest.mark.parametrize("with_amx", [False, pytest.param(True, marks=NEEDS_AMX)])
# The widest is multiplied in several parts, and the last does not fit the matrix unit.
@pytest.mark.parametrize(("inputs", "outputs"), [(64, 32), (192, 96), (3072, 416), (48, 40)])
def test_the_sums_are_exact(inputs, outputs, with_amx, monkeypatch):
    monkeypatch.setattr(int8_amx, "is_usable", lambda: with_amx)
    random, largest = np.random.default_rng(0), int8_linear.largest_weight()
    weights = random.integers(-largest, largest + 1, (inputs, outputs))
    weights[0], weights[:, 0], weights[:, 1] = largest, largest, -largest
    layer = int8_linear.Int8Linear(torch.tensor(weights.T).float(), torch.zeros(outputs))
    for tokens in (1, 31, 32, 33, 75):
        levels = random.integers(0, 256, (tokens, inputs), dtype=np.uint8)
        levels[-1] = 255
        found = layer(Quantised(levels, *np.ones((2, tokens), np.float32))).sums
        np.testing.assert_array_equal(found, levels @ weights)


def test_aligned_bytes_start_at_a_cache_line():
    arrays = [aligned(rows, 7) for rows in range(1, 20)]
    assert {array.ctypes.data % 64 for array in arrays} == {0}
    assert [array.shape for array in arrays] == [(rows, 7) for rows in range(1, 20)]
