"""Reads a column of dates. The order of day and month is judged on the whole column."""

from __future__ import annotations

import calendar
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta

from clinsts_core.errors import InputError

DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    form: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for form in (name, name[:3], name[:4])
}
_YEAR_BEFORE_ERA = {"令和": 2018, "r": 2018, "平成": 1988, "h": 1988, "昭和": 1925, "s": 1925}
_ERA = re.compile(r"(令和|平成|昭和|[rhs]) ?(\d{1,2}|元)(?=[年./-])")
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\([月火水木金土日]\)|.曜日")
_TIME = re.compile(
    r"t?(?P<japanese>午前|午後)?(?<!\d)(?P<hour>\d{1,2})[:時](?:(?P<minute>\d\d?)分?)?"
    r"(?::?(?P<second>\d\d)(?:[.,]\d+)?秒?)? ?(?P<half>[ap])?(?:\.?m\.?)?"
    r" ?(?:z|utc|gmt|jst)?(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?$"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d)?)?")
_SERIAL = re.compile(r"[2-6]\d{4}(?:[.,]\d+)?")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|at)\b|[-/.,年月日']")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_LONGEST = 60
# A two-digit year from here on is in the 1900s, as in POSIX.
_CENTURY_TURN = 69


class UnclearDatesError(InputError):
    """The user must say which comes first."""


def read_dates(cells: Iterable[str], order: str | None = None) -> dict[str, datetime | None]:
    """The moment that each cell names, or None where it names none."""
    if order is not None and order not in DATE_ORDERS:
        raise InputError(f"'{order}' is no order of dates.", "Use dmy, mdy or ymd.")
    distinct = list(dict.fromkeys(cells))
    readings = {
        choice: {cell: parse_date(cell, choice) for cell in distinct}
        for choice in ([order] if order else DATE_ORDERS)
    }
    dated = [cell for cell in distinct if any(reading[cell] for reading in readings.values())]
    fitting = [choice for choice, reading in readings.items() if all(reading[c] for c in dated)]
    remedy = "Say which comes first with --date-order dmy, mdy or ymd."
    if not fitting:
        day_first, month_first = (
            next(cell for cell in dated if not readings[choice][cell]) for choice in ("mdy", "dmy")
        )
        raise UnclearDatesError(
            f"The dates do not keep to one order: compare '{day_first}' and '{month_first}'.",
            "Write them all in one way, such as 2024-03-31.",
        )
    for cell in dated:
        if len({readings[choice][cell] for choice in fitting}) > 1:
            meanings = " or ".join(
                f"{moment.day} {calendar.month_name[moment.month]} {moment.year}"
                for moment in dict.fromkeys(readings[choice][cell] for choice in fitting)
                if moment
            )
            raise UnclearDatesError(
                f"Day and month cannot be told apart: '{cell}' could be {meanings}.", remedy
            )
    return readings[fitting[0]]


def parse_date(cell: str, order: str) -> datetime | None:
    """`order` applies only where the spelling itself leaves it open."""
    if len(cell) > _LONGEST:
        return None
    text = _WEEKDAY.sub(" ", unicodedata.normalize("NFKC", cell).lower()).strip()
    try:
        if compact := _COMPACT.fullmatch(text):
            year, month, day, hour, minute, second = (int(part) for part in compact.groups("0"))
            return datetime(year, month, day, hour, minute, second)
        if _SERIAL.fullmatch(text):
            return _SPREADSHEET_EPOCH + timedelta(days=float(text.replace(",", ".")))
        if time := _TIME.search(text):
            return _day(text[: time.start()], order) + _time_of_day(time)
        return _day(text, order)
    except (ValueError, OverflowError):
        return None


def _day(text: str, order: str) -> datetime:
    if era := _ERA.match(text):
        year = _YEAR_BEFORE_ERA[era[1]] + (1 if era[2] == "元" else int(era[2]))
        text = f"{year}{text[era.end() :]}"
    parts = re.findall(r"\d+|[^\d\s]+", _FILLER.sub(" ", text))
    if len(parts) != 3:
        raise ValueError
    if (len(parts[0]) == 4 and parts[0].isdecimal()) or "年" in text:
        order = "ymd"
    elif parts[0] in _MONTHS:
        order = "mdy"
    elif parts[1] in _MONTHS:
        order = "dmy"
    named = dict(zip(order, parts, strict=True))
    if len(named["y"]) not in (2, 4):
        raise ValueError
    year = int(named["y"])
    if len(named["y"]) == 2:
        year += 1900 if year >= _CENTURY_TURN else 2000
    return datetime(year, _MONTHS.get(named["m"]) or int(named["m"]), int(named["d"]))


def _time_of_day(time: re.Match[str]) -> timedelta:
    hour, minute, second, hours, minutes = (
        int(time[name] or 0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    if hour > 24 or minute > 59:
        raise ValueError
    if half := time["half"] or time["japanese"]:
        hour = hour % 12 + 12 * (half in ("p", "午後"))
    offset = timedelta(hours=hours, minutes=minutes) * (-1 if time["sign"] == "-" else 1)
    return timedelta(hours=hour, minutes=minute, seconds=second) - offset
