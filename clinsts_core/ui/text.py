"""Shows users' text as typed. Streamlit would read it as Markdown, and fetch its images."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

import streamlit as st

from clinsts_core.analysis.tables import INTERVAL
from clinsts_core.palette import CATEGORICAL, translucent
from clinsts_core.text.differences import differing_spans

# Streamlit wraps a cell's text only in rows that are more than 64 pixels high.
WRAPPING_ROW_HEIGHT = 66
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Emoji codes, arrows and bare links are found after escapes are undone. An empty colour span
# in the middle of each is invisible, and hides it.
_INSIDE_SHORTHAND = re.compile(r"(?<=:)(?=\S)|(?<=[-<>~])(?=[-=>])|(?<=www)(?=\.)|(?=@)", re.I)
_EMPTY_SPAN = ":gray[]"
_PHRASE_CELL, _LONG_CELL = 12, 28
_ORANGE = 1
# Intervals, dates, ids and short hyphenated names are hard to read over two lines.
_KEPT_WHOLE = re.compile(rf"({INTERVAL.pattern}|(?<!\S)(?=[!-~]{{3,16}}(?!\S))\w+-\S+)")
_JAPANESE = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")


@dataclass(frozen=True)
class Mark:
    """A span of a sentence to highlight. Spans of the same kind share a colour."""

    start: int
    end: int
    kind: int = 0
    title: str = ""


def plain(text: str) -> str:
    """Markdown that shows as this text, for any label, caption or message."""
    lines = (line.strip() for line in text.splitlines())
    return "  \n".join(_plain_line(line) for line in lines if line)


def _plain_line(line: str) -> str:
    parts = _INSIDE_SHORTHAND.split(line)
    return _EMPTY_SPAN.join(_PUNCTUATION.sub(r"\\\g<0>", part) for part in parts)


def as_html(text: str) -> str:
    # st.html strips indentation from its body, so line breaks travel as character references.
    return escape(text).replace("\n", "&#10;")


def marked_html(text: str, marks: Sequence[Mark] = ()) -> str:
    """The text as HTML with its spans marked. Where two spans overlap, the earlier one wins."""
    parts = []
    position = 0
    for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        start = max(mark.start, position)
        if start >= mark.end:
            continue
        colour = CATEGORICAL[mark.kind % len(CATEGORICAL)]
        style = f"background:{translucent(colour, 0.18)};border-color:{colour}"
        parts.append(as_html(text[position:start]))
        parts.append(f'<mark style="{style}" title="{as_html(mark.title)}">')
        parts.append(f"{as_html(text[start : mark.end])}</mark>")
        position = mark.end
    return "".join(parts) + as_html(text[position:])


def sentence_pair(
    first: str,
    second: str,
    marks: tuple[Sequence[Mark], Sequence[Mark]] = ((), ()),
    caption: str = "",
) -> None:
    sentences = "".join(
        f"<p{_language_attribute(text)}>{marked_html(text, spans)}</p>"
        for text, spans in zip((first, second), marks, strict=True)
    )
    footer = f"<footer>{as_html(caption)}</footer>" if caption else ""
    st.html(f'<div class="cs-pair">{sentences}{footer}</div>')


def differing_pair(first: str, second: str, caption: str) -> None:
    one, other = (
        [Mark(start, end, _ORANGE) for start, end in spans]
        for spans in differing_spans(first, second)
    )
    sentence_pair(first, second, (one, other), caption)


def text_table(rows: Sequence[Mapping[str, object]]) -> None:
    """A short table whose sentences wrap. Long tables belong in st.dataframe."""
    if not rows:
        return
    numeric = {
        column: any(isinstance(row.get(column), int | float) for row in rows) for column in rows[0]
    }
    head = "".join(_cell("th", column, number) for column, number in numeric.items())
    body = ""
    for row in rows:
        cells = (_cell("td", row.get(column), number) for column, number in numeric.items())
        body += f"<tr>{''.join(cells)}</tr>"
    st.html(
        f'<div class="cs-table"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def badges(*labels: str) -> None:
    spans = "".join(f"<span>{as_html(label)}</span>" for label in labels)
    st.html(f'<div class="cs-badges">{spans}</div>')


def _cell(tag: str, value: object, numeric: bool) -> str:
    if value is None:
        text = "–"
    elif isinstance(value, bool):
        text = "yes" if value else "no"
    elif isinstance(value, float):
        text = f"{value:,.2f}"
    elif isinstance(value, int):
        text = f"{value:,}"
    else:
        text = str(value)
    attributes = ' class="cs-number"' if numeric else _language_attribute(text)
    if tag == "th":
        return f"<th{attributes}>{as_html(text)}</th>"
    if not numeric:
        attributes += _room_attribute(text)
    parts = (
        f'<span class="cs-whole">{as_html(part)}</span>' if place % 2 else as_html(part)
        for place, part in enumerate(_KEPT_WHOLE.split(text))
    )
    return f"<td{attributes}>{''.join(parts)}</td>"


def _room_attribute(text: str) -> str:
    """Keeps a column of words from being squeezed. A Japanese letter is twice as wide."""
    words = _KEPT_WHOLE.sub("", text)
    width = len(words) + len(_JAPANESE.findall(words))
    if width > _LONG_CELL:
        return ' class="cs-long"'
    return ' class="cs-phrase"' if width > _PHRASE_CELL else ""


def _language_attribute(text: str) -> str:
    # Without it, a browser may draw kanji in their Chinese forms.
    return ' lang="ja"' if _JAPANESE.search(text) else ""
