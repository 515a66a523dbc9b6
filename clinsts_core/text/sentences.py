"""Splits English and Japanese clinical text into sentences.

Each stop is judged by a fixed window around it, so the time is linear whatever the text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from clinsts_core.text import abbreviations
from clinsts_core.text.language import is_japanese
from clinsts_core.text.lines import find_blocks, without_list_mark

_STOP = re.compile(
    r"(?P<stop>[.!?。．！？｡]+)[\"'”’)\]）」』]{0,3}(?:\[\d[\d,–\- ]{0,20}\]){0,5}|\s(?=[•●▪])"
)
_WORD_BEFORE = re.compile(r"(?:([A-Za-z0-9]+) )?([A-Za-z0-9.]*)$")
_WORD_AFTER = re.compile(r"\s?[\"'“‘(\[]?(\w*)")
_BRACKETED = re.compile(
    r"「[^「」]{1,150}」|『[^『』]{1,150}』|（[^（）]{1,150}）|\([^()]{1,150}\)"
)
_LABEL = re.compile(r"([A-Za-z&/, ]{1,50}):\s(?=(\w*))")
_JAPANESE_LABEL = re.compile(
    r"[【\[［＜〈]?(?:主\s?訴|現病歴|経過|臨床経過|入院後経過|現症|入院時現症|所見|身体所見|検査所見|評価|方針|"
    r"計画|考察|結語|結論|要旨|抄録|背景|目的|方法|結果|症例|はじめに|[SOAP](?=[】\]］：)）]))"
    r"[】\]］＞〉：:)）]\s?"
)
_WINDOW = 40


def split_sentences(text: str) -> list[str]:
    """The sentences as typed, without headings, list marks and the line breaks within them."""
    blocks = (block for block in find_blocks(text) if not block.is_heading)
    return [sentence for block in blocks for sentence in split_paragraph(block.text)]


def split_paragraph(paragraph: str) -> list[str]:
    """For text that has no line breaks."""
    paragraph = without_list_mark(paragraph)
    sentences = (_bare(piece) for piece in _pieces(paragraph))
    return [sentence for sentence in sentences if any(char.isalnum() for char in sentence)]


def _pieces(text: str) -> Iterator[str]:
    in_brackets = bytearray(len(text) + 1)
    for match in _BRACKETED.finditer(text):
        in_brackets[match.start() + 1 : match.end()] = b"\1" * (len(match[0]) - 1)
    lower_case = text.islower()
    start = 0
    for stop in _STOP.finditer(text):
        if not in_brackets[stop.end()] and _ends_sentence(text, start, stop, lower_case):
            yield text[start : stop.end()]
            start = stop.end()
    yield text[start:]


def _ends_sentence(text: str, start: int, stop: re.Match[str], lower_case: bool) -> bool:
    mark = stop["stop"]
    if mark is None:
        return True
    before = text[max(start, stop.start() - _WINDOW) : stop.start()]
    after = text[stop.end() : stop.end() + _WINDOW]
    if stop[0][-1] in "」』）)" and after.startswith(tuple("とがをはにのでも、，")):
        return False
    if mark[-1] in "。！？｡":
        return True
    if before.strip().isdecimal() and len(before.strip()) <= 2:
        return False
    if mark == "．":
        return is_japanese(before[-1:]) or not _is_inside_a_word(before, after)
    if is_japanese(before[-1:]) or (is_japanese(after.lstrip()[:1]) and before.endswith(")")):
        return True
    words_before, word_after = _WORD_BEFORE.search(before), _WORD_AFTER.match(after)
    earlier, word = words_before.groups("") if words_before else ("", "")
    following = word_after[1] if word_after else ""
    if not after[:1].isspace():
        # A forgotten space: "no fever.She".
        is_plain = word.isalpha() and word.islower() and len(word) > 2
        return is_plain and following.istitle() and _opens(following)
    if mark != ".":
        return lower_case or not following.islower()
    return _full_stop_ends(earlier, word, following, lower_case)


def _is_inside_a_word(before: str, after: str) -> bool:
    """The full-width stop is also a decimal point, and the dot of "Ｅ．ｃｏｌｉ"."""
    if before[-1:].isdecimal() and after[:1].isdecimal():
        return True
    return before[-1:].isalpha() and after.lstrip()[:1].islower()


def _full_stop_ends(earlier: str, word: str, following: str, lower_case: bool) -> bool:
    short = word.lower()
    if word in abbreviations.TITLES or short in abbreviations.NEVER_FINAL:
        return False
    if short in abbreviations.BEFORE_NUMBERS and following[:1].isdecimal():
        return False
    is_letter = len(word) == 1 and word.isalpha() and not earlier.isdecimal()
    if short in abbreviations.SELDOM_FINAL or (
        is_letter and word.isupper() and earlier.lower() not in abbreviations.NAMED_BY_LETTER
    ):
        return not following or (following[0].isupper() and _opens(following))
    if short in abbreviations.SHORTENED or is_letter or ("." in word and word[-1].isalpha()):
        if following.isupper() and following.lower() in abbreviations.SHORTENED:
            return False
        return not following or following[0].isupper() or is_japanese(following[0])
    return lower_case or not following.islower() or not following[0].isalpha()


def _opens(word: str) -> bool:
    return word.lower() in abbreviations.SENTENCE_OPENERS


def _bare(piece: str) -> str:
    """Without a list mark, or a label such as "Plan:". "Allergies:" carries meaning, and stays."""
    sentence = without_list_mark(piece.strip())
    if label := _JAPANESE_LABEL.match(sentence):
        return sentence[label.end() :].lstrip()
    if label := _LABEL.match(sentence):
        words = set(re.findall("[a-z&]+", label[1].lower()))
        is_clause = label[2].lower() in abbreviations.CLAUSE_OPENERS
        if words <= abbreviations.SECTION_WORDS or (
            is_clause and words <= abbreviations.BODY_SYSTEMS
        ):
            return without_list_mark(sentence[label.end() :])
    return sentence
