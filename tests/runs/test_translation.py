import json

import pytest
import sentencepiece
import torch
import transformers

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.errors import InputError
from clinsts_core.models.translator import Translator
from clinsts_core.pairs import Scale, pair_hash
from clinsts_core.store.datasets import get_dataset
from clinsts_core.store.pairs import pairs_of_dataset
from clinsts_core.workflows.datasets.adding import Destination, add_pairs

T5 = "google-t5/t5-small"
PAIRS = [
    NewPair("The patient has a fever.", "The house is small.", key="a", score=0, split="test"),
    NewPair("The house is small.", "The house is old.", key="b", score=3, split="train"),
]


def test_a_real_translation_keeps_ids_scores_and_split(cli, context):
    add_pairs(context, Destination("en", scale=Scale(0, 4)), PAIRS)
    command = ["translate", "--dataset", "en", "--into", "de", "--translator", T5, "--json"]
    assert "does not translate en to ja" in cli(*command, "--to", "ja").err
    result = cli(*command).json
    assert result["added"] == 2
    assert "into 'de'" in result["warnings"][0]
    with context.workspace.read() as session:
        dataset = get_dataset(session, "de")
        pairs = pairs_of_dataset(session, dataset.id)
    assert (dataset.translator, dataset.scale) == (T5, Scale(0, 4))
    assert pairs[1].texts == ("Das Haus ist klein.", "Das Haus ist alt.")
    assert [(p.key, p.score, p.split, p.source_hash) for p in pairs] == [
        (p.key, p.score, p.split, pair_hash(p.texts)) for p in PAIRS
    ]
    assert cli(*command).json["added"] == 0


def test_bad_input_makes_no_dataset(cli, context, encoder):
    add_pairs(context, "en", PAIRS)
    for into, translator, cause in [
        ("en", T5, "'en' exists"),
        ("de", "./no such folder", "The translator './no such folder' is neither"),
        ("de", encoder, "can't be loaded as a translator"),
    ]:
        outcome = cli("translate", "--dataset", "en", "--into", into, "--translator", translator)
        assert outcome.status == 2
        assert cause in outcome.err
    assert [dataset["name"] for dataset in cli("datasets", "--json").json] == ["en"]


def tiny_translator(folder, family, extra_tokens=()):
    """Untrained, with the files of a real model of its family."""
    lines = iter([text for pair in PAIRS for text in pair.texts])
    with (folder / "pieces.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=lines, model_writer=file, model_type="char", minloglevel=2
        )
    pieces, vocabulary = str(folder / "pieces.model"), folder / "vocab.json"
    letters = sorted({letter for pair in PAIRS for letter in "▁".join(pair.texts)})
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *letters, *extra_tokens]
    vocabulary.write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
    files = (pieces, pieces, str(vocabulary)) if family == "Marian" else (str(vocabulary), pieces)
    getattr(transformers, f"{family}Tokenizer")(*files).save_pretrained(folder)
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
    config = getattr(transformers, f"{family}Config")(
        vocab_size=200,
        d_model=8,
        max_position_embeddings=32,
        pad_token_id=1,
        eos_token_id=2,
        decoder_start_token_id=1,
        **{f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()},
    )
    torch.manual_seed(0)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.filterwarnings("ignore:Recommended")
@pytest.mark.parametrize(
    ("family", "extra_tokens", "in_input", "first_output"),
    [
        ("Marian", [], "▁", None),
        ("Marian", [">>jpn<<", ">>deu<<"], ">>jpn<<", None),
        ("M2M100", [], "__en__", "__ja__"),
    ],
)
def test_each_family_is_told_its_languages(
    tmp_path, monkeypatch, family, extra_tokens, in_input, first_output
):
    folder = tiny_translator(tmp_path, family, extra_tokens)
    id_of = transformers.AutoTokenizer.from_pretrained(folder).convert_tokens_to_ids
    calls = []

    def echo(self, input_ids, forced_bos_token_id=None, **options):
        calls.append((int(input_ids[0, 0]), forced_bos_token_id))
        return input_ids

    monkeypatch.setattr(transformers.GenerationMixin, "generate", echo)
    result = Translator(folder, "en").translate(["The house is old. " * 5, "a fever"])
    assert calls == [(id_of(in_input), first_output and id_of(first_output))]
    assert (result.texts[1].endswith("a fever"), result.cut) == (True, 1)
    if in_input != "▁":
        with pytest.raises(InputError, match="does not know the language 'xx'"):
            Translator(folder, "en", "xx")
