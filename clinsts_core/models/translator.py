"""Translates sentences with a sequence-to-sequence model that runs on this machine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from clinsts_core.errors import InputError
from clinsts_core.models.encoder import best_device, quietly
from clinsts_core.models.hub import locate_encoder
from clinsts_core.progress import SILENT, Progress

BATCH_SIZE = 16
BEAMS = 4
MOST_TOKENS = 256
# How NLLB, mBART and Marian name the two languages that ClinSTS works in.
_OTHER_CODES = {"en": ("eng_Latn", "en_XX", "eng"), "ja": ("jpn_Jpan", "ja_XX", "jpn")}


@dataclass(frozen=True)
class Translations:
    texts: list[str]
    # Sentences whose original or translation reached the token limit.
    cut: int


class Translator:
    """Each family of models is told its languages in another way; `_direct` knows them."""

    def __init__(self, name: str, source: str, target: str | None = None) -> None:
        self.name = name
        # The language that the model was asked for; None if it has only one.
        self.target: str | None = None
        self._prefix = ""
        self._generation: dict[str, Any] = {}
        try:
            folder = locate_encoder(name)
        except InputError as error:
            raise InputError(
                error.cause.replace("encoder", "translator"),
                "Give the Hugging Face id or the folder of a translation model.",
            ) from error
        safely = {"local_files_only": True, "trust_remote_code": False}
        try:
            with quietly():
                self._tokenizer = AutoTokenizer.from_pretrained(folder, **safely)
                model = AutoModelForSeq2SeqLM.from_pretrained(
                    folder, dtype=torch.float32, weights_only=True, **safely
                )
        except Exception as error:  # each file format fails with errors of its own
            raise InputError(
                f"'{name}' can't be loaded as a translator ({type(error).__name__}).",
                "Choose a complete sequence-to-sequence model, such as Marian, T5 or NLLB.",
            ) from error
        self._model = model.to(best_device()).eval()
        positions = getattr(model.config, "max_position_embeddings", MOST_TOKENS)
        self._most_tokens = min(MOST_TOKENS, positions - 1)
        self._direct(source, target)

    def translate(self, texts: Sequence[str], progress: Progress = SILENT) -> Translations:
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        translated, cut = [""] * len(texts), 0
        total, done = sum(map(len, texts)) or 1, 0
        for start in range(0, len(order), BATCH_SIZE):
            progress.report(done / total, f"Translated {start:,} of {len(texts):,} sentences")
            indices = order[start : start + BATCH_SIZE]
            batch = [texts[index] for index in indices]
            result = self._translate_batch(batch)
            for index, text in zip(indices, result.texts, strict=True):
                translated[index] = text
            cut += result.cut
            done += sum(map(len, batch))
        return Translations(translated, cut)

    def _translate_batch(self, texts: list[str]) -> Translations:
        inputs = self._tokenizer(
            [self._prefix + text for text in texts],
            padding=True,
            truncation=True,
            max_length=self._most_tokens,
            return_tensors="pt",
            return_token_type_ids=False,
        ).to(self._model.device)
        # A model that falls into repeating itself must not hold up its batch for long.
        room = min(3 * inputs["input_ids"].shape[1] + 16, self._most_tokens)
        with torch.inference_mode():
            outputs = self._model.generate(
                **inputs, num_beams=BEAMS, do_sample=False, max_length=room, **self._generation
            )
        written = (outputs[:, 1:] != self._tokenizer.pad_token_id).sum(dim=1) + 1
        cut = (inputs["attention_mask"].sum(dim=1) >= self._most_tokens) | (written >= room)
        decoded = self._tokenizer.batch_decode(outputs, skip_special_tokens=True)
        return Translations([text.strip() for text in decoded], int(cut.sum()))

    def _direct(self, source: str, target: str | None) -> None:
        usual = target or ("en" if source == "ja" else "ja")
        tasks = getattr(self._model.config, "task_specific_params", None) or {}
        prefixes = {
            tuple(task.removeprefix("translation_").split("_to_")): settings.get("prefix", "")
            for task, settings in tasks.items()
            if task.startswith("translation_")
        }
        vocabulary = self._tokenizer.get_vocab() | getattr(self._tokenizer, "lang_token_to_id", {})
        if prefixes:
            # T5 reads the direction from words before the sentence.
            offered = [pair[-1] for pair in prefixes if pair[0] == source]
            self.target = offered[0] if offered and not target and usual not in offered else usual
            if self.target not in offered:
                raise InputError(
                    f"'{self.name}' does not translate {source} to {usual}.",
                    f"It offers {', '.join(' to '.join(pair) for pair in prefixes)}.",
                )
            self._prefix = prefixes[source, self.target]
        elif hasattr(self._tokenizer, "src_lang"):
            # NLLB, M2M100 and mBART begin the translation with a token for its language.
            form = "__{}__" if "__en__" in vocabulary else "{}"
            self._tokenizer.src_lang = self._token(source, form, vocabulary).strip("_")
            first_token = self._token(usual, form, vocabulary)
            self.target, self._generation = usual, {"forced_bos_token_id": vocabulary[first_token]}
        elif any(token.startswith(">>") and token.endswith("<<") for token in vocabulary):
            # A Marian model for several languages reads a token before the sentence.
            self.target, self._prefix = usual, f"{self._token(usual, '>>{}<<', vocabulary)} "

    def _token(self, language: str, form: str, vocabulary: dict[str, int]) -> str:
        codes = (*_OTHER_CODES.get(language, ()), language)
        tokens = map(form.format, codes)
        # A bare code such as "de" is also an ordinary piece of a word.
        token = next((t for t in tokens if t in vocabulary and not t.isalpha()), None)
        if token is None:
            raise InputError(
                f"'{self.name}' does not know the language '{language}'.",
                "Give --to the code that the model's own documentation uses.",
            )
        return token
