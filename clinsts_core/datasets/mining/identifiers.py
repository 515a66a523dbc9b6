"""Finds likely identifiers by their shape. This is a safety net, and not de-identification."""

from __future__ import annotations

import re
from typing import NamedTuple

CAUTION = (
    "This is not de-identification: it finds only common patterns, "
    "and misses many names, places and rare details."
)

# One character for one, so that spans hold for the text as typed.
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys(
    map(ord, "‐‑–−"), ord("-")
)
_MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH_NUMBER = r"(?:1[0-2]|0?[1-9])"
_YEAR = r"(?:19|20)\d\d"
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th)?"
_START = r"(?<![\dA-Za-z])(?<!\d[./-])"
_NO_UNIT = r"(?! ?(?:(?:mg|mcg|g|m[lL]|mm|cm|units?|IU|copies|cells|CFU)(?![A-Za-z])|[%/]|単位))"
_END = rf"(?![./-]?\d){_NO_UNIT}"
_NAME = r"(?:[A-Z]['’]|Ma?c)?[A-Z][a-zà-ÿ]{1,20}(?:-[A-Z][a-zà-ÿ]{1,20})?"
_NOT_A_NAME = r"(?!(?:The|This|Patient|Pt|She|He|Our|Today|Baby|Mother|Father)\b)"
_NOT_A_SURNAME = (
    "患者|家族|看護|医|皆|奥|旦那|主人|息子|娘|母|父|兄|姉|妹|弟|孫|子|嫁|客|本人|担当|同|両"
)

# Where a pattern has a group, only the group is the identifier.
_NUMERIC = {
    "record number": [
        r"(?i:\b(?:mrn|medical record|record (?=n|#)|chart (?=n|#)|hospital (?=n|#)|patient id|id"
        r"|account|acct|accession|nhs|ssn|policy)"
        r"|患者id|患者番号|カルテ番号|診察券番号|保険証番号)"
        r"(?i: ?(?:number|no\.?))?(?: is| was|は)?[ :#]{0,3}"
        r"([A-Z]{0,4}-?\d(?:-?\d| \d{3}){3,20})",
        rf"{_START}\d{{3}}-\d\d-\d{{4}}{_END}",
    ],
    "address": [
        r"〒 ?\d{3}-?\d{4}",
        r"[一-鿿]{1,12}\d{1,2}丁目[\d番地号-]{0,12}",
        rf"{_START}\d{{1,5}} (?:{_NAME} ){{1,3}}(?:Street|St|Avenue|Ave|Road|Rd|Lane|Drive|Blvd)"
        r"(?![a-z])",
    ],
    "phone": [
        rf"{_START}(?:\+?1[ .-])?(?:\(\d{{3}}\) ?|\d{{3}}[ .-])\d{{3}}[ .-]\d{{4}}{_END}",
        rf"{_START}\(?0(?=(?:[ ()ー-]{{0,2}}\d){{9}})\d{{1,4}}"
        rf"[ ()ー-]{{0,2}}\d{{1,4}}[ )ー-]?\d{{3,4}}{_END}",
        r"\+\d{1,3}(?:[ ().-]{0,2}\d){8,12}",
        r"(?i:\b(?:phone|tel|fax|pager|cell|call)|電話(?:番号)?)"
        r"(?: at|は)?[ .:]{0,3}(\d{3,4}-\d{4})",
    ],
    "date": [
        rf"{_START}{_YEAR}[/.-]{_MONTH_NUMBER}[/.-]{_DAY}(?!\d)",
        rf"{_START}(?:{_MONTH_NUMBER}[/.-]{_DAY}|{_DAY}[/.-]{_MONTH_NUMBER})[/.-]{_YEAR}(?!\d)",
        rf"{_START}(?:{_MONTH_NUMBER}/{_DAY}|{_DAY}/{_MONTH_NUMBER})/\d\d{_END}",
        rf"{_START}{_ORDINAL}(?: of |[ -])?{_MONTH}(?:\.?,? ?{_YEAR}|-(?:\d\d){{1,2}})(?!\d)",
        rf"\b(?=[A-Z]){_MONTH}\.? {_ORDINAL}(?:,? {_YEAR})?\b{_END}",
        rf"\b{_MONTH}\.? {_ORDINAL},? {_YEAR}",
        rf"(?:(?:{_YEAR}|(?:令和|平成|昭和|[RHS]) ?(?:\d\d?|元)) ?年 ?)?"
        rf"{_MONTH_NUMBER} ?月 ?{_DAY} ?日",
        rf"{_START}[RHS]\d\d?[./]{_MONTH_NUMBER}[./]{_DAY}{_END}",
    ],
    "long number": [rf"{_START}[A-Z]{{0,3}}(?!\d{{1,4}}0{{4}})\d{{7,20}}{_END}"],
}
_WORDED = {
    "e-mail": [r"(?a:(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5})"],
    "web address": [r"(?:https?://|www\.)[!-~]{0,300}[A-Za-z0-9/]"],
    "name": [
        rf"\b(?:Mrs?|Ms|Miss|Dr|Prof)\.? ((?:[A-Z]\. )?{_NAME}(?: (?:[A-Z]\. )?{_NAME})?)",
        rf"(?:^|patient,? ){_NOT_A_NAME}({_NAME}(?: (?:[A-Z]\.? )?{_NAME}){{0,2}})"
        r"(?: is|,) an? (?:[a-z,]{1,12} ){0,3}\d{1,3}[ -]?(?:year|month|y[./]?o)",
        rf"(?<![一-鿿])(?![一-鿿]{{0,4}}(?:{_NOT_A_SURNAME})[師士]?(?:さん|氏|先生))"
        r"([一-鿿]{2,5})(?:さん|氏(?![名病])|先生)",
    ],
}
_DIGIT = re.compile(r"\d")


class Identifier(NamedTuple):
    start: int
    end: int
    kind: str


def _compiled(patterns: dict[str, list[str]]) -> list[tuple[str, re.Pattern[str]]]:
    return [(kind, re.compile(pattern)) for kind, some in patterns.items() for pattern in some]


_WITHOUT_DIGITS = _compiled(_WORDED)
_ALL = _WITHOUT_DIGITS + _compiled(_NUMERIC)


def find_identifiers(text: str) -> list[Identifier]:
    """In order, and never overlapping."""
    plain = text if text.isascii() else text.translate(_HALF_WIDTH)
    matches = [
        Identifier(*match.span(pattern.groups), kind)
        for kind, pattern in (_ALL if _DIGIT.search(plain) else _WITHOUT_DIGITS)
        for match in pattern.finditer(plain)
    ]
    found: list[Identifier] = []
    for match in sorted(matches, key=lambda match: (match.start, -match.end)):
        if found and match.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(found[-1].end, match.end))
        else:
            found.append(match)
    return found


def mask_identifiers(text: str) -> str:
    """Puts its kind, such as "[phone]", in the place of each."""
    for start, end, kind in reversed(find_identifiers(text)):
        text = f"{text[:start]}[{kind}]{text[end:]}"
    return text
