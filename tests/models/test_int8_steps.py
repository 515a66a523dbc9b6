"""Each compiled step against torch, to within the half level that quantising may cost."""

import errno
import os
import subprocess
import sys

import numba
import numpy as np
import pytest
import torch
from torch.nn import functional

from clinsts_core.models import int8_steps as steps
from clinsts_core.models.compiling import compiled
from clinsts_core.models.int8_attention import attend


def product_of(tokens, width, spread):
    """A product, and the layer's output that it stands for."""
    random = np.random.default_rng(0)
    sums = random.integers(-1000, 1000, (tokens, width), dtype=np.int32)
    lowest, step = random.uniform(0.5, 1, (2, tokens)).astype(np.float32)
    scales, weight_sums, bias = random.uniform(0.5, 1, (3, width)).astype(np.float32)
    scales *= spread / 1000
    output = sums * scales * step[:, None] + lowest[:, None] * weight_sums + bias
    return steps.Product(sums, lowest, step, scales, weight_sums, bias), torch.tensor(output)


def assert_stands_for(quantised, expected, levels=0.56):
    found = quantised.lowest[:, None] + quantised.step[:, None] * quantised.levels
    level = np.ptp(expected.numpy(), axis=1, keepdims=True) / 255
    assert (np.abs(found - expected.numpy()) <= levels * level + 1e-5).all()


def test_a_token_keeps_its_levels_beside_a_huge_one_and_a_flat_one():
    states = torch.linspace(-1, 2, 37) * torch.tensor([[1e-2], [1e4], [0]])
    assert_stands_for(steps.quantise(states.numpy()), states)


@pytest.mark.parametrize("spread", [1, 10, 300])
def test_gelu(spread):
    product, output = product_of(5, 203, spread)
    assert_stands_for(steps.activate(product), functional.gelu(output))


def test_adding_and_normalising():
    product, output = product_of(5, 70, 3)
    states, (gain, bias) = torch.linspace(-4, 9, 350).reshape(5, 70), torch.rand(2, 70)
    expected = functional.layer_norm((states + output).float(), [70], gain, bias, 1e-5)
    found = steps.add_and_norm(product, states.numpy(), gain.numpy(), bias.numpy(), 1e-5)
    assert_stands_for(found, expected)
    torch.testing.assert_close(states, expected, atol=1e-5, rtol=0)


def attention_of(spread):
    """Ours, torch's, and for each token the least that a head's best key leads the next by."""
    lengths, heads = [1, 16, 0, 35, 7], 3
    product, output = product_of(sum(lengths), 3 * heads * 32, spread)
    nearness = torch.linspace(-9, 9, heads * 40 * 40).sin().reshape(heads, 40, 40)
    expected, leads = [], []
    for own in output.split(lengths):
        parts = own.reshape(len(own), 3, heads, 32).permute(1, 2, 0, 3)
        added = nearness[:, : len(own), : len(own)].swapaxes(1, 2).double()
        mixed = functional.scaled_dot_product_attention(*parts, attn_mask=added, scale=1)
        expected.append(mixed.swapaxes(0, 1).flatten(1))
        scores = functional.pad(parts[0] @ parts[1].mT + added, (0, 2), value=-torch.inf)
        best, second = scores.topk(2).values.unbind(-1)
        leads.append((best - second).amin(dim=0))
    found = attend(product, np.array(lengths), heads, nearness.numpy())
    return found, torch.cat(expected), torch.cat(leads).numpy()


# Queries and keys are rounded to 13 bits, which costs more as the scores grow.
@pytest.mark.parametrize(("spread", "levels"), [(1, 0.56), (3, 1)])
def test_attention_stays_within_each_input(spread, levels):
    found, expected, _ = attention_of(spread)
    assert_stands_for(found, expected, levels)


def test_scores_in_the_thousands_pick_out_the_best_key():
    found, expected, leads = attention_of(30)
    # Rounding moves such scores by tenths, which tells in a near tie.
    clear = leads > 5
    assert clear.mean() > 0.8
    assert_stands_for(steps.Quantised(*(part[clear] for part in found)), expected[clear])


@pytest.mark.parametrize(("length", "size"), [(3, 16), (3, 128), (513, 16)])
@pytest.mark.parametrize("sign", [1, -1])
def test_attentions_sums_fit_in_32_bits_when_every_value_is_at_its_peak(length, size, sign):
    values = np.resize([sign, -sign], size)
    sums = np.tile(np.concatenate([np.ones(2 * size), values]), (length, 1)).astype(np.int32)
    # The last key is the opposite of the others, and an overflow would turn that round.
    sums[-1, size:] *= -1
    by_token, by_output = np.ones(length, np.float32), np.ones(3 * size, np.float32)
    product = steps.Product(sums, 0 * by_token, by_token, by_output, by_output, 0 * by_output)
    found = attend(product, np.array([length]), 1, np.empty((0, 0, 0), np.float32))
    assert_stands_for(found, torch.tensor(values).expand(length, -1))


HASH_OF_ATTENTION = """
import hashlib
import numpy as np
from clinsts_core.models.int8_attention import attend
from clinsts_core.models.int8_steps import Product

random = np.random.default_rng(0)
sums = random.integers(-1000, 1000, (2000, 96), dtype=np.int32)
by_token, by_output = random.random((2, 2000), np.float32), random.random((3, 96), np.float32)
product = Product(sums, *by_token, *by_output / 300)
found = attend(product, np.full(50, 40), 2, np.empty((0, 0, 0), np.float32))
print(len(attend.stats.cache_hits), hashlib.sha256(b"".join(map(bytes, found))).hexdigest())
"""


def test_the_process_that_compiles_gets_the_same_bytes_as_one_that_loads(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", HASH_OF_ATTENTION]
    first, later = (subprocess.check_output(command, env=environment).split() for _ in range(2))
    assert (first[0], later[0]) == (b"0", b"1")
    assert first[1] == later[1]


def doubled(number):
    return 2 * number


def test_compiling_needs_no_folder_to_write_in(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert compiled(doubled)(21) == 42


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
def test_damaged_machine_code_is_compiled_and_kept_again(damaged, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    compiled(doubled)(1)
    next(tmp_path.rglob(damaged)).write_bytes(b"")
    mending, later = compiled(doubled), compiled(doubled)
    assert mending(21) == later(21) == 42
    assert later.stats.cache_hits and not mending.stats.cache_hits


def test_a_full_disk_leaves_no_index_of_code_that_was_not_written(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.core.caching.IndexDataCacheFile, "_save_data", full)
    assert compiled(doubled)(21) == 42
    assert not list(tmp_path.rglob("*.nbi"))
