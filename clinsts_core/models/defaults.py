"""Each kind's defaults, which depend on the language and the number of training pairs."""

from __future__ import annotations

from typing import Any

from clinsts_core.errors import InputError
from clinsts_core.models.settings import Kind, Settings
from clinsts_core.pairs import Language

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_BEST_MULTILINGUAL = {
    "encoder": "google-bert/bert-base-multilingual-cased",
    "layers": 6,
    "learning_rate": 7e-5,
}
_BEST_ENGLISH = {
    "encoder": "sentence-transformers/all-MiniLM-L12-v2",
    "sentence_encoder": "sentence-transformers/all-mpnet-base-v2",
}

# A distilled run has the settings of its teacher.
_BEST_KINDS: tuple[Kind, ...] = ("best", "distilled")
STACKED_KINDS: tuple[Kind, ...] = ("voting", *_BEST_KINDS)
KINDS_WITH_SENTENCE_VECTORS: tuple[Kind, ...] = ("enhanced", "m-heads", *STACKED_KINDS)
SMALL_STUDY_PAIRS = 1000


def default_encoder(language: Language) -> str:
    return ENGLISH_ENCODER if language == "en" else MULTILINGUAL_ENCODER


def can_stand_on(kind: str, base_kind: str) -> bool:
    """Whether a run of this kind can be a further stage on a finished run of that one."""
    return base_kind != kind and (kind == "voting" or (kind, base_kind) == ("distilled", "best"))


def student_encoder(teacher_encoder: str, language: Language) -> tuple[str, int | None]:
    """The encoder whose alignments a distilled model reads, and how many of its layers."""
    if teacher_encoder == _BEST_ENGLISH["sentence_encoder"]:
        return ENGLISH_ENCODER, None
    # Characters say much of what Japanese words mean; English needs the encoder for that.
    if (teacher_encoder, language) == (MULTILINGUAL_ENCODER, "ja"):
        return teacher_encoder, 0
    return teacher_encoder, 3 if language == "en" else 1


def resolve(settings: Settings, language: Language, pair_count: int) -> Settings:
    """The settings with every default that the kind uses filled in."""
    stacked = settings.graph or settings.kind in STACKED_KINDS
    fine_tuned = settings.kind not in ("lexical", "bi-encoder")
    if settings.folds == 1 and (stacked or not fine_tuned):
        raise InputError(
            f"This {settings.kind} run needs an out-of-fold prediction for every training pair.",
            "Ask for 2 or more folds.",
        )
    defaults: dict[str, Any] = {"folds": 3 if stacked else 1 if fine_tuned else 5}
    if settings.kind != "lexical":
        defaults["encoder"] = default_encoder(language)
    if settings.kind in KINDS_WITH_SENTENCE_VECTORS:
        defaults["sentence_encoder"] = settings.encoder or default_encoder(language)
    if fine_tuned:
        defaults |= {
            "epochs": 4 if pair_count < SMALL_STUDY_PAIRS else 3,
            "learning_rate": _learning_rate(settings.encoder or default_encoder(language)),
            "pooling": "mean",
            "mark_matches": True,
            "dropout": 0.0,
        }
    if settings.kind in _BEST_KINDS and settings.encoder is None:
        defaults |= _BEST_ENGLISH if language == "en" else _BEST_MULTILINGUAL
    return settings.changed(
        **{name: value for name, value in defaults.items() if getattr(settings, name) is None}
    )


def _learning_rate(encoder: str) -> float:
    """A narrow encoder takes longer steps than one of BERT-base's width can bear."""
    return 1e-4 if "minilm" in encoder.lower() else 4e-5
