"""Pairs and ratings on their way into a dataset, from a file or from memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from clinsts_core.datasets import limits
from clinsts_core.pairs import Scale

SCORE_SOURCES = ("adjudicated", "imported", "ratings")
PURPOSES = ("study", "practice", "gold", "repeat", "re-rate", "imported")
_SPREADSHEET_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#N/A", "#ERROR!")


class BadRowError(Exception):
    """Its message is the reason why one row cannot be taken."""


class Rejection(NamedTuple):
    row: int
    reason: str


@dataclass(slots=True)
class NewRating:
    """No score means a skip. A revision changes the same rater's previous rating."""

    rater: str
    score: float | None
    comment: str | None = None
    time: datetime | None = None
    seconds: float | None = None
    blind: bool = True
    purpose: str = "imported"
    drawn: str = "imported"
    is_revision: bool = False


@dataclass(slots=True)
class NewPair:
    """`key` is the id that users see, `details` the metadata, and `row` its place in a file."""

    sentence1: str
    sentence2: str
    key: str | None = None
    score: float | None = None
    score_source: str = "imported"
    split: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    ratings: list[NewRating] = field(default_factory=list)
    excluded_reason: str | None = None
    source_hash: str | None = None
    row: int = 0

    @property
    def texts(self) -> tuple[str, str]:
        return (self.sentence1, self.sentence2)


def clean_text(text: str) -> str:
    """Text is kept as typed, but line ends depend on the system that saved it."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def check_pair(pair: NewPair, scale: Scale) -> None:
    """Raises `BadRowError` unless the pair can be stored."""
    for which, text in (("first", pair.sentence1), ("second", pair.sentence2)):
        if not text.strip():
            raise BadRowError(f"The {which} sentence is empty.")
        if text in _SPREADSHEET_ERRORS:
            raise BadRowError(
                f"The {which} sentence is {text}: a spreadsheet took it for a formula."
            )
        if len(text) > limits.MOST_SENTENCE_CHARACTERS:
            raise BadRowError(
                f"The {which} sentence has {len(text):,} characters; "
                f"the limit is {limits.MOST_SENTENCE_CHARACTERS:,}."
            )
    if len(pair.key or "") > limits.MOST_ID_CHARACTERS:
        raise BadRowError(f"The id is longer than {limits.MOST_ID_CHARACTERS} characters.")
    if pair.score is not None and not scale.holds(pair.score):
        raise BadRowError(_off_scale(f"The score {pair.score:g}", scale))
    texts = [pair.sentence1, pair.sentence2, pair.key or "", pair.excluded_reason or ""]
    texts += [f"{name}{value}" for name, value in pair.details.items()]
    for rating in pair.ratings:
        _check_rating(rating, scale)
        texts += [rating.comment or "", rating.drawn]
    _check_storable("".join(texts))


def _check_rating(rating: NewRating, scale: Scale) -> None:
    name = rating.rater
    if not 0 < len(name) <= limits.MOST_RATER_CHARACTERS or not "".join(name.split()).isprintable():
        raise BadRowError(
            f"A rater's name must be one line of 1 to {limits.MOST_RATER_CHARACTERS} characters."
        )
    if rating.score is None:
        return
    if not scale.holds(rating.score):
        raise BadRowError(_off_scale(f"The score {rating.score:g} of rater {name}", scale))
    if rating.score % 1:
        raise BadRowError(
            f"The score {rating.score:g} of rater {name} is not a whole number. "
            "Only a reference score may be a fraction."
        )


def _off_scale(subject: str, scale: Scale) -> str:
    return f"{subject} is off the scale {scale} (--scale names another)."


def _check_storable(text: str) -> None:
    try:
        if b"\0" not in text.encode("utf-8"):
            return
    except UnicodeEncodeError:
        pass
    raise BadRowError("It holds a NUL or half of a character, so the file may be damaged.")
