"""The form of a text that features and matching use. Stored text is never changed."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from itertools import pairwise

SUPERSCRIPTS = frozenset("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_SOUND_MARKS = "\uff9e\uff9f"  # half-width; NFKC joins them to the kana before
_PLAIN = str.maketrans(
    {"⁄": "/", "−": "-", "‐": "-", "–": "-", "〜": "~", "‘": "'", "’": "'", "“": '"', "”": '"'}
)
_NEEDS_CONTEXT = "\0"


class _Swaps(dict[int, str]):
    """Most characters give one character whatever their neighbours, so a table can swap them."""

    def __missing__(self, code: int) -> str:
        source = chr(code)
        piece = " " if source.isspace() else "".join(piece for piece, _, _ in _pieces(source))
        joins = _is_mark(source) or source in SUPERSCRIPTS
        alone = len(piece) == 1 and not joins and piece.isdecimal() == source.isdecimal()
        self[code] = piece if alone else _NEEDS_CONTEXT
        return self[code]


_SWAPS = _Swaps()


def normalize(text: str) -> str:
    """NFKC with plain quotes, dashes and single spaces; case is kept.

    Unlike NFKC it never runs two numbers together: 10³ gives 10^3 and 1½ gives 1 1/2.
    """
    swapped = text.translate(_SWAPS)
    if _NEEDS_CONTEXT not in swapped:
        return " ".join(swapped.split())
    return "".join(piece for piece, _, _ in _pieces(text))


def normalize_with_spans(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The normalised text, and for each of its characters the span of `text` that gave it."""
    swapped = text.translate(_SWAPS)
    if _NEEDS_CONTEXT not in swapped and swapped == " ".join(swapped.split()):
        return swapped, list(pairwise(range(len(text) + 1)))
    pieces = list(_pieces(text))
    spans = [(start, end) for piece, start, end in pieces for _ in piece]
    return "".join(piece for piece, _, _ in pieces), spans


def _pieces(text: str) -> Iterator[tuple[str, int, int]]:
    last_source = last_piece = ""
    space: tuple[int, int] | None = None
    for start, end in _clusters(text):
        source = text[start]
        category = unicodedata.category(source)
        if category == "Cf":
            continue
        if source.isspace() or category in ("Cc", "Cs"):
            space = space or (start, end)
            continue
        piece = unicodedata.normalize("NFKC", text[start:end]).translate(_PLAIN).strip()
        if not piece:
            continue
        if last_piece and space:
            yield " ", *space
        elif last_piece:
            piece = _separator(last_source, last_piece, source, piece) + piece
        yield piece, start, end
        last_source, last_piece, space = source, piece, None


def _clusters(text: str) -> Iterator[tuple[int, int]]:
    """Each character with the marks that follow it."""
    start = 0
    for position in range(1, len(text)):
        if not _is_mark(text[position]):
            yield start, position
            start = position
    if text:
        yield start, len(text)


def _is_mark(character: str) -> bool:
    return bool(unicodedata.combining(character)) or character in _SOUND_MARKS


def _separator(last_source: str, last_piece: str, source: str, piece: str) -> str:
    if not last_piece[-1].isdecimal():
        return ""
    if source in SUPERSCRIPTS:
        return "" if last_source in SUPERSCRIPTS else "^"
    if not piece[0].isdecimal() or (last_source.isdecimal() and source.isdecimal()):
        return ""
    return "" if "₀" <= last_source <= "₉" and "₀" <= source <= "₉" else " "
