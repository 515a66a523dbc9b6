"""The text of a PDF, without its running headers. Scanned pages go to Tesseract."""

from __future__ import annotations

import re
from collections import Counter
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium

from clinsts_core.datasets import limits
from clinsts_core.datasets.mining.ocr import HOW_TO_INSTALL, Tesseract
from clinsts_core.datasets.tables import InputFile
from clinsts_core.errors import InputError
from clinsts_core.progress import Progress

MOST_PAGES = 5_000
_DOTS_PER_INCH = 300
_POINTS_PER_INCH = 72
_LONGEST_SIDE_IN_DOTS = 5_000
# A scanner or a fax machine may stamp a line of real text on the picture of a page.
_LONGEST_STAMP = 200
_EDGE_LINES = 2
_PAGE_NUMBER = re.compile(r"\W{0,3}(?:page )?\d{1,4}(?: ?(?:of|/) ?\d{1,4})?\W{0,3}", re.IGNORECASE)
# PDFium joins a hyphenated line to the next, and leaves one of these in the hyphen's place.
_BROKEN_WORD = re.compile("[\x02\ufffe](?:\r\n)?")
# It also takes the gaps of a justified Japanese line for spaces.
_SPACED_OUT = re.compile("(?:[\u3001-\u9fff] ){3,}[\u3001-\u9fff]")
# Never after a digit, a unit or a formula, so that 10³, m² and PaO₂ keep theirs.
_CITATION_MARK = re.compile(
    r"(?:(?<=[^\d\s][.,;)])|(?<=\d{4}\.)|(?<=[a-z]{5})|(?<=[\u3001-\u9fff．，）]))"
    r"(?:\r\n| )?(\d[\d,，\-–～~)）]{0,20})(?<![,，])"
)
# Of a line's height. Ordinary digits stand at about a fifth.
_RAISED_SHARE = 0.36


class PdfText(NamedTuple):
    text: str
    page_edges: list[str]
    warnings: list[str]


def read_pdf(file: InputFile, progress: Progress) -> PdfText:
    pages: list[str] = []
    tesseract, scanned = None, 0
    try:
        with file.open() as stream, closing(pdfium.PdfDocument(stream)) as pdf:
            if len(pdf) > MOST_PAGES:
                raise InputError(
                    f"{file.name} has more than the limit of {MOST_PAGES:,} pages.",
                    limits.DIVIDE_THE_FILE,
                )
            for number in range(len(pdf)):
                progress.report(number / len(pdf), "Reading a PDF")
                with closing(pdf[number]) as page:
                    text = _without_citation_marks(page.get_textpage())
                    if _is_scan(page, text):
                        tesseract, scanned = tesseract or Tesseract(file.name), scanned + 1
                        text = tesseract.read(*_picture(page))
                text = _SPACED_OUT.sub(lambda run: run[0].replace(" ", ""), text)
                pages.append(_BROKEN_WORD.sub("-\n", text))
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(
                f"{file.name} is protected by a password.", "Save a copy without one."
            ) from error
        raise InputError(
            f"{file.name} is damaged, or is not a PDF.", "Open it and save it again."
        ) from error
    warnings = []
    if tesseract is not None:
        warnings.append(
            f"{file.name}: {scanned:,} of {len(pages):,} pages were scans, read by OCR. "
            "Check their sentences for misread letters and numbers."
        )
        if "jpn" not in tesseract.languages:
            warnings.append(f"Tesseract has no Japanese, so it read English only. {HOW_TO_INSTALL}")
    return PdfText(*without_page_edges(pages), warnings)


def _without_citation_marks(page: pdfium.PdfTextPage) -> str:
    """A raised reference number would become part of a sentence."""

    def unless_raised(mark: re.Match[str]) -> str:
        before, first = (
            pdfium.raw.FPDFText_GetCharIndexFromTextIndex(page, index)
            for index in (mark.start() - 1, mark.start(1))
        )
        if min(before, first) < 0:
            return mark[0]
        _, bottom, right, top = page.get_charbox(before, loose=True)
        left, foot, _, _ = page.get_charbox(first)
        is_raised = bottom + _RAISED_SHARE * (top - bottom) < foot < top
        return "" if is_raised and abs(left - right) < top - bottom else mark[0]

    return _CITATION_MARK.sub(unless_raised, page.get_text_range())


def without_page_edges(pages: list[str]) -> tuple[str, list[str]]:
    """The pages as one text, and the page numbers and repeated edge lines that were left out."""
    lines_of_pages = [page.strip().splitlines() for page in pages]
    repeats = Counter(
        form for lines in lines_of_pages for form in {_form(lines[n]) for n in _edges(lines)}
    )
    kept, dropped = [], []
    for lines in lines_of_pages:
        edges = _edges(lines)
        for number, line in enumerate(lines):
            # Left and right pages often have different headers.
            is_running = repeats[_form(line)] >= max(2, len(pages) / 3)
            is_sentence = line.rstrip().endswith((".", "。")) and "©" not in line
            if number in edges and (
                _PAGE_NUMBER.fullmatch(line.strip()) or (is_running and not is_sentence)
            ):
                dropped.append(line.strip())
            else:
                kept.append(line)
    return "\n".join(kept), dropped


def _edges(lines: list[str]) -> set[int]:
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return {*filled[:_EDGE_LINES], *filled[-_EDGE_LINES:]}


def _form(line: str) -> str:
    return re.sub(r"[\d\s]+", "", line)


def _is_scan(page: pdfium.PdfPage, text: str) -> bool:
    letters = len(text.strip())
    if letters > _LONGEST_STAMP:
        return False
    width, height = page.get_size()
    pictures = page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE])
    bounds = [picture.get_bounds() for picture in pictures]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > (width * height / 2 if letters else 0))


def _picture(page: pdfium.PdfPage) -> tuple[bytes, int]:
    """The page as a PGM file, and its resolution."""
    scale = min(_DOTS_PER_INCH / _POINTS_PER_INCH, _LONGEST_SIDE_IN_DOTS / max(page.get_size()))
    with closing(page.render(scale=scale, grayscale=True)) as bitmap:
        header = f"P5 {bitmap.width} {bitmap.height} 255\n".encode()
        return header + bitmap.to_numpy().tobytes(), round(scale * _POINTS_PER_INCH)
