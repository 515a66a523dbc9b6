"""Tells Japanese from English by script."""

from __future__ import annotations

import re
from collections.abc import Iterable

from clinsts_core.pairs import Language

_JAPANESE = re.compile("[々〆ぁ-ゟァ-ヺー-ヿ㐀-䶿一-鿿豈-﫿ｦ-ﾟ\U00020000-\U0003134f]")
_LETTER = re.compile(r"[^\W\d_]")
# A stray heading or name in the other language does not make a collection mixed.
MINORITY_SHARE = 0.05


def is_japanese(text: str) -> bool:
    return _JAPANESE.search(text) is not None


def detect_language(texts: Iterable[str]) -> Language:
    """The language of a collection of sentences. Those without letters have no say."""
    votes = [is_japanese(text) for text in texts if _LETTER.search(text)]
    japanese_share = sum(votes) / max(len(votes), 1)
    if japanese_share <= MINORITY_SHARE:
        return "en"
    return "ja" if japanese_share >= 1 - MINORITY_SHARE else "mixed"
