import os
import subprocess
import sys

import pytest
import torch
import transformers

from clinsts_core.models import int8, int8_linear
from clinsts_core.models.encoder import NoFastPathError
from clinsts_core.workflows.runs.scoring import score_file, score_pairs
from clinsts_core.workflows.runs.training import train_run
from tests.runs.material import graded_pairs, read_csv, request, write_csv

SIZES = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
NEW_PAIRS = [pair.texts for pair in graded_pairs(30, 60)]


def tiny_module(architecture, **options):
    torch.manual_seed(0)
    width = {"hidden_dim" if architecture == "distilbert" else "intermediate_size": 64}
    config = transformers.AutoConfig.for_model(architecture, **SIZES, **width, **options)
    module = transformers.AutoModel.from_config(config).eval().requires_grad_(False)
    # As initialised, the layers change their input too little for a wrong one to show.
    for parameter in module.parameters():
        parameter += 0.15 * torch.randn_like(parameter)
    return module


@pytest.mark.parametrize("largest_weight", [127, 63])
@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta", "distilbert", "mpnet"])
def test_every_layer_matches_transformers(architecture, largest_weight, monkeypatch):
    usable = min(largest_weight, int8_linear.largest_weight())
    monkeypatch.setattr(int8_linear, "largest_weight", lambda: usable)
    module = tiny_module(architecture)
    mask = (torch.arange(12) < torch.tensor([[12], [5], [9]])).long()
    inputs = {"input_ids": torch.randint(3, 50, (3, 12)), "attention_mask": mask}
    expected = module(**inputs, output_hidden_states=True).hidden_states
    found = int8.Int8Encoder(module)(**inputs, output_hidden_states=True).hidden_states
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs)[mask == 1].norm() < 0.04 * theirs[mask == 1].norm()


def test_an_inputs_states_are_the_same_in_any_pack(monkeypatch):
    encoder = int8.Int8Encoder(tiny_module("mpnet"))
    lengths = torch.tensor([[1], [40], [16], [17], [3], [33]])
    inputs = {
        "input_ids": torch.randint(3, 50, (6, 40)),
        "attention_mask": (torch.arange(40) < lengths).long(),
    }
    together = encoder(**inputs).last_hidden_state
    monkeypatch.setattr(int8, "PACK_TOKENS", 1)
    assert torch.equal(encoder(**inputs).last_hidden_state, together)
    assert torch.equal(together.abs().sum(dim=2) > 0, inputs["attention_mask"] == 1)


def test_an_encoder_that_only_looks_back_is_not_covered():
    with pytest.raises(NoFastPathError):
        int8.Int8Encoder(tiny_module("bert", is_decoder=True))


def scores_in_file(context, folder, pairs, **options):
    source = write_csv(folder / "in.csv", [("sentence1", "sentence2"), *pairs])
    result = score_file(context, "run", source, folder / "out.csv", **options)
    return result, [float(row["prediction"]) for row in read_csv(folder / "out.csv")]


@pytest.fixture
def train(context, notes, encoder):
    settings = {"encoder": encoder, "epochs": 2, "learning_rate": 1e-3}
    return lambda kind: train_run(context, request("run", kind=kind, **settings))


@pytest.mark.parametrize("kind", ["cross-encoder", "bi-encoder", "m-heads", "best"])
def test_the_fast_path_is_close_symmetric_and_blind_to_neighbours(context, train, tmp_path, kind):
    train(kind)
    result, scores = scores_in_file(context, tmp_path, NEW_PAIRS)
    assert (result.exact, result.notes) == (False, [])
    _, some = scores_in_file(context, tmp_path, [pair[::-1] for pair in NEW_PAIRS[::7]])
    assert some == pytest.approx(scores[::7], abs=1e-4)

    result, exact = scores_in_file(context, tmp_path, NEW_PAIRS, exact=True)
    assert result.exact
    assert exact == pytest.approx(score_pairs(context, "run", NEW_PAIRS).scores, abs=1e-6)
    assert exact != scores == pytest.approx(exact, abs=0.1)


def test_it_falls_back_and_says_why(context, train, tmp_path, monkeypatch):
    train("cross-encoder")
    _, exact = scores_in_file(context, tmp_path, NEW_PAIRS, exact=True)

    def distorted(self, forward=int8.Int8Encoder.forward, **inputs):
        output = forward(self, **inputs)
        output.last_hidden_state *= 0.5
        return output

    monkeypatch.setattr(int8.Int8Encoder, "forward", distorted)
    result, scores = scores_in_file(context, tmp_path, NEW_PAIRS)
    assert (result.exact, scores) == (True, exact)
    assert "drift by" in result.notes[0]

    monkeypatch.delitem(int8._LAYOUTS, "bert")
    result, scores = scores_in_file(context, tmp_path, NEW_PAIRS)
    assert (result.exact, scores) == (True, exact)
    assert "does not cover this bert encoder" in result.notes[0]

    for name in ("int8", "int8_linear"):
        monkeypatch.delitem(sys.modules, f"clinsts_core.models.{name}")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    result, scores = scores_in_file(context, tmp_path, NEW_PAIRS)
    assert (result.exact, scores) == (True, exact)
    assert "does not load" in result.notes[0]


def test_telemetry_is_off_before_the_runtime_loads():
    script = """
import os, sys
def check(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        os._exit(0 if os.environ.get("ORT_DISABLE_TELEMETRY") == "1" else 1)
sys.addaudithook(check)
import clinsts_core.models.int8
sys.exit(2)
"""
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0
