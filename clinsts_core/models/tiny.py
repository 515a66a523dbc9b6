"""A tiny untrained BERT, for trying out and testing a pipeline without a download."""

from __future__ import annotations

import json
import string
from collections.abc import Iterable
from pathlib import Path

from clinsts_core.text.normalize import normalize


def build_tiny_encoder(folder: Path, texts: Iterable[str] = (), *, japanese: bool = False) -> Path:
    """Writes the encoder to `folder`. It knows the words and characters of `texts`.

    With `japanese` it has the form of the Japanese BERT that Mutinda et al. used: `.bin` weights
    and a MeCab tokenizer with IPAdic.
    """
    import torch
    from safetensors.torch import save_file
    from transformers import BertConfig, BertModel

    known = normalize(" ".join(texts)).lower()
    letters = sorted(
        set(known + string.ascii_lowercase + string.digits + string.punctuation) - {" "}
    )
    words = sorted({word for word in known.split() if word.isascii() and word.isalpha()})
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    vocabulary = list(dict.fromkeys([*special, *letters, *(f"##{c}" for c in letters), *words]))
    tokenizer: dict[str, object] = {"tokenizer_class": "BertTokenizer", "do_lower_case": True}
    if japanese:
        tokenizer |= {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab"}
        tokenizer["mecab_kwargs"] = {"mecab_dic": "ipadic"}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps(tokenizer), encoding="utf-8")

    config = BertConfig.from_dict(
        {
            "vocab_size": len(vocabulary),
            "hidden_size": 32,
            "intermediate_size": 64,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
        }
    )
    config.save_pretrained(folder)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        weights = BertModel(config).state_dict()
    if japanese:
        torch.save({f"bert.{name}": w for name, w in weights.items()}, folder / "pytorch_model.bin")
    else:
        save_file(weights, folder / "model.safetensors")
    return folder
