"""A pretrained encoder with its tokenizer."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from clinsts_core.errors import InputError
from clinsts_core.models import hub, storage
from clinsts_core.text.normalize import normalize

_POOLING_FILE = Path("1_Pooling", "config.json")
# Far beyond any token limit; it keeps a pasted document away from MeCab.
_LONGEST_TEXT = 50_000
_TOKENIZER_LOCK = threading.Lock()


class NoFastPathError(Exception):
    """Its message says why, and completes "The fast path ..."."""


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(frozen=True)
class Encoder:
    """Weights are rounded to 16 bits on loading, so that half the disk holds them exactly."""

    module: Any
    tokenizer: Any
    # Whether its makers take a sentence's vector from the first token instead of the mean.
    pools_first_token: bool

    @classmethod
    def open(cls, name: str, layers: int | None = None) -> tuple[Encoder, dict[str, Any]]:
        """The encoder with this id or folder, and the facts that name it on a model card."""
        folder = hub.locate_encoder(name)
        try:
            encoder = cls.load(folder, layers)
            encoder._check()
        except Exception as error:  # each architecture and file format fails in its own way
            reason = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
            raise InputError(
                f"The encoder '{name}' could not be loaded: {reason.rstrip('.')}.",
                "Use a complete BERT-like model that transformers supports without custom code.",
            ) from error
        return encoder, {"encoder": name, "revision": hub.revision_of(folder)}

    @classmethod
    def load(cls, folder: Path, layers: int | None = None, *, whole: bool = True) -> Encoder:
        hub.silence_hub()
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        with quietly():
            config = AutoConfig.from_pretrained(folder, **safely)
            if layers is not None:
                config.num_hidden_layers = min(layers, config.num_hidden_layers)
            tokenizer = AutoTokenizer.from_pretrained(folder, **safely)
            module, report = AutoModel.from_pretrained(
                folder,
                config=config,
                dtype=torch.float16,
                weights_only=True,
                output_loading_info=True,
                # On sentences the fused kernel's backward pass in bf16 is the slower one.
                attn_implementation="eager",
                **safely,
            )
        if whole and any(not key.startswith("pooler.") for key in report["missing_keys"]):
            raise ValueError("its weights do not match its config.json")
        if hasattr(module, "pooler") and config.model_type != "albert":
            module.pooler = None
        _widen(module)
        pooling = folder / _POOLING_FILE
        first = pooling.is_file() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
        return cls(module.to(best_device()).eval().requires_grad_(False), tokenizer, bool(first))

    def save(self, folder: Path, *, whole: bool = True) -> None:
        """Without `whole`, only the word embeddings: fine-tuned folds bring their own layers."""
        table = self.module.get_input_embeddings().weight
        weights = {
            name: parameter.detach().half().cpu().numpy()
            for name, parameter in self.module.named_parameters()
            if whole or parameter is table
        }
        storage.save_arrays(weights, folder / "model.safetensors")
        self.module.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        if self.pools_first_token:
            (folder / _POOLING_FILE).parent.mkdir(exist_ok=True)
            (folder / _POOLING_FILE).write_text(json.dumps({"pooling_mode_cls_token": True}))

    @property
    def width(self) -> int:
        return int(self.module.config.hidden_size)

    @property
    def padding_id(self) -> int:
        return int(self.tokenizer.pad_token_id or 0)

    def token_limit(self, wanted: int) -> int:
        # RoBERTa's first two positions are reserved.
        return min(wanted, self._positions - 2)

    @property
    def padded_limit(self) -> int:
        """Padding takes up positions too. RoBERTa's begin after its padding token's id."""
        table = getattr(getattr(self.module, "embeddings", None), "position_embeddings", None)
        before_first = getattr(table, "padding_idx", None)
        return self._positions - (0 if before_first is None else int(before_first) + 1)

    @property
    def _positions(self) -> int:
        return int(getattr(self.module.config, "max_position_embeddings", 514))

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Without special tokens, and not yet cut to any limit."""
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return []
        plain = [normalize(text[:_LONGEST_TEXT]) for text in distinct]
        with _TOKENIZER_LOCK:
            found = self.tokenizer(plain, add_special_tokens=False, verbose=False)["input_ids"]
        ids = dict(zip(distinct, found, strict=True))
        return [ids[text] for text in texts]

    def frame(self, sentences: int) -> Frame:
        """Where the tokenizer puts special tokens, read from how it treats a sample."""
        sample = ["a", "b"][:sentences]
        with _TOKENIZER_LOCK:
            framed = self.tokenizer(*sample, return_token_type_ids=True)
        ids, types = framed["input_ids"], framed["token_type_ids"]
        gaps, sentence_types, end = [], [], 0
        for own in self.token_ids(sample):
            start = ids.index(own[0], end)
            gaps.append((ids[end:start], types[end:start]))
            sentence_types.append(types[start])
            end = start + len(own)
        return Frame([*gaps, (ids[end:], types[end:])], sentence_types)

    def _check(self) -> None:
        if self.module.config.is_encoder_decoder:
            raise ValueError("it is a sequence-to-sequence model")
        table = self.module.get_input_embeddings()
        if not len(self.tokenizer.all_special_ids) < len(self.tokenizer) <= table.num_embeddings:
            raise ValueError("its tokenizer does not match its weights")
        self.frame(2)
        with torch.no_grad():
            self.module(inputs_embeds=table.weight[None, :4].float())


class _NarrowEmbedding(torch.nn.Embedding):
    """Keeps its table, which is most of a multilingual encoder, in 16 bits."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input).float()


def _widen(module: Any) -> None:
    """From 16 bits to 32, but for the word embeddings, which are only looked up."""
    table = module.get_input_embeddings()
    if type(table) is torch.nn.Embedding:
        table.__class__ = _NarrowEmbedding
    for part in module.modules():
        if not isinstance(part, _NarrowEmbedding):
            for tensor in (*part.parameters(recurse=False), *part.buffers(recurse=False)):
                if tensor.is_floating_point():
                    tensor.data = tensor.data.float()
    # Whoever loads a saved copy without naming a precision is given the config's.
    module.config.dtype = torch.float32


@dataclass(frozen=True)
class Frame:
    """The (ids, token types) before, between and after the sentences, and each sentence's type."""

    gaps: list[tuple[list[int], list[int]]]
    sentence_types: list[int]

    @property
    def size(self) -> int:
        return sum(len(ids) for ids, _ in self.gaps)


def padded(rows: Sequence[Sequence[int]], filler: int = 0, least_width: int = 1) -> torch.Tensor:
    table = np.full((len(rows), max(least_width, *map(len, rows))), filler, dtype=np.int64)
    for place, row in enumerate(rows):
        table[place, : len(row)] = row
    return torch.from_numpy(table).to(best_device())


def masked_mean(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(min=1)


@contextmanager
def quietly() -> Iterator[None]:
    """transformers reports every unused head's weights, and draws a bar for each load."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
