"""Keeps a spreadsheet from running a CSV cell as a formula, in a way that can be undone."""

import re
from collections.abc import Sequence

# Japanese Excel also starts a formula at the full-width signs.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?")
# Only the files that ClinSTS writes have these. In any other, an apostrophe is the user's own.
_OWN_COLUMNS = frozenset({"score_source", "prediction"})


def shield(text: str) -> str:
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def unshield(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def is_shielded(header: Sequence[str]) -> bool:
    return not _OWN_COLUMNS.isdisjoint(header)
