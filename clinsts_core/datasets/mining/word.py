"""The text of a Word document, as it reads with all tracked changes accepted.

The XML is walked directly: python-docx leaves out tracked insertions and content controls, and
hospital templates are full of both.
"""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

from clinsts_core.datasets import limits
from clinsts_core.datasets.tables import InputFile
from clinsts_core.errors import InputError

_BODIES = ("word/document.xml", "word/document2.xml")
# Deleted or moved text, readings above kanji, and the second copy of a text box.
_UNREAD = frozenset({"del", "moveFrom", "rt", "Fallback"})
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read_docx(file: InputFile) -> str:
    """Headings and list items are marked as in Markdown."""
    try:
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            name = next((name for name in _BODIES if name in archive.namelist()), _BODIES[0])
            limits.check_unpacked_size(file.name, archive.getinfo(name).file_size)
            with archive.open(name) as body:
                return "\n\n".join(_paragraphs(body))
    except (
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        EOFError,
        KeyError,
        RuntimeError,
    ) as error:
        raise InputError(
            f"{file.name} is damaged, protected by a password, or not a .docx document.",
            "Open it in Word and save it as .docx, without a password.",
        ) from error


def _paragraphs(body: IO[bytes]) -> Iterator[str]:
    # A text box puts one paragraph inside another. Each starts with a place for its mark.
    open_paragraphs: list[list[str]] = []
    unread_depth = 0
    for event, element in ElementTree.iterparse(body, events=("start", "end")):
        tag = element.tag.rpartition("}")[2]
        if tag in _UNREAD:
            unread_depth += 1 if event == "start" else -1
        elif event == "start":
            if tag == "p":
                open_paragraphs.append([""])
        elif tag == "p":
            mark, *parts = open_paragraphs.pop()
            if text := "".join(parts).strip():
                yield mark + text
            element.clear()
        elif open_paragraphs and not unread_depth:
            _add(open_paragraphs[-1], tag, element)


def _add(paragraph: list[str], tag: str, element: ElementTree.Element) -> None:
    if tag == "t":
        paragraph.append(element.text or "")
    elif tag in _CHARACTERS:
        paragraph.append(_CHARACTERS[tag])
    elif tag == "numPr":
        paragraph[0] = paragraph[0] or "• "
    elif tag == "pStyle" and "".join(element.attrib.values()).startswith(("Heading", "Title")):
        paragraph[0] = "# "
