from datetime import datetime

import pytest

from clinsts_core.datasets.mining.dates import UnclearDatesError, read_dates


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-03-05", "2024/3/5", "2024.03.05", "20240305", "２０２４／３／５", "45356"],
        *["5 March 2024", "March 5th, 2024", "05-Mar-24", "05MAR2024", "Tue, 5 Mar. 2024"],
        *["2024年3月5日", "2024年3月5日（火）", "令和6年3月5日", "R6.3.5", "2024-03-05T00:00:00Z"],
    ],
)
def test_spellings_of_one_day(cell):
    assert read_dates([cell]) == {cell: datetime(2024, 3, 5)}


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-03-05 14:30", "2024-03-05T14:30:00.123", "Mar 5, 2024 2:30 PM", "202403051430"],
        *["2024年3月5日 午後2時30分", "2024-03-05T23:30:00+09:00", "5 Mar 2024 at 2:30 p.m."],
    ],
)
def test_times_order_the_notes_of_one_day(cell):
    assert read_dates([cell]) == {cell: datetime(2024, 3, 5, 14, 30)}


def test_one_clear_date_settles_the_column():
    assert read_dates(["03/04/2024", "25/04/2024"])["03/04/2024"] == datetime(2024, 4, 3)
    assert read_dates(["03/04/2024", "04/25/2024"])["03/04/2024"] == datetime(2024, 3, 4)


def test_it_asks_when_day_and_month_cannot_be_told_apart():
    with pytest.raises(UnclearDatesError, match=r"3 April 2024 or 4 March 2024.*--date-order"):
        read_dates(["03/04/2024", "2024-12-25"])
    assert read_dates(["03/04/2024"], "dmy") == {"03/04/2024": datetime(2024, 4, 3)}
    assert read_dates(["24/03/05"], "ymd") == {"24/03/05": datetime(2024, 3, 5)}


@pytest.mark.parametrize("cells", [["25/04/2024", "04/25/2024"], ["45/04/03", "04/25/2024"]])
def test_two_orders_in_one_column_are_refused(cells):
    with pytest.raises(UnclearDatesError, match="one order"):
        read_dates(cells)


@pytest.mark.parametrize("cell", ["", "soon", "2024-02-30", "March 2024", "7", "1/2/3", "9" * 50])
def test_what_is_no_date(cell):
    assert read_dates([cell]) == {cell: None}
