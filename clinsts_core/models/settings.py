"""What a model is trained with. A setting left as None takes its kind's default."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from clinsts_core.errors import InputError

Kind = Literal[
    "lexical",
    "bi-encoder",
    "cross-encoder",
    "classifier",
    "enhanced",
    "m-heads",
    "voting",
    "best",
    "distilled",
]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    kind: Kind = "lexical"
    seed: int = Field(default=0, ge=0, lt=2**31)
    # With 1, an encoder trains once and a tenth of the pairs is held out for validation.
    folds: int | None = Field(default=None, ge=1, le=1000)
    keep_fold_weights: bool = True
    # A Hugging Face id or a local folder.
    encoder: str | None = Field(default=None, min_length=1)
    # Gives the sentence vectors whose distances are features.
    sentence_encoder: str | None = Field(default=None, min_length=1)
    epochs: int | None = Field(default=None, ge=1, le=1000)
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    batch_size: int = Field(default=16, ge=1, le=4096)
    max_tokens: int = Field(default=128, ge=8, le=8192)
    # Train only the encoder's lowest layers and discard the rest.
    layers: int | None = Field(default=None, ge=1)
    pooling: Literal["cls", "mean"] | None = None
    freeze_embeddings: bool = True
    # Tell the encoder which tokens also stand in the other sentence.
    mark_matches: bool | None = None
    dropout: float | None = Field(default=None, ge=0, lt=1)
    # Stop after this many epochs without a gain on a tenth of the training part.
    patience: int | None = Field(default=None, ge=1)
    heads: int = Field(default=4, ge=2, le=64)
    graph: bool = False
    rules: Literal["consistent", "paper"] = "consistent"

    def changed(self, **changes: Any) -> Settings:
        return _validated({**self.model_dump(), **changes})


@dataclass(frozen=True)
class Preset:
    title: str
    settings: Mapping[str, Any]
    # Whether this project has figures for it.
    measured: bool = False
    needs_encoder: bool = False


_PLAIN_BERT = {
    "learning_rate": 2e-5,
    "pooling": "cls",
    "freeze_embeddings": False,
    "mark_matches": False,
    "dropout": 0.1,
}
# Mutinda et al. give no training settings; these are the usual ones for BERT.
_MUTINDA = {**_PLAIN_BERT, "kind": "classifier", "epochs": 4}
PRESETS: Mapping[str, Preset] = {
    "kades": Preset(
        "ClinicalBERT, as in Kades et al. (2021)",
        {
            **_PLAIN_BERT,
            "kind": "cross-encoder",
            "encoder": "emilyalsentzer/Bio_ClinicalBERT",
            "sentence_encoder": "sentence-transformers/all-MiniLM-L6-v2",
            "epochs": 10,
            "batch_size": 8,
            "rules": "paper",
        },
    ),
    "mutinda": Preset(
        "Japanese BERT, as in Mutinda et al. (2021)",
        {**_MUTINDA, "encoder": "tohoku-nlp/bert-base-japanese-whole-word-masking"},
    ),
    "mutinda-clinical": Preset(
        "A clinical Japanese BERT from a local folder, as in Mutinda et al. (2021)",
        _MUTINDA,
        needs_encoder=True,
    ),
}


def make_settings(values: Mapping[str, Any] | None = None, preset: str | None = None) -> Settings:
    """Checks a user's settings, laid over a preset's. A value of None counts as not given."""
    given = {name: value for name, value in (values or {}).items() if value is not None}
    if preset is None:
        return _validated(given)
    if preset not in PRESETS:
        raise InputError(f"There is no preset '{preset}'.", f"Choose from {', '.join(PRESETS)}.")
    if PRESETS[preset].needs_encoder and "encoder" not in given:
        raise InputError(
            f"The preset '{preset}' has no public encoder.",
            "Give the folder of your clinical BERT as the encoder.",
        )
    defaults = dict(PRESETS[preset].settings)
    if "encoder" in given:
        # Someone who brings an encoder may have no way to download a second one.
        defaults.pop("sentence_encoder", None)
    return _validated({**defaults, **given})


def _validated(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(dict(values))
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        if name not in Settings.model_fields:
            raise InputError(
                f"There is no setting '{name}'.", f"Choose from {', '.join(Settings.model_fields)}."
            ) from None
        title = "The model kind" if name == "kind" else f"The setting '{name}'"
        raise InputError(
            f"{title} cannot be {problem['input']!r}.",
            f"{problem['msg'].replace('Input', 'It', 1)}.",
        ) from None
