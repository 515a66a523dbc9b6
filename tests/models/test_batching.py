"""Running out of GPU memory is simulated: an encoder refuses inputs above some size."""

import numpy as np
import pytest
import torch
import transformers

from clinsts_core.errors import InputError
from clinsts_core.models import fast, loop
from tests.models.material import labelled, quick_model

PAIRS, SCORES = labelled(48)


@pytest.fixture
def memory_for(monkeypatch):
    forward = transformers.BertModel.forward

    def limit(tokens):
        refused = []

        def limited(self, **inputs):
            if "attention_mask" in inputs and inputs["attention_mask"].numel() > tokens:
                refused.append(inputs["attention_mask"].numel())
                raise torch.OutOfMemoryError
            return forward(self, **inputs)

        monkeypatch.setattr(transformers.BertModel, "forward", limited)
        return refused

    return limit


def test_less_memory_gives_smaller_batches_and_the_same_model(tiny, memory_for, monkeypatch):
    monkeypatch.setattr(loop, "has_fast_bf16", lambda: False)
    roomy, cramped = (quick_model("enhanced", tiny, epochs=1) for _ in range(2))
    roomy.fit(PAIRS, SCORES)
    expected = roomy.predict(PAIRS).scores
    refused = memory_for(150)
    cramped.fit(PAIRS, SCORES)
    assert refused
    assert cramped.predict(PAIRS).scores == pytest.approx(expected, abs=0.01)


def test_no_memory_for_one_pair_names_the_remedy(tiny, memory_for):
    memory_for(5)
    with pytest.raises(InputError, match="too little free memory"):
        quick_model("cross-encoder", tiny).fit(PAIRS, SCORES)


def test_the_fast_path_of_a_gpu_stays_close(tiny, monkeypatch):
    model = quick_model("best", tiny, epochs=1)
    model.fit(PAIRS, SCORES)
    monkeypatch.setattr(fast, "fast_bits", lambda: 16)
    new, _ = labelled(12, seed=1)
    gaps = np.abs(fast.accelerated(model).predict(new).scores - model.predict(new).scores)
    assert 0 < gaps.max() < 0.02


def test_an_overflow_in_16_bits_counts_as_drift(tiny, monkeypatch):
    model = quick_model("cross-encoder", tiny, epochs=1)
    model.fit(PAIRS, SCORES)
    monkeypatch.setattr(fast, "fast_bits", lambda: 16)
    twin = fast.accelerated(model)
    twin.forwards[0].encoder.module.encoder.layer[0].output.dense.bias.data += 1e6
    assert not fast.measure_drift(model, twin, PAIRS).is_acceptable
