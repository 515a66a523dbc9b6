"""Turns lines into headings, list items and paragraphs, joining those that a page's edge broke.

Each line is judged by its near neighbours only, so the time is linear in the text's length.
"""

from __future__ import annotations

import re
import statistics
from collections import Counter
from typing import NamedTuple

from clinsts_core.text import abbreviations
from clinsts_core.text.language import is_japanese

LIST_MARK = re.compile(
    r"[•●○◦▪■□◆◇‣∙·・※①-⑳\ue000-\uf8ff]\s?|[-–—*](?:\s|(?=[^\W\d_]{2}))"
    r"|(?:\d{1,2}[.)]|[a-z]\)|\((?:\d{1,2}|[a-z])\)|\[\d{1,3}\]|#\d{1,2}\.?)\s"
    r"|(?:\d{1,2}[．）)]|\d{1,2}\.(?=[^\x00-\x7f]|[A-Z][a-z])|[（(]\d{1,2}[）)])(?!\d)\s?"
)
_LABEL = re.compile(r"[A-Z][\w/&' -]{0,40}:(?:\s|$)|[^\s\d、，。：:]{1,8}[：:](?!\d)|【")
_MARKED_HEADING = re.compile(r"#{1,6} (?!\d)|[【\[［＜<〈《][^】\]］＞>〉》]{1,30}[】\]］＞>〉》]$")
_FINAL = re.compile(r"[.!?。．！？][\"'”’)\]）」』]{0,3}$")
_HOLDS_AN_END = re.compile(r"[.!?][\"'”’)\]]{0,3}(?:\s|$|\[)|[。！？]|．(?!\d)")
# Japanese notes often put one statement on each line, with no stop.
_STATEMENT_ENDS = ("あり", "なし", "ない", "した", "ます", "です", "せず", "ている", "認める")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff\ud800-\udfff\ufffe\uffff]|\xad(?!$)")
_SPACES = re.compile(r"[^\S\u3000]+")
_HYPHENATED = re.compile(r"(?<![a-z])(?=([a-z]{1,30}-[a-z]{1,30}))")
_RUNNING_PROSE = re.compile(r"[a-z]{3}\. [A-Z][a-z]|。|[^\d\W]．|[）)]．")
# No Japanese sentence starts with one of the first, or ends with one of the second.
_NEVER_FIRST = tuple("をんっゃゅょァィェォッャュョー、。，．）」")
_NEVER_LAST = tuple("をがにのは")
_LAST_WORD = re.compile(r"[A-Za-z.]*$")
_HIRAGANA = re.compile("[ぁ-ん]")
# Widths are in half-width characters. Lines of a list are often narrower than this.
_NARROWEST_COLUMN = 36
_WIDEST_PAGE = 200
_SHORTEST_BROKEN_LINE = 20
_FEWEST_CUT_LINES = 4
_FULL_SHARE = 0.85
_LONGEST_HEADING = 48


class Block(NamedTuple):
    text: str
    is_heading: bool = False


def find_blocks(text: str) -> list[Block]:
    """List marks stay at the start of their blocks."""
    lines: list[str] = []
    after_gap: list[bool] = []
    gap = False
    for raw in text.splitlines():
        line = _SPACES.sub(" ", _UNSEEN.sub("", raw)).strip()
        if line:
            lines.append(line)
            after_gap.append(gap)
        gap = not line
    goes_on = _continuations(lines, after_gap)
    breaks_words = any(line.endswith("-") for line in lines)
    lower = text.lower() if breaks_words else ""
    words = Counter(re.findall("[a-z]+", lower) + _HYPHENATED.findall(lower))
    blocks = []
    parts: list[str] = []
    for index, line in enumerate(lines):
        if goes_on[index]:
            parts.append(_with_joint(line, lines[index + 1], words))
            continue
        is_heading = not parts and _is_heading(line)
        blocks.append(Block("".join([*parts, line.rstrip("\xad")]), is_heading))
        parts = []
    return blocks


def without_list_mark(text: str) -> str:
    mark = LIST_MARK.match(text)
    return text[mark.end() :].lstrip() if mark else text


