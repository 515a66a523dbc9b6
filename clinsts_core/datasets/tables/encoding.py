"""Which encoding a text file has, judged on all of it.

General detectors confuse cp932 with cp1252 when only a few characters are not ASCII, which is
the usual case in clinical text. So each is tried, and the reading that looks like real text wins.
"""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial

from clinsts_core.datasets import limits
from clinsts_core.datasets.tables.source import InputFile
from clinsts_core.errors import InputError

COMMON_ENCODINGS = ("utf-8", "utf-16", "cp932", "cp1252", "euc_jp", "mac_roman")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 200_000
_MOST_ODD_SHARE = 0.3
_REMEDY = "Name its encoding with --encoding (such as cp932 or cp1252), or save it as UTF-8."

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ODD_IN_WESTERN = re.compile(
    r"[‚ƒ†‡ˆ‰‹›˜¤¦¨¬¯¶¸ŠšŽžŸÐðÞþÕ\xad]|[‘“”•][¡-¿]|[‘“•–—][’”•–—](?![a-z])"
    r"|”[A-Za-zÀ-ÿ]|(?<=[A-Z0-9])[‘“]\S|[–—•][À-ÿ]"
    r"|(?<=[^\x00-\x7f]{2})[À-ÿ]|(?<=[a-z])[À-ÖØ-ÞŒ]|(?<=[À-ÿ])[¡-¿]|(?<=[a-z])[•„](?=[a-z])"
)
_ODD_IN_JAPANESE = re.compile(
    r"[\x80-\xa0\ue000-\uf8ff痴]"
    r"|(?<![^\x00-\x7f])[｡-ﾟ]{1,2}(?![^\x00-\x7f])"
    r"|(?<=[A-Za-z])[一-鿿](?![^\x00-\x7f])|(?<![^\x00-\x7f])[一-鿿](?=[A-Za-z])"
    r"|[｡-･]|[ｦ-ﾟ][一-鿿][ｦ-ﾟ]|(?<![ｦ-ﾟ])[ｧ-ｰ]|(?<![ｳｶ-ﾄﾊ-ﾎ])[ﾞﾟ]"
)
_KANA = re.compile(r"[ぁ-ヶ]")


def detect_encoding(file: InputFile, chosen: str | None = None) -> str:
    """The name of an encoding that decodes the whole file, or an error that says what to do."""
    start = file.start(_SAMPLE_BYTES)
    marked = next((name for mark, name in _MARKS if start.startswith(mark)), None)
    if chosen is not None:
        chosen = _known_encoding(chosen)
        if marked is not None and not chosen.startswith(marked):
            raise InputError(
                f"{file.name} is marked as {marked}, not {chosen}.", "Leave out --encoding."
            )
    certain = marked or (chosen if chosen != "utf-16" else None) or _unmarked_utf16(start)
    certain = certain or chosen
    if certain is not None:
        if (line := _first_bad_line(file, certain)) is not None:
            raise InputError(f"Line {line:,} of {file.name} is not {certain} text.", _REMEDY)
        return certain
    if _shifts_to_kanji(file) and _first_bad_line(file, "iso2022_jp_ext") is None:
        return "iso2022_jp_ext"
    bad_line = _first_bad_line(file, "utf-8")
    return "utf-8" if bad_line is None else _legacy_encoding(file, bad_line)


def text_lines(file: InputFile, encoding: str) -> Iterator[str]:
    """The file's lines, each ending in a line feed whatever it was saved with."""
    with io.TextIOWrapper(file.open(), encoding=encoding) as stream:
        for line in iter(partial(stream.readline, limits.MOST_ROW_CHARACTERS + 1), ""):
            if len(line) > limits.MOST_ROW_CHARACTERS:
                raise InputError(
                    f"{file.name} has a line longer than the limit of "
                    f"{limits.MOST_ROW_CHARACTERS:,} characters.",
                    "Check that it is a table with one row a line.",
                )
            # Files that were joined together have a byte-order mark at each joint.
            yield line.lstrip("\ufeff")


