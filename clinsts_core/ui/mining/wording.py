"""The mining form's labels. In a message they take the place of the command's flags."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from clinsts_core.errors import InputError
from clinsts_core.ui.datasets.wording import in_page_words, show_input_error

LABELS = {
    "--pairs": "Number of pairs",
    "--text-column": "Note text",
    "--patient-column": "Patient",
    "--date-column": "Date",
    "--date-order": "Order of dates",
    "--meaning-pairs": "Extra pairs that are close in meaning",
    "--encoder": "Sentence encoder",
    "--skip-unreadable": "Leave out files and rows that cannot be read",
}
_FLAG = re.compile(f"({'|'.join(LABELS)})(?: N\\b| dmy, mdy or ymd)?")


def in_form_words(message: str) -> str:
    return in_page_words(_FLAG.sub(lambda flag: f"“{LABELS[flag[1]]}”", message))


@contextmanager
def form_errors_shown() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        show_input_error(InputError(in_form_words(error.cause), in_form_words(error.remedy)))
