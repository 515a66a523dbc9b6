"""Keeps the sentences of a document that a clinician could rate, and says why the rest went."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinsts_core.text.abbreviations import DANGLING, REPORTING_VERBS, SECTION_WORDS
from clinsts_core.text.language import is_japanese
from clinsts_core.text.lines import Block, find_blocks, without_list_mark
from clinsts_core.text.sentences import split_paragraph

# Scripts read these as JSON keys.
REASONS = {
    "references": "References",
    "authors": "Author and publication details",
    "record_details": "Record details and signatures",
    "page_edges": "Page headers and footers",
    "headings": "Headings",
    "unfinished": "Unfinished",
    "too_short": "Too short",
    "too_long": "Too long",
    "not_prose": "Mostly numbers or symbols",
}
EXAMPLES_FOR_A_REASON = 200
FEWEST_WORDS = 3
FEWEST_JAPANESE_CHARACTERS = 6
MOST_CHARACTERS = 400
MOST_JAPANESE_CHARACTERS = 200

_REFERENCES = re.compile(
    r"references?|referencelist|bibliography|(?:literature|works)cited|(?:参考|引用)?文献"
)
_DECLARATIONS = re.compile(
    r"acknowledge?ments?|(?:conflicts?of|competing)interests?|affiliations?|publishersnote"
    r"|authors?(?:contributions?|details|information|affiliations?)|謝辞|利益相反|著者連絡先"
)
# In a note, these head text about the patient.
_PAPER_DECLARATIONS = re.compile(
    r"funding|disclosures?|declarations?|abbreviations|ethic(?:s|al)(?:approval|statement).{0,25}"
    r"|consentforpublication|dataavailability(?:statement)?|availabilityofdata.{0,15}|著者のcoi.*"
)
_SOURCE = re.compile(r"(?<![\d/*-])(?:19|20)\d\d(?![\d/-]|年\d)|https?://|\bet al\b")
_PAPER_OPENING = re.compile(r"abstract|introduction|要旨|抄録|要約|はじめに|緒言")
_OTHER_SECTION = re.compile(
    r"appendix.?|(?:figure)?legends|症例|主訴|現病歴|経過|考察|結語|おわりに|付録"
)
_NUMBERING = re.compile(r"^(?:[ivx]{1,4}[.．]|[ⅰ-ⅹ])")
_CITATION = re.compile(
    r"\b(?:19|20)\d\d ?[;；] ?\d{1,4} ?(?:[(（][\w -]{1,12}[)）])? ?[:：] ?e?\d"
    r"|\d ?[:：] ?\d{1,5}[-–－]\d{1,5} ?[,，] ?(?:19|20)\d\d(?!\d)"
    r"|\((?:19|20)\d\d\)\. .{10,300}\d[-–]\d|\bdoi(?::|\.org/) ?10\.|\bPMID:? ?\d",
    re.IGNORECASE,
)
_AUTHOR_LINE = re.compile(
    r"\W{0,2}(?:correspond(?:ence(?: to\b|:)|ing author)|address for correspondence|e-?mail ?:"
    r"|authors? ?:|key ?words? ?[:：]|orcid|copyright\b|(?:received|accepted|published)"
    r"(?: online| on)?:? (?:\d{1,2} [a-z]{3,9}|[a-z]{3,9} \d{1,2},?) \d{4}"
    r"|(?:キーワード|索引用語|連絡先|著者|所属|受付日?|受理日?|別刷請求先) ?[:：])|©"
    r"|full list of author|本(?:論文|稿|症例)の要旨は",
    re.IGNORECASE,
)
_RECORD_LINE = re.compile(
    r"(?:electronically signed|(?:dictated|transcribed|signed|cosigned) by)\b"
    r"|(?:(?:patient )?name|patient id|mrn|dob|date of (?:birth|service|visit|admission)|attending"
    r"|author|address|phone|tel|fax|(?:admission|discharge|visit) date"
    r"|(?:患者)?氏名|患者id|生年月日|住所|記載者|担当医|主治医) ?[:：]",
    re.IGNORECASE,
)
_AFFILIATION = re.compile(
    r"\b(?:Department|Division|Faculty|School|University|Institute|College|Hospital|Cent(?:er|re)"
    r"|M\.?D|Ph\.?D|MBBS|MPH|MSc|RN|PharmD)\b"
)
_VERB_FIRST = re.compile(r"[A-Za-z -]{1,20} (?:to|at|by|with|from) ")
_JAPANESE_AFFILIATION = re.compile(r"大学|病院|医療センター|研究科|研究所|医学部")
_JAPANESE_PARTICLE = re.compile("[をはがにでへたりら]")
# A hospital's own name may be written in hiragana.
_NAME_IN_KANA = re.compile(r"(?<![^\s\d)）])[ぁ-ん]{2,6}(?=[一-鿿]{0,4}病院)")
_NAME = r"[A-Z][a-z]{1,20}(?:[ -][A-Z](?:[a-z]{1,20}|\.)?){1,2}"
_NUMBERED_NAMES = re.compile(rf"(?:{_NAME} ?[\d¹²³⁴⁵*†][\d,*†)]{{0,6}}(?:,? and |,? |$)){{2,30}}")
_LISTED_NAMES = re.compile(rf"(?:{_NAME}, ){{1,30}}(?:{_NAME},? )?(?:and )?{_NAME}")
_CAPTION = re.compile(r"(?:Fig(?:ure|\.)?|Table|図|表) ?\d{1,2}[.:．：]?\s[A-Z\u30a1-\u9fff]")
_SUBHEADING = re.compile(r"exam(?:ination)?: (?:left|right|bilateral) \w+", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
# Only known tags: "<5 mg" and "<chief complaint>" are text.
_ATTRIBUTES = r"(?: +[\w-]{1,20}=[^<>]{1,300})? ?/?>"
_BREAKING_TAG = re.compile(rf"</?(?:br|p|div|li|ul|ol|tr|td|th|table|h[1-6]){_ATTRIBUTES}", re.I)
_STYLING = re.compile(
    rf"</?(?:b|i|u|em|strong|span|font){_ATTRIBUTES}|\x1b\[[\d;]{{0,20}}m", re.IGNORECASE
)
_BOLD = re.compile(r"(?<![\[*])\*\*(?!\])([^*\n]{1,500})\*\*(?![\]*])")
_ENTITY = re.compile(r"&(?:nbsp|amp|lt|gt|quot|#\d{2,5});")
_FRONT_BLOCKS = 40
_LONGEST_DETAIL = 600
_MOST_DECLARATION_BLOCKS = 4
_BLOCKS_TO_A_SOURCE = 12


class Piece(NamedTuple):
    """A sentence, or text that was dropped for one of `REASONS`."""

    text: str
    reason: str | None = None


def clean_document(text: str) -> Iterator[Piece]:
    blocks = find_blocks(_without_markup(text))
    for block, reason in zip(blocks, _section_reasons(blocks), strict=True):
        reason = reason or ("headings" if block.is_heading else _block_reason(block.text))
        if reason:
            yield Piece(block.text, reason)
            continue
        for sentence in split_paragraph(block.text):
            yield Piece(sentence, _sentence_reason(sentence))


def _without_markup(text: str) -> str:
    """Record systems often export a note with its formatting."""
    text = _BOLD.sub(r"\1", _STYLING.sub("", _BREAKING_TAG.sub("\n", text)))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _section_reasons(blocks: Sequence[Block]) -> Iterator[str | None]:
    """For each block, why it goes because of where it stands."""
    titles = [_title(block) for block in blocks]
    openings = (
        n for n, title in enumerate(titles[:_FRONT_BLOCKS]) if _PAPER_OPENING.fullmatch(title)
    )
    front_end = next(openings, 0)
    # A note may have a summary too, but no byline above it.
    if not any(_is_byline(block.text[:_LONGEST_DETAIL]) for block in blocks[:front_end]):
        front_end = 0
    references = {n for n, title in enumerate(titles) if _heads_references(blocks, n, title)}
    is_paper = bool(references) or any(map(_PAPER_OPENING.fullmatch, titles))
    section, blocks_left = None, 0
    for index, (block, title) in enumerate(zip(blocks, titles, strict=True)):
        if index in references:
            section, blocks_left = "references", len(blocks)
        elif _DECLARATIONS.fullmatch(title) or (is_paper and _PAPER_DECLARATIONS.fullmatch(title)):
            following = _MOST_DECLARATION_BLOCKS * _stands_alone(block, title)
            section, blocks_left = "authors", 1 + following
        elif block.is_heading and (section == "authors" or _opens_a_section(block, title)):
            blocks_left = 0
        if blocks_left > 0:
            blocks_left -= 1
            yield section
        elif _is_imprint(block.text, index < front_end, is_paper):
            yield "authors"
        else:
            yield None


def _is_imprint(text: str, is_in_front: bool, is_paper: bool) -> bool:
    if is_in_front and not text.endswith((".", "。", "．")):
        return True
    return is_paper and (text.startswith("©") or bool(_LISTED_NAMES.fullmatch(text)))


def _heads_references(blocks: Sequence[Block], index: int, title: str) -> bool:
    """In a note, "Reference:" heads a normal range, and the rest of the note must stay."""
    if not (_REFERENCES.fullmatch(title) and _stands_alone(blocks[index], title)):
        return False
    following = blocks[index + 1 : index + 1 + _BLOCKS_TO_A_SOURCE]
    return title != "reference" or any(_SOURCE.search(block.text) for block in following)


def _stands_alone(block: Block, title: str) -> bool:
    return len(block.text) <= len(title) + 12


def _title(block: Block) -> str:
    """The letters of a heading, or of the label that starts a paragraph."""
    start = re.split("[:：】]", without_list_mark(block.text[:60]).lower())[0]
    return "".join(_WORD.findall(_NUMBERING.sub("", start)))


def _opens_a_section(block: Block, title: str) -> bool:
    """A journal's name on a line of its own looks like a heading too, and ends no references."""
    words = _WORD.findall(block.text.lower())
    if _OTHER_SECTION.fullmatch(title) or _PAPER_OPENING.fullmatch(title):
        return True
    return bool(words) and SECTION_WORDS.issuperset(words)