def read_text(file: InputFile, encoding: str | None = None) -> str:
    """The whole file as text, with line feeds for its line ends."""
    with io.TextIOWrapper(file.open(), encoding=detect_encoding(file, encoding)) as stream:
        return stream.read().lstrip("\ufeff")


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
        known = codecs.lookup(name).name
    except (LookupError, ValueError) as error:
        raise InputError(
            f"'{name}' is not an encoding.", f"Use one such as {', '.join(COMMON_ENCODINGS)}."
        ) from error
    # What Windows calls Shift JIS also has ①, 髙 and ㎎.
    return {"shift_jis": "cp932", "utf-8-sig": "utf-8"}.get(known, known)


def _unmarked_utf16(start: bytes) -> str | None:
    """Delimiters, digits and line ends put their zero byte always on the same side."""
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) < max(2, len(start) / 200) or min(even, odd) > max(even, odd) / 1.5:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _shifts_to_kanji(file: InputFile) -> bool:
    """ISO-2022-JP, which HL7 messages use, is also valid UTF-8."""
    with file.open() as stream:
        blocks = iter(partial(stream.read, limits.MEGABYTE), b"")
        return any(b"\x1b$B" in block for block in blocks)


def _first_bad_line(file: InputFile, encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    with file.open() as stream:
        try:
            for block in iter(partial(stream.read, limits.MEGABYTE), b""):
                line += decoder.decode(block).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].count(b"\n")
        except UnicodeError:
            return line
    return None


def _legacy_encoding(file: InputFile, bad_line: int) -> str:
    lines = _lines_beyond_ascii(file)
    if sum(map(_is_utf8, lines)) >= max(1, len(lines) / 3):
        raise InputError(
            f"{file.name} is UTF-8 in part, but line {bad_line:,} is not.",
            "It may have been joined from two files: mend that line, or name one encoding "
            "for all of it with --encoding.",
        )
    sample = b"".join(lines)
    readings = {
        name: sample.decode(name, "replace")
        for name in ("cp932", "cp1252", "euc_jp")
        if _first_bad_line(file, name) is None
    }
    if _KANA.search(readings.pop("euc_jp", "")):
        return "euc_jp"
    if _is_another_east_asian_encoding(sample):
        readings.clear()
    oddness = {name: _odd_share(text, name) for name, text in readings.items()}
    plausible = [name for name, share in oddness.items() if share <= _MOST_ODD_SHARE]
    if len(plausible) == 2 and oddness["cp932"] != oddness["cp1252"]:
        plausible = [min(oddness, key=oddness.__getitem__)]
    if len(plausible) == 1:
        return plausible[0]
    choices = "it could be cp932 or cp1252" if plausible else "neither cp932 nor cp1252 fits it"
    raise InputError(
        f"The encoding of {file.name} is unclear: line {bad_line:,} is not UTF-8, and {choices}.",
        _REMEDY,
    )


def _lines_beyond_ascii(file: InputFile) -> list[bytes]:
    lines: list[bytes] = []
    size = 0
    with file.open() as stream:
        for line in iter(partial(stream.readline, _SAMPLE_BYTES), b""):
            if not line.isascii():
                lines.append(line)
                size += len(line)
                if size > _SAMPLE_BYTES:
                    break
    return lines


def _is_another_east_asian_encoding(sample: bytes) -> bool:
    """Chinese, Korean and EUC-JP use pairs of high bytes, which cp932 reads as half-width kana."""
    rest, pairs = re.subn(rb"[\xa1-\xfe]{2}", b"", sample)
    return pairs >= 6 and rest.isascii()


def _is_utf8(line: bytes) -> bool:
    return "\ufffd" not in line.decode("utf-8", "replace")


def _odd_share(text: str, encoding: str) -> float:
    """The share of its characters beyond ASCII that real text would hardly hold."""
    odd = _ODD_IN_WESTERN if encoding == "cp1252" else _ODD_IN_JAPANESE
    return sum(map(len, odd.findall(text))) / max(1, len(_NOT_ASCII.findall(text)))
