"""Cuts text into words, and finds known phrases among them. Names and rules share this cut."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from clinsts_core.text.normalize import normalize, normalize_with_spans

# A phrase's words lead through nested dictionaries; its meaning is under the key END.
Trie = dict[str, Any]
END = ""
KATAKANA = "[ァ-ヺー]"
# Longer phrases are not kept, so that matching at one word takes bounded time.
MOST_WORDS_IN_A_PHRASE = 24

_RESIZED = "\0"
# Normalising a run of combining marks is quadratic, so it is done in short pieces.
_PIECE = re.compile(r"\S{1,200}|\s")
JAPANESE = re.compile("[ぁ-ヿ一-鿿]")


def data_text(name: str) -> str:
    return (files(__package__) / "data" / name).read_text(encoding="utf-8")


@cache
def data_table(name: str) -> dict[str, Any]:
    return tomllib.loads(data_text(f"{name}.toml"))


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(data_table("english")[name].split("|"))


def of_form(table: str, form: str | None) -> str | None:
    """The form's entry in `form_units` or `form_routes`."""
    entries: dict[str | None, str] = data_table("english")[table]
    return entries.get(form)


class _Folding(dict[int, str]):
    """Each character's normal lower-case form, where that is one character too."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isspace():
            folded = "\n" if character in "\n\r\u2028\u2029" else " "
        else:
            folded = normalize(character).lower().replace("—", "-")
            joins = len(folded) != 1 or unicodedata.combining(folded)
            if joins or (folded.isdecimal() and not character.isdecimal()):
                folded = _RESIZED
        self[code] = folded
        return folded


_FOLDING = _Folding()


def fold(text: str) -> tuple[str, Sequence[tuple[int, int]] | None]:
    """Normal lower-case text, with the source of each character unless none has moved."""
    folded = text.translate(_FOLDING)
    if _RESIZED not in folded:
        return folded, None
    characters, sources = [], []
    for match in _PIECE.finditer(text):
        piece, spans = (
            (match[0], [(0, 1)]) if match[0].isspace() else normalize_with_spans(match[0])
        )
        for character, (start, end) in zip(piece, spans, strict=True):
            # A list's circled number must not join the number after it.
            circled = "①" <= text[match.start() + start] <= "⑳"
            characters.append("\n" if circled else character.translate(_FOLDING))
            sources.append((match.start() + start, match.start() + end))
    return "".join(characters).replace(_RESIZED, " "), sources


@cache
def word_pattern() -> re.Pattern[str]:
    breaks = "|".join(
        # A short one is a word only at the end of a run.
        word if len(word) > 2 else f"{word}(?!{KATAKANA})"
        for word in data_table("japanese")["katakana_breaks"].split("|")
    )
    return re.compile(
        r"[a-zß-öø-ɏμ]+"
        r"|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3}(?![0-9])(?:\.[0-9]+)?"
        r"|[0-9]{1,3},[0-9]{1,2}(?= ?(?:mg|g|ml|mcg)\b)"
        r"|[0-9]+(?:\.[0-9]+)?"
        r"|(?<![^\s(-])\.[0-9]+"
        rf"|(?={KATAKANA})(?:{breaks}|{KATAKANA}+?(?={breaks}|(?!{KATAKANA})))"
        r"|(?<=[a-z0-9%錠液剤])「[^「」]{1,10}」"  # a generic product's maker
        r"|[\S\n]"
    )


def words_of(phrase: str) -> list[str]:
    return word_pattern().findall(fold(phrase)[0])


def add_phrase(trie: Trie, words: Sequence[str], meaning: object) -> None:
    if 0 < len(words) <= MOST_WORDS_IN_A_PHRASE:
        for word in words:
            trie = trie.setdefault(word, {})
        trie[END] = meaning


def longest_phrase(node: Trie, words: Sequence[str], position: int) -> tuple[Any, int]:
    """The meaning and end of the longest phrase; `node` is where `words[position]` leads."""
    position += 1
    meaning, end = node.get(END), position
    while position < len(words) and words[position] in node:
        node = node[words[position]]
        position += 1
        if END in node:
            meaning, end = node[END], position
    return (meaning, end) if meaning is not None else (None, 0)
