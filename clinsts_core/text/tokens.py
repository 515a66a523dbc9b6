"""Splits English and Japanese text into tokens that remember where they stood."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from clinsts_core.text import words
from clinsts_core.text.language import is_japanese
from clinsts_core.text.normalize import normalize_with_spans

# "predicate" is a Japanese verb or adjective; English content words are all "word".
TokenKind = Literal["word", "predicate", "function", "number", "punctuation"]

# A token's fields.
_Found = tuple[str, int, int, TokenKind, str | None]

_TOKEN = re.compile(
    r"(?P<number>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:\^[-+]?\d+)?|(?<![\w.])\.\d+)"
    r"|(?P<word>[^\W\d_]+(?:'[^\W\d_]+)?)"
    r"|(?P<punctuation>\S)"
)
_KIND_OF_PART: dict[str, TokenKind] = {
    **dict.fromkeys(("動詞", "形容詞"), "predicate"),
    **dict.fromkeys(("助詞", "助動詞", "接続詞", "連体詞", "代名詞", "感動詞"), "function"),
    **dict.fromkeys(("補助記号", "空白"), "punctuation"),
}
_LONGEST_MECAB_INPUT = 4000
# A tagger reuses its lattice, so its nodes are only valid until the next call.
_TAGGER_LOCK = threading.Lock()


class Token(NamedTuple):
    """`text` is normalised and lower-case; `start` and `end` point into the text as typed."""

    text: str
    start: int
    end: int
    kind: TokenKind
    dictionary_form: str | None = None

    @property
    def lemma(self) -> str:
        """The dictionary form. For English, the first use loads a word list."""
        return self.dictionary_form or _english_lemma(self.text)

    @property
    def is_content(self) -> bool:
        """False for punctuation and stop words. Negation, side and numbers are content."""
        return self.kind in ("word", "predicate", "number")


# Token's own constructor is written in Python, and so is slower.
_as_token: Callable[[_Found], Token] = partial(tuple.__new__, Token)


def tokenize_afresh(text: str) -> tuple[Token, ...]:
    """Safe to call from several threads. Japanese is split by MeCab with UniDic."""
    normal, spans = normalize_with_spans(text)
    found = list(_japanese_tokens(normal)) if is_japanese(normal) else []
    rest = list(normal)
    for _, start, end, _, _ in found:
        rest[start:end] = " " * (end - start)
    found.extend(_plain_token(match) for match in _TOKEN.finditer("".join(rest)))
    found.sort(key=itemgetter(1))
    placed = [
        (word, spans[at][0], spans[end - 1][1], kind, form) for word, at, end, kind, form in found
    ]
    return tuple(map(_as_token, placed))


tokenize = lru_cache(maxsize=8192)(tokenize_afresh)


def content_words(text: str) -> list[str]:
    """Lemmas without punctuation and stop words; negation, side and numbers stay."""
    return [token.lemma for token in tokenize(text) if token.is_content]


def _plain_token(match: re.Match[str]) -> _Found:
    word, span = match[0].lower(), match.span()
    if match.lastgroup == "number":
        return word, *span, "number", _plain_number(word)
    if match.lastgroup == "punctuation":
        return word, *span, "punctuation", word
    if word in words.NUMBER_WORDS:
        return word, *span, "number", words.NUMBER_WORDS[word]
    if word.endswith("n't") or word == "cannot":
        return word, *span, "word", "not"
    stem = word.partition("'")[0] if word.endswith(words.CLITICS) else word
    if stem in words.STOP_WORDS:
        return word, *span, "function", stem
    if stem in words.SIDES or stem in words.UNITS:
        return word, *span, "word", words.UNITS.get(stem, stem)
    return word, *span, "word", None if stem == word else stem


def _plain_number(written: str) -> str:
    """1,000 and 1000.0 both give 1000."""
    digits = written.replace(",", "")
    if "." in digits and "^" not in digits:
        digits = digits.rstrip("0").rstrip(".")
    digits = digits.lstrip("0")
    return digits if digits[:1].isdecimal() else f"0{digits}"


def _japanese_tokens(normal: str) -> Iterator[_Found]:
    for offset in range(0, len(normal), _LONGEST_MECAB_INPUT):
        with _TAGGER_LOCK:
            # As text, since fugashi's nodes keep every word that they have ever seen.
            parsed = _tagger().parse(normal[offset : offset + _LONGEST_MECAB_INPUT])
        end = offset
        for surface, reading in map(_read_node, parsed.split("\n")[:-1]):
            start = normal.index(surface, end)
            end = start + len(surface)
            if reading:
                yield reading[0], start, end, reading[1], reading[2]


@lru_cache(maxsize=512)
def _read_node(line: str) -> tuple[str, tuple[str, TokenKind, str] | None]:
    """A line of MeCab's: the word as written and, if it is Japanese, its text, kind and lemma."""
    surface, features = line.rsplit("\t", 1)
    if not is_japanese(surface):
        return surface, None
    return surface, (surface.lower(), *_kind_and_lemma(surface.lower(), features.split(",")))


def _kind_and_lemma(word: str, features: list[str]) -> tuple[TokenKind, str]:
    # UniDic tells homographs apart with a suffix after a hyphen. Unknown words have no lemma.
    lemma = (features[7].partition("-")[0] if len(features) > 7 else "") or word
    if features[1] == "数詞" and word in words.NUMBER_WORDS:
        return "number", words.NUMBER_WORDS[word]
    if lemma in words.JAPANESE_NEGATING_ENDINGS and features[0] in ("助動詞", "形容詞"):
        return "predicate", "ない"
    if lemma in words.STOP_WORDS:
        return "function", lemma
    return _KIND_OF_PART.get(features[0], "word"), lemma


@cache
def _tagger() -> Any:
    import fugashi
    import unidic_lite

    folder = unidic_lite.DICDIR.replace("\\", "/")
    return fugashi.GenericTagger(f'-d "{folder}" -r "{folder}/mecabrc" -O ""')


@lru_cache(maxsize=65536)
def _english_lemma(word: str) -> str:
    import simplemma

    return str(simplemma.lemmatize(word, lang="en")).lower()
