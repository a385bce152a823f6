from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.trial.files.reading import read_bytes
from trial.errors import Refused
from trial.files import parse_date


def days_in(*typed, dates=None):
    content = "bucket,input,outcome,date\n" + "".join(f"bug,a,b,{day}\n" for day in typed)
    return [record.date for record in read_bytes("a.csv", content.encode(), dates=dates)]


@pytest.mark.parametrize(
    "typed",
    [
        *("2024-03-04", " 2024/3/4 ", "20240304", "04.03.2024", "4.3.24", "45355", "1709553600"),
        *("2024-03-04T23:30:00.5-08:00", "2024-03-04 09:15 UTC", "4 March 2024", "04-Mar-24"),
        *("Mar 4th, 2024", "Monday, March 4, 2024 at 9:15 PM", "Mon Mar  4 09:15:00 CET 2024"),
    ],
)
def test_a_date_with_one_meaning_is_read(typed):
    assert parse_date(typed) == date(2024, 3, 4)


@pytest.mark.parametrize("typed", ["", "soon", "2024", "March 2024", "2024-02-30", "13/13/2024"])
def test_what_is_not_a_day_is_refused(typed):
    with pytest.raises(Refused, match="Write it like 2024-03-31"):
        parse_date(typed)


@pytest.mark.parametrize("typed", ["01/02/2024", "1-2-24", "24-01-02"])
def test_an_ambiguous_date_is_never_guessed(typed):
    with pytest.raises(Refused, match="The date could be read in two ways"):
        parse_date(typed)


@given(st.dates(date(1000, 1, 1)))
def test_the_stated_order_settles_any_date(day):
    assert parse_date(f"{day:%d/%m/%Y}", "day-first") == day
    assert parse_date(f"{day:%m/%d/%Y}", "month-first") == day


def test_one_clear_date_settles_the_others_in_its_file():
    assert days_in("01/02/2024", "01/31/2024", "n/a") == [date(2024, 1, 2), date(2024, 1, 31), None]


@pytest.mark.parametrize("others", [(), ("31/01/2024", "01/31/2024")])
def test_a_file_that_shows_no_single_order_names_the_row(others):
    with pytest.raises(Refused, match=r'Row 2 \("01/02/2024"\): .* in two ways'):
        days_in("01/02/2024", *others)


def test_a_date_that_contradicts_the_stated_order_is_refused():
    with pytest.raises(Refused, match="cannot be read as month-first"):
        days_in("31/01/2024", dates="month-first")