def _continuations(lines: list[str], after_gap: list[bool]) -> list[bool]:
    """Whether each line goes on in the next.

    Worked from the end: broken prose comes to a full stop, and a list without marks does not.
    """
    widths = [_width(line) for line in lines]
    narrow = _narrow_column(lines, widths)
    goes_on = [False] * len(lines)
    comes_to_a_stop = False
    for index in range(len(lines) - 2, -1, -1):
        line, following = lines[index], lines[index + 1]
        comes_to_a_stop = bool(_HOLDS_AN_END.search(following)) or (
            goes_on[index + 1] and comes_to_a_stop
        )
        if _is_closed(line) or LIST_MARK.match(following) or _MARKED_HEADING.match(following):
            continue
        margin = max(widths[max(0, index - 2) : index + 3])
        next_word = 2 if is_japanese(following[0]) else len(following[:30].partition(" ")[0])
        reach = widths[index] + next_word
        is_full = _NARROWEST_COLUMN <= margin <= _WIDEST_PAGE and reach >= _FULL_SHARE * margin
        if narrow and reach >= _FULL_SHARE * narrow >= _FULL_SHARE**2 * widths[index]:
            is_full = True
        is_prose = bool(_RUNNING_PROSE.search(line))
        # Japanese breaks anywhere, so the end of a word may look like a label.
        may_be_cut = is_prose and is_japanese(line) and is_full and following[0] != "【"
        is_item = not is_prose and (not comes_to_a_stop or line.endswith(_STATEMENT_ENDS))
        ends_a_phrase = index > 0 and not after_gap[index] and _dangles(lines[index - 1])
        is_heading = _is_heading(line) and not ends_a_phrase
        if _dangles(line) or following.startswith(_NEVER_FIRST):
            goes_on[index] = not after_gap[index + 1] or is_full
        elif is_item or is_heading or (_LABEL.match(following) and not may_be_cut):
            continue
        elif following[0].islower() and not after_gap[index + 1]:
            goes_on[index] = widths[index] >= _SHORTEST_BROKEN_LINE
        elif following[0].islower() or is_japanese(line):
            goes_on[index] = is_full and not _is_heading(following)
        else:
            starts_anew = _opens_a_sentence(following) or _is_heading(following)
            goes_on[index] = is_full and not starts_anew and not after_gap[index + 1]
    return goes_on


def _narrow_column(lines: list[str], widths: list[int]) -> float | None:
    """The width of a narrow column, shown by prose that breaks off again and again at one place."""
    cuts = [
        width
        for line, width in zip(lines, widths, strict=True)
        if _SHORTEST_BROKEN_LINE <= width < _NARROWEST_COLUMN / _FULL_SHARE
        and _RUNNING_PROSE.search(line)
        and not (_is_closed(line) or line.endswith(_STATEMENT_ENDS))
    ]
    if len(cuts) < _FEWEST_CUT_LINES:
        return None
    usual = statistics.median(cuts)
    alike = sum(abs(width - usual) <= usual / 10 for width in cuts)
    return usual if alike >= max(_FEWEST_CUT_LINES, 0.7 * len(cuts)) else None


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(char >= "\u2e80" for char in line)


def _last_word(line: str) -> str:
    match = _LAST_WORD.search(line[-20:])
    return match[0] if match else ""


def _is_closed(line: str) -> bool:
    if line.endswith((":", "：")) or _MARKED_HEADING.match(line):
        return True
    if not _FINAL.search(line[-4:]):
        return False
    # After an abbreviation, the sentence splitter decides.
    word = _last_word(line).removesuffix(".")
    shortened = word.lower() in abbreviations.NEVER_FINAL or word in abbreviations.TITLES
    return not (shortened or "." in word or len(word) == 1 or word == "al")


def _dangles(line: str) -> bool:
    if line.endswith((",", "、", "，", "(", "（", "\xad")):
        return True
    if line.endswith(_NEVER_LAST):
        return _width(line) >= _NARROWEST_COLUMN
    if line.endswith("-"):
        return line[-2:-1].isalnum()
    word = _last_word(line)
    return word in abbreviations.DANGLING or word[:-1] in abbreviations.TITLES


def _opens_a_sentence(line: str) -> bool:
    word = line[:20].partition(" ")[0]
    return word.istitle() and word != "I" and word.lower() in abbreviations.SENTENCE_OPENERS


def _is_heading(line: str) -> bool:
    if _MARKED_HEADING.match(line):
        return True
    if _width(line) > _LONGEST_HEADING or _HOLDS_AN_END.search(line := without_list_mark(line)):
        return False
    if line.endswith((":", "：")):
        return True
    if any(char.isdigit() or char in ":：,、，" for char in line):
        return False
    if is_japanese(line):
        return line in ("はじめに", "おわりに", "まとめ") or (
            len(line) <= 8 and not _HIRAGANA.search(line)
        )
    words = [word for word in line.split() if word not in abbreviations.DANGLING]
    if line.isupper():
        return len(words) <= 5
    in_sections = all(word.lower() in abbreviations.SECTION_WORDS for word in words)
    return line[:1].isupper() and (in_sections or not any(word[0].islower() for word in words))


def _with_joint(line: str, following: str, words: Counter[str]) -> str:
    """The line, ending as it must for the next to be put straight after it."""
    if line.endswith("\xad"):
        return line[:-1]
    if line.endswith("-") and line[-2:-1].isalnum():
        start = _last_word(line[:-1]).lower()
        rest = re.match("[a-z]*", following[:30])
        if not (start and rest and rest[0]) or start in abbreviations.HYPHENATED_STARTS:
            return line
        # The rest of the text shows how the word is spelt, or that each half is a word.
        is_compound = words[f"{start}-{rest[0]}"] or min(words[start], words[rest[0]]) > 1
        return line if is_compound and not words[start + rest[0]] else line[:-1]
    return line if max(line[-1], following[0]) >= "\u2e80" else f"{line} "
