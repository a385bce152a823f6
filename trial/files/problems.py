"""Why a file cannot be read: every bad row, in a message that stays short."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import Enum, auto
from itertools import groupby

from trial.errors import Refused
from trial.files.columns import is_name_like
from trial.files.records import Row

_EXAMPLES = 3
_SHORT_LIST = 120  # characters
# Letters alone, or a date: nothing that could be a key pasted into the wrong column.
_HARMLESS = re.compile(r"[^\W\d_]{1,12}(?:[ _-][^\W\d_]{1,12}){0,2}|\d{1,4}(?:[-/.]\d{1,4}){1,2}")


class Need(Enum):
    """A choice that a person can make without changing the file. Each front asks in its way."""

    COLUMNS = auto()
    BUCKET = auto()
    DATE_ORDER = auto()


class FileRefused(Refused):
    def __init__(
        self,
        message: str,
        needs: Collection[Need] = (),
        *,
        needs_no_edit: bool = False,  # those choices are all that is missing
        missing: Sequence[str] = (),  # the parts that have no column
        names: Sequence[str] = (),  # the columns to choose from
    ) -> None:
        super().__init__(message)
        self.needs, self.needs_no_edit = needs, needs_no_edit
        self.missing, self.names = missing, names


def no_column(missing: Sequence[str], names: Sequence[str], where: str = "The file") -> FileRefused:
    names = list(dict.fromkeys(name.strip() for name in names if is_name_like(name)))
    cause = f"has no column for the {' or the '.join(missing)}"
    if not names:
        cause = "has no header row near its top"
    message = f"{where} {cause}."
    return FileRefused(message, [Need.COLUMNS], needs_no_edit=True, missing=missing, names=names)


class Problems:
    def __init__(self) -> None:
        self._rows: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        self._examples: dict[str, list[str]] = defaultdict(list)

    @property
    def causes(self) -> set[str]:
        return set(self._rows)

    def add(self, row: Row, cause: str, value: str = "") -> None:
        """Only a bucket, a date or a number may be given as the value."""
        self._rows[cause][row.place].add(row.number)
        examples = self._examples[cause]
        if len(examples) < _EXAMPLES and value not in examples and _HARMLESS.fullmatch(value):
            examples.append(value)

    def lines(self) -> list[str]:
        """Long lists of rows come last, so that the causes survive if the end is cut off."""
        lines: list[str] = []
        long_lists: list[str] = []
        for cause, places in self._rows.items():
            where = "; ".join(_spans(place, numbers) for place, numbers in places.items())
            if len(where) > _SHORT_LIST:
                name = f"list {len(long_lists) + 1}"
                long_lists.append(f"{name.capitalize()}: {where}")
                where = f"{sum(map(len, places.values())):,} entries, in {name} below"
            if examples := self._examples[cause]:
                where += " (" + ", ".join(f'"{value}"' for value in examples) + ")"
            lines.append(f"{where[0].upper()}{where[1:]}: {cause}")
        return lines + long_lists


def _spans(place: str, numbers: set[int]) -> str:
    """Such as "rows 2, 5-9"."""
    spans: list[str] = []
    for _, run in groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        spans += [f"{first}-{rest[-1]}"] if len(rest) > 1 else map(str, [first, *rest])
    return f"{place}{'s' if len(numbers) > 1 else ''} {', '.join(spans)}"
