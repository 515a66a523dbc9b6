"""Settings, presets, and finding and loading encoders."""

import json
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from clinsts_core.errors import InputError
from clinsts_core.models import hub
from clinsts_core.models.defaults import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, resolve
from clinsts_core.models.embeddings import embed_sentences
from clinsts_core.models.encoder import Encoder
from clinsts_core.models.inputs import PairInputs
from clinsts_core.models.registry import build_model, load_model
from clinsts_core.models.settings import PRESETS, make_settings
from tests.models.material import assert_same, labelled, pearson, quick_model, run_python


@pytest.fixture
def copied(tiny, tmp_path):
    return Path(shutil.copytree(tiny, tmp_path / "encoder"))


def change_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("values", "preset", "message"),
    [
        ({"kind": "magic"}, None, "cannot be 'magic'.*'lexical'"),
        ({"epoch": 3}, None, "no setting 'epoch'.*epochs"),
        ({"epochs": 0}, None, "'epochs' cannot be 0"),
        ({"epochs": True}, None, "'epochs' cannot be True"),
        ({"learning_rate": float("nan")}, None, "'learning_rate' cannot be nan"),
        ({}, "nobody", "no preset 'nobody'.*kades"),
        ({}, "mutinda-clinical", "Give the folder"),
    ],
)
def test_bad_settings_name_the_remedy(values, preset, message):
    with pytest.raises(InputError, match=message):
        make_settings(values, preset)


def test_defaults_follow_the_language_and_yield_to_the_user():
    settings = make_settings({"kind": "enhanced", "epochs": 7})
    assert resolve(settings, "en", 100).encoder == ENGLISH_ENCODER
    assert resolve(settings, "mixed", 100).encoder == MULTILINGUAL_ENCODER
    assert resolve(settings, "ja", 100).epochs == 7
    own = resolve(make_settings({"kind": "best", "encoder": "mine"}), "ja", 100)
    assert (own.encoder, own.sentence_encoder, own.layers, own.folds) == ("mine", "mine", None, 3)
    with pytest.raises(InputError, match="2 or more folds"):
        resolve(make_settings({"kind": "voting", "folds": 1}), "en", 100)


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_train_on_bin_weights_and_a_mecab_tokenizer(preset, tiny_japanese, tmp_path):
    pairs, scores = labelled(30, "ja")
    model = build_model(make_settings({"encoder": tiny_japanese, "epochs": 1}, preset))
    model.fit(pairs, scores)
    model.save(tmp_path)
    loaded = load_model(tmp_path)
    assert (loaded.settings.learning_rate, loaded.settings.pooling) == (2e-5, "cls")
    assert loaded.encoder.tokenizer.word_tokenizer_type == "mecab"
    assert loaded.card()["revision"].startswith("sha256:")
    assert_same(loaded.predict(pairs), model.predict(pairs))


@pytest.mark.parametrize("which", ["tiny", "tiny_japanese"])
@pytest.mark.parametrize("limit", [128, 9])
def test_a_pair_is_framed_and_cut_as_its_tokenizer_would(which, limit, request):
    folder, pair = request.getfixturevalue(which), ("has cough fever rash 咳", "fever itch")
    batch = PairInputs(Encoder.open(folder)[0], [pair], limit).batch([0])
    expected = AutoTokenizer.from_pretrained(folder)(
        *pair, truncation=True, max_length=limit, return_token_type_ids=True
    )
    for name in ("input_ids", "token_type_ids"):
        assert batch[name][batch["attention_mask"] == 1].tolist() == expected[name]


def test_marks_tell_new_tokens_from_shared_ones_and_shared_runs(tiny):
    inputs = PairInputs(Encoder.open(tiny)[0], [("has cough itch rash", "rash has cough")], 128)
    assert inputs.batch([0])["marks"][0, :10].tolist() == [0, 3, 3, 1, 2, 0, 5, 6, 6, 0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "vocab.txt").unlink(),
        lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"),
        lambda folder: (folder / "config.json").write_text("{"),
        lambda folder: change_config(folder, num_hidden_layers=3),
        lambda folder: shutil.rmtree(folder),
    ],
)
def test_a_damaged_encoder_is_refused(copied, damage):
    damage(copied)
    with pytest.raises(InputError, match="encoder"):
        Encoder.open(str(copied))


