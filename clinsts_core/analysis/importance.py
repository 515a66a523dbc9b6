"""Which words drive a pair's score, found by leaving each out in turn."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from clinsts_core.pairs import TextPair
from clinsts_core.text.tokens import tokenize

Predict = Callable[[list[TextPair]], ArrayLike]

# Each word costs one prediction, and someone is waiting.
MOST_WORDS_PER_SENTENCE = 80


@dataclass(frozen=True)
class WordEffect:
    """`effect` is the score with the word minus the score without it."""

    start: int
    end: int
    effect: float


def word_effects(pair: TextPair, predict: Predict) -> tuple[list[WordEffect], list[WordEffect]]:
    """The effects of the content words of the first sentence, and of the second."""
    first, second = pair
    spans = _word_spans(first), _word_spans(second)
    variants = [(_without(first, *span), second) for span in spans[0]]
    variants += [(first, _without(second, *span)) for span in spans[1]]
    whole, *scores = np.asarray(predict([pair, *variants]), dtype=np.float64).tolist()
    effects = [
        WordEffect(start, end, whole - score)
        for (start, end), score in zip(spans[0] + spans[1], scores, strict=True)
    ]
    return effects[: len(spans[0])], effects[len(spans[0]) :]


def _word_spans(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for token in tokenize(text):
        # One typed character, such as ½, can give several tokens.
        if token.is_content and (not spans or token.start >= spans[-1][1]):
            spans.append((token.start, token.end))
    return [span for span in spans[:MOST_WORDS_PER_SENTENCE] if _without(text, *span)]


def _without(text: str, start: int, end: int) -> str:
    before, after = text[:start], text[end:]
    return (before + (after.lstrip(" ") if before.endswith(" ") else after)).strip()