def _block_reason(text: str) -> str | None:
    if len(text) > _LONGEST_DETAIL:
        return None
    # Prose may cite a paper too, and then only that sentence goes.
    is_listed = without_list_mark(text) != text or len(text) < MOST_CHARACTERS / 2
    if is_listed and _CITATION.search(text):
        return "references"
    if _is_byline(text):
        return "authors"
    return None


def _is_byline(text: str) -> bool:
    if is_japanese(text):
        rest = _NAME_IN_KANA.sub("", text)
        is_prose = _JAPANESE_PARTICLE.search(rest) or text.endswith(("。", "．"))
        return bool(_JAPANESE_AFFILIATION.search(text)) and not is_prose
    if _NUMBERED_NAMES.fullmatch(text):
        return True
    if not _AFFILIATION.search(text) or _VERB_FIRST.match(text):
        return False
    words = [word for word in _WORD.findall(text) if word not in DANGLING]
    return sum(word[0].isupper() for word in words) >= 0.85 * len(words)


def _sentence_reason(text: str) -> str | None:
    japanese = is_japanese(text)
    if len(text) > (MOST_JAPANESE_CHARACTERS if japanese else MOST_CHARACTERS):
        return "too_long"
    if _AUTHOR_LINE.match(text):
        return "authors"
    if _RECORD_LINE.match(text):
        return "record_details"
    if _CITATION.search(text):
        return "references"
    if text.endswith((":", "：")) or _SUBHEADING.fullmatch(text) or _CAPTION.match(text):
        return "headings"
    if text.endswith((",", "、", "，")):
        return "unfinished"
    if japanese and sum(map(str.isalnum, text)) < FEWEST_JAPANESE_CHARACTERS:
        return "too_short"
    words = text.lower().split()
    # "No murmurs." and "Denies cough." are whole findings.
    is_finding = words[0] == "no" or words[0] in REPORTING_VERBS
    if not japanese and len(words) < FEWEST_WORDS - is_finding:
        return "too_short"
    letters = sum(map(len, _WORD.findall(text)))
    return "not_prose" if letters < len(text) / 4 or "\ufffd" in text else None
