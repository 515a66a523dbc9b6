"""Messages name the command's flags. On the page, they name the matching control instead."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from clinsts_core.errors import InputError
from clinsts_core.ui.messages import show_error

RATER_COLUMNS = "Columns that each hold one rater's scores"
CONTROLS = {
    "--columns": "Columns",
    "--encoding": "Encoding",
    "--sheet": "Sheet",
    "--delimiter": "Delimiter",
    "--header": "First row",
    "--no-header": "First row",
    "--scale": "Scale",
    "--split": "Split",
    "--gold": "Scores in a separate file",
    "--skip-bad-rows": "Skip the unusable rows",
    "--skip-excluded": "Leave out excluded pairs",
    "--test": "Test share",
    "--by": "Keep on one side",
    "--from": "Your copy",
}
_FLAG = re.compile(r"(--[a-z-]+)(?: \w+=[\w=,]*)?(?: \(names, or positions from 1\))?")


def in_page_words(message: str) -> str:
    message = re.sub(r"--columns rater_a=[\w=,]*", f"“{RATER_COLUMNS}”", message)
    return _FLAG.sub(lambda m: f"“{CONTROLS[m[1]]}”" if m[1] in CONTROLS else m[0], message)


def show_input_error(error: InputError) -> None:
    show_error(InputError(in_page_words(error.cause), in_page_words(error.remedy)))


@contextmanager
def input_errors_shown() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        show_input_error(error)
