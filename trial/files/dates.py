"""Dates as people and spreadsheets write them. 01/02/2024 is never guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Literal, get_args

from dateutil import parser

from trial.errors import Refused
from trial.files.rows import BadRow

DateOrder = Literal["day-first", "month-first"]
ORDERS: dict[str, DateOrder] = {order: order for order in get_args(DateOrder)}

_LONGEST = 60
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_SPREADSHEET_DAYS = re.compile(r"([345]\d{4})(?:[.,]\d+)?")  # 1982 to 2064
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")  # 2001 to 2033, in s or ms
# dateutil fills in what a text leaves out, so "March 2024" gives two days with these two.
_DEFAULTS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-02"))

AMBIGUOUS = "the date could be read in two ways. Write it like 2024-03-31."


def parse_date(text: str, order: DateOrder | None = None, today: date | None = None) -> date:
    """A date that a person typed."""
    try:
        return date_in_row(text, order, today)
    except BadRow as fault:
        raise Refused(str(fault).replace("the", "The", 1)) from None


def date_in_row(text: str, order: DateOrder | None, today: date | None) -> date:
    """Read the day as it is written; a time or a zone after it is left out."""
    try:
        day = _read(_bare(text), order)
    except (ValueError, ArithmeticError):
        read_as = f" as {order}" if order else ""
        raise BadRow(f"the date cannot be read{read_as}. Write it like 2024-03-31.") from None
    # A slip such as 2062 for 2026 would pass for a recent case for ever.
    if today and day > today + timedelta(days=1):  # it is tomorrow in some time zone
        raise BadRow("the date lies in the future. Give the day on which it happened.")
    return day


def order_shown_by(texts: Iterable[str]) -> DateOrder | None:
    """One 31/03/2024 settles every date of a file, unless another date contradicts it."""
    numeric = filter(None, (_YEAR_LAST.match(_bare(text)) for text in texts))
    shown = {_only_order(numbers) for numbers in numeric} - {None}
    return shown.pop() if len(shown) == 1 else None


def _bare(text: str) -> str:
    text = " ".join(text[:_LONGEST].split()) if len(text.strip()) <= _LONGEST else ""
    return _WEEKDAY.sub("", re.sub("[‐‑–−]", "-", text.removeprefix("'")))


def _read(text: str, order: DateOrder | None) -> date:
    if number := _SPREADSHEET_DAYS.fullmatch(text):
        return date(1899, 12, 30) + timedelta(days=int(number[1]))
    if number := _UNIX_TIME.fullmatch(text):
        return date(1970, 1, 1) + timedelta(seconds=int(number[1]))
    if numbers := _YEAR_LAST.match(text):
        first, _, second, year = numbers.groups()
        is_day_first = (order or _evident_order(numbers)) == "day-first"
        day, month = (first, second) if is_day_first else (second, first)
        full_year = parser.parserinfo().convertyear(int(year), len(year) == 4)
        return date(full_year, int(month), int(day))
    one, other = (parser.parse(text, default=each, ignoretz=True).date() for each in _DEFAULTS)
    if one != other:
        raise ValueError
    return one


def _only_order(numbers: re.Match[str]) -> DateOrder | None:
    first, mark, second, year = numbers.groups()
    may_start_with_year = mark == "-" and len(year) == 2  # 24-01-02
    if int(second) > 12:
        return "month-first"
    return "day-first" if int(first) > 12 and not may_start_with_year else None


def _evident_order(numbers: re.Match[str]) -> DateOrder:
    if order := _only_order(numbers):
        return order
    # Dots are the mark of countries that put the day first.
    if numbers[2] == "." or int(numbers[1]) == int(numbers[3]):
        return "day-first"
    raise BadRow(AMBIGUOUS)