def test_a_saved_encoder_does_not_put_other_programs_into_16_bits(tiny, tmp_path):
    Encoder.open(tiny)[0].save(tmp_path)
    assert AutoModel.from_pretrained(tmp_path).dtype == torch.float32


def test_an_encoders_code_never_runs(copied, tmp_path):
    trace = tmp_path / "ran"
    (copied / "custom.py").write_text(f"open({str(trace)!r}, 'w')")
    classes = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    change_config(copied, model_type="custom", auto_map=classes)
    with pytest.raises(InputError, match="without custom code"):
        Encoder.open(str(copied))
    assert not trace.exists()


def test_bin_weights_may_hold_only_tensors(copied, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (copied / "model.safetensors").unlink()
    torch.save({"weight": Touch()}, copied / "pytorch_model.bin")
    with pytest.raises(InputError, match="could not be loaded"):
        Encoder.open(str(copied))
    assert not (tmp_path / "ran").exists()


def test_a_damaged_or_newer_saved_model_is_refused(tmp_path):
    model = quick_model("lexical", None, folds=2)
    model.fit(*labelled(30))
    model.save(tmp_path)
    (tmp_path / "lexical.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="complete saved model"):
        load_model(tmp_path)
    (tmp_path / "model.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        load_model(tmp_path)


def test_a_hub_that_never_answers_gives_the_remedy(tmp_path):
    code = (
        "from clinsts_core.models import hub; hub.HUB_TIMEOUT_SECONDS = 0.2;"
        "hub.locate_encoder('nobody/nothing')"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        result = run_python(code, HF_ENDPOINT=address, HF_HOME=str(tmp_path), NO_PROXY="127.0.0.1")
    assert "could not be downloaded (ReadTimeout)" in result.stderr
    assert "copy its folder" in result.stderr


def test_the_lexical_model_and_the_estimate_load_no_torch():
    result = run_python(
        "import sys; from clinsts_core.models import cost, registry, settings;"
        "registry.build_model(settings.Settings());"
        "cost.estimate_cost(settings.Settings(kind='best'), [('a', 'b')]);"
        "print({'torch', 'transformers', 'sklearn'} & set(sys.modules))"
    )
    assert result.stdout.strip() == "set()", result.stderr


def test_a_real_encoder_loads_from_the_cache_without_a_connection_and_learns(monkeypatch, tmp_path):
    hub.locate_encoder(ENGLISH_ENCODER)
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *address: attempts.append(address))
    texts = ["He has a high temperature.", "The patient is feverish.", "The invoice is overdue."]
    vectors = embed_sentences(ENGLISH_ENCODER, texts)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2

    model = build_model(make_settings({"kind": "cross-encoder", "epochs": 2, "batch_size": 8}))
    model.fit(*labelled(60))
    model.save(tmp_path)
    pairs, scores = labelled(30, seed=1)
    assert pearson(load_model(tmp_path).predict(pairs).scores, scores) > 0.7
    assert len(model.card()["revision"]) == 40
    assert not attempts


def test_padding_stays_within_the_positions_that_roberta_has(copied):
    change_config(copied, model_type="roberta", max_position_embeddings=32, pad_token_id=1)
    AutoModel.from_config(AutoConfig.from_pretrained(copied)).save_pretrained(copied)
    pairs, scores = labelled(30)
    model = quick_model("cross-encoder", str(copied), epochs=1)
    model.fit(pairs, scores)
    long = [("cough " * 40, "fever " * 40)]
    assert model.cut(long).all() and 0 <= model.predict(long).scores[0] <= 5
