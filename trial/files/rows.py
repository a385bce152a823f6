"""One entry of a file, the text that its values stand for, and what may be wrong with it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from trial.errors import Refused

MB = 2**20
MAX_CASE_BYTES = 4 * MB  # input, outcome, title and id together, as UTF-8
MAX_CASES = 10_000
MAX_FILE_BYTES = 200 * MB  # the file, and also the text that it unpacks or refers to
SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".yaml", ".yml")
CELL_LIMIT = 32_767  # UTF-16 units; Excel and openpyxl both cut what is longer
# What a spreadsheet leaves in place of a log that it took for a formula.
ERROR_VALUES = frozenset({"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#N/A", "#ERROR!"})

TOO_MANY = f"The file holds more than {MAX_CASES:,} cases or answers. Split it into smaller files."
TOO_LARGE = f"The file holds or unpacks to more than {MAX_FILE_BYTES // MB} MB. Split it up."
CASE_TOO_LARGE = f"the case is over {MAX_CASE_BYTES // MB} MB. Keep the part that matters."

# Keys that say only "here is the text", as tracing platforms wrap it.
_WRAPPER = re.compile(
    r"(user_?|expected_?)?(input|log|prompt|question|query|text|message|content|value"
    r"|output|outcome|answer|response|result|expected|reference)s?",
    re.IGNORECASE,
)
_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_EXAMPLES = 3
_SHORT_LIST = 120  # characters
# Letters alone, or a date: nothing that could be a key pasted into the wrong column.
_HARMLESS = re.compile(r"[^\W\d_]{1,12}(?:[ _-][^\W\d_]{1,12}){0,2}|\d{1,4}(?:[-/.]\d{1,4}){1,2}")

Pairs = Sequence[tuple[str, object]]


class BadRow(Exception):
    """What is wrong with one row: the cause, then the next step, and none of its text."""


class FileRefused(Refused):
    """A refusal that a person's choices may settle. The shell names flags, the chat has buttons."""

    def __init__(
        self, message: str, asks: Sequence[str], names: Sequence[str], *, needs_edit: bool = False
    ) -> None:
        super().__init__(message)
        self.asks = asks  # "bucket", "dates", "provider", or the parts that have no column
        self.names = list(names)  # the columns or providers to choose from
        self.needs_edit = needs_edit  # something else is wrong as well


@dataclass(frozen=True)
class Unreadable:
    """Stands in for a value that cannot be read. It is a fault only if the value is needed."""

    cause: str


class Unquoted(str):
    """A number or a truth value as it was typed: 1.10 keeps its zero."""


class FileRow(NamedTuple):
    """One entry of a file, under the names that the file uses."""

    place: str  # "row", "line", "case" or "sheet 2 row"
    number: int
    pairs: Pairs = ()
    fault: str | None = None
    bucket: str | None = None  # from the name of the sheet or list that holds it
    origins: Mapping[str, str] = {}  # the names of pairs that were put together

    @property
    def where(self) -> str:
        return f"{self.place} {self.number}"


class Problems:
    def __init__(self) -> None:
        self._rows: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        self._examples: dict[str, list[str]] = defaultdict(list)

    @property
    def causes(self) -> set[str]:
        return set(self._rows)

    def add(self, row: FileRow, cause: str, value: str = "") -> None:
        """Only a bucket, a date or a number may be given as the value."""
        self._rows[cause][row.place].add(row.number)
        examples = self._examples[cause]
        if len(examples) < _EXAMPLES and value not in examples and _HARMLESS.fullmatch(value):
            examples.append(value)

    @contextmanager
    def noting(self, row: FileRow, value: str = "") -> Iterator[None]:
        """A `BadRow` ends the work on this row alone."""
        try:
            yield
        except BadRow as fault:
            self.add(row, str(fault), value)

    def lines(self) -> list[str]:
        """Long lists of rows come last, so that the causes survive if the end is cut off."""
        lines: list[str] = []
        long_lists: list[str] = []
        by_first_row = sorted(self._rows.items(), key=lambda item: min(map(min, item[1].values())))
        for cause, places in by_first_row:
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


def is_blank(value: object) -> bool:
    return value in (None, "", [], {}) or (isinstance(value, str) and value.isspace())


def decoded(value: object) -> object:
    """A table's cell that holds JSON, as the value that it spells. Any other stays as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[", '"', "null")):
        return value
    try:
        return json.loads(value, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return value


def as_object(value: object) -> dict[str, object] | None:
    found = decoded(value)
    return found if isinstance(found, dict) else None


def wrapper_key(value: object) -> str | None:
    """`log`, for {"log": "..."}."""
    if isinstance(value, dict) and len(value) == 1:
        return next(filter(_WRAPPER.fullmatch, value), None)
    return None


def text_of(value: object, part: str) -> str:
    """A list gives a line for each item, and chat messages their words without reasoning."""
    match value:
        case None:
            return ""
        case str():
            return str(value)
        case bool():
            return str(value).lower()
        case Unreadable(cause):
            raise BadRow(f"the {part} {cause}")
        case [{"content": content}]:
            return text_of(content, part)
        case [{"role": _}, *_]:
            return "\n\n".join(_message(message, part) for message in value)
        case [*items]:
            return "\n".join(text_of(item, part) for item in items)
        case {"type": "text", "text": text} | {"role": _, "content": text}:
            return text_of(text, part)
        case {"type": "reasoning" | "thinking"}:
            return ""
        case {"type": "image" | "image_url" | "audio" | "video" | "document"}:
            raise BadRow(f"the {part} holds a picture or a recording. Give the text instead.")
        case dict() if key := wrapper_key(value):
            return text_of(value[key], part)
        case dict():
            texts = {key: text_of(inner, part) for key, inner in value.items()}
            return "\n".join(_labelled(key, text) for key, text in texts.items())
    return str(value)


def as_json(value: object, part: str) -> str:
    """A structure that is itself the text, such as a tool's reply in JSON."""

    def plain(value: object) -> object:
        match value:
            case Unreadable(cause):
                raise BadRow(f"a value in the {part} {cause}")
            case Unquoted() if _JSON_LITERAL.fullmatch(value):
                return json.loads(value)
            case dict():
                return {key: plain(inner) for key, inner in value.items()}
            case list():
                return [plain(item) for item in value]
        return value

    return json.dumps(plain(value), ensure_ascii=False, indent=2, default=str)


def cell_text(values: Mapping[str, object], part: str) -> tuple[str, bool]:
    """A part's text, and whether an export put an apostrophe before it so that it stays text.

    An export names those cells under `escaped`, so a log that starts with `'-x'` keeps its own.
    """
    text, escaped = text_of(values.get(part), part), values.get("escaped")
    if isinstance(escaped, str) and part in escaped.split() and text.startswith("'"):
        return text[1:], True
    return text, False


def check_not_error(text: str, part: str) -> None:
    if text in ERROR_VALUES:
        raise BadRow(
            f"the {part} is a spreadsheet's error value. Format the cell as text and fill it again."
        )


def _labelled(key: str, text: str) -> str:
    return f"{key}:\n{text}" if "\n" in text else f"{key}: {text}"


def _message(message: object, part: str) -> str:
    match message:
        case {"role": str(role), "content": content}:
            return f"{role}: {text_of(content, part)}"
    raise BadRow(f"a message in the {part} lacks its `role` or `content`. Add it.")
