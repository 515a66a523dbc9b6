"""The largest files that are read. Each limit lies well above what a study brings."""

from clinsts_core.errors import InputError

MEGABYTE = 1024 * 1024
MOST_FILE_BYTES = 1024 * MEGABYTE
MOST_UNPACKED_BYTES = 1024 * MEGABYTE
MOST_IMPORT_ROWS = 1_000_000
MOST_COLUMNS = 1_000
MOST_SHEET_CELLS = 50_000_000
MOST_ROW_CHARACTERS = 2_000_000
MOST_SENTENCE_CHARACTERS = 10_000
MOST_ID_CHARACTERS = 200
MOST_RATER_CHARACTERS = 100

DIVIDE_THE_FILE = "Divide it into smaller files."


def check_size(name: str, size: int) -> None:
    if size > MOST_FILE_BYTES:
        raise InputError(
            f"{name} holds {size // MEGABYTE:,} MB; the limit is "
            f"{MOST_FILE_BYTES // MEGABYTE:,} MB.",
            DIVIDE_THE_FILE,
        )


def check_unpacked_size(name: str, size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {MOST_UNPACKED_BYTES // MEGABYTE:,} MB.",
            DIVIDE_THE_FILE,
        )


def check_rows(name: str, count: int, most: int | None) -> None:
    if most is not None and count > most:
        raise InputError(f"{name} has more than the limit of {most:,} rows.", DIVIDE_THE_FILE)


def check_columns(name: str, count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"{name} has more than the limit of {MOST_COLUMNS:,} columns.",
            "Remove the columns that are not needed, and check that each row has its own line.",
        )
