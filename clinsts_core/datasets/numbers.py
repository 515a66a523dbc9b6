"""Numbers as people type them: 3.5, 3,5 or ３．５."""

import re

_ASCII = str.maketrans("０１２３４５６７８９．，＋－−,", "0123456789..+--.")
_NUMBER = re.compile(r"'?([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?)")
_CODE = re.compile(r"[A-Za-z_.:#-]*\d[\w.:-]*", re.ASCII)
_LONGEST = 40


def parse_number(text: str) -> float | None:
    """None if this is no number. A comma is a decimal mark: no score reaches a thousand."""
    text = text.strip()
    if len(text) > _LONGEST:
        return None
    match = _NUMBER.fullmatch(text.translate(_ASCII))
    # Adding zero turns -0 into 0.
    return None if match is None else float(match[1]) + 0.0


def is_number(text: str) -> bool:
    return parse_number(text) is not None


def is_code(text: str) -> bool:
    """Such as 007 or pair-12."""
    return _CODE.fullmatch(text) is not None
