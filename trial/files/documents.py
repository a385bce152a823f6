"""Read JSON and JSON Lines, and find the entries in a document of JSON or YAML."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from trial.errors import Refused
from trial.files.columns import Columns, plain_name
from trial.files.rows import MAX_CASES, TOO_MANY, FileRow, Pairs, Unquoted, Unreadable

MAX_VALUES = 200 * MAX_CASES

_REPEATED = Unreadable("is given twice under the same key. Remove one, or start a new entry there.")
_LISTS = ("test", "sample", "example", "data", "dataset", "item", "record", "row")
_COMMENT = r"(?://|\#)[^\n]*+ | /\*.*?(?:\*/|\Z)"
# Group 1 is a stretch of plain JSON. Anything else is a comment or a trailing comma.
_JSON = re.compile(
    rf"""( (?: "(?:[^"\\]++|\\.)*+"? | [^"/\#,]++ | ,(?! (?:\s++|{_COMMENT})*+ [\]}}]) )++ )
    | {_COMMENT} | ,""",
    re.VERBOSE | re.DOTALL,
)

RowsIn = Callable[[Any], Iterable[FileRow]]  # finds the rows in one document


def rows_in(document: object, columns: Columns) -> Iterator[FileRow]:
    """The shapes in which a document holds a list of cases or answers."""
    if isinstance(document, list):
        return _listed(document, columns.noun)
    if not isinstance(document, dict):
        raise _no_list(columns)
    lists = [key for key, value in document.items() if _holds_entries(value, columns)]
    if any(map(columns.bucket_named, lists)):
        return _by_bucket(document, lists, columns)
    if not lists and columns.is_header(document):
        if all(isinstance(value, list) for value in document.values()):
            raise _no_list(columns)  # a table by columns, whose cases must not be run together
        return _listed([document], columns.noun)
    if not lists and any(_is_entry(value, columns) for value in document.values()):
        by_id = [{"ref": key} | c if isinstance(c, dict) else c for key, c in document.items()]
        return _listed(by_id, columns.noun)
    lists = lists or [
        key
        for key, value in document.items()
        if plain_name(key).removesuffix("s") in (columns.noun, *_LISTS)
        and not isinstance(value, str | None)
    ]
    if not lists:
        return _listed([document], columns.noun)  # a lone case, whose missing part is then named
    if len(lists) > 1:
        raise _no_list(columns)
    columns.see(key for key in document if key not in lists)
    return rows_in(document[lists[0]], columns)


def as_row(place: str, number: int, item: object) -> FileRow:
    if isinstance(item, dict):
        return FileRow(place, number, list(item.items()))
    if isinstance(item, Unreadable):
        return FileRow(place, number, fault=f"it {item.cause}")
    return FileRow(place, number, fault="it is not a set of keys and values. Write it as one.")


def _no_list(columns: Columns) -> Refused:
    name = f"{columns.noun}s"
    return Refused(
        f"The file holds no single list of {name}. Give one, at its top or once under `{name}`."
    )


def _is_entry(value: object, columns: Columns) -> bool:
    return isinstance(value, dict) and columns.is_header(value)


def _holds_entries(value: object, columns: Columns) -> bool:
    return isinstance(value, list) and any(_is_entry(item, columns) for item in value)


def _by_bucket(
    document: dict[str, object], lists: list[str], columns: Columns
) -> Iterator[FileRow]:
    for key, value in document.items():
        bucket = columns.bucket_named(key)
        if value is _REPEATED or (key in lists and bucket is None):
            raise _no_list(columns)
        if not (bucket and isinstance(value, list)):
            columns.see([key])
        elif len(lists) == 1 and plain_name(key).removesuffix("s") in ("log", "bug"):
            yield from _listed(value, "case")  # alone, `logs` is just a name for the list
        else:
            yield from (row._replace(bucket=bucket) for row in _listed(value, f"{bucket} case"))


def _listed(items: list[object], place: str) -> Iterator[FileRow]:
    if len(items) > MAX_CASES:
        raise Refused(TOO_MANY)
    return (as_row(place, n, item) for n, item in enumerate(items, 1) if item not in (None, {}))


def mapping(pairs: Pairs) -> dict[str, object]:
    """A dict in which the last of two equal keys does not silently win."""
    result = dict(pairs)
    if len(result) < len(pairs):
        for key, value in pairs:
            if result[key] != value:
                result[key] = _REPEATED
    return result


def json_rows(text: str, find: RowsIn, *, by_line: bool) -> Iterable[FileRow]:
    """Either suffix is used for one value and for a value a line, so the content decides."""
    try:
        return find(_parse(text))
    except json.JSONDecodeError as error:
        if error.doc.lstrip().startswith("[") or not (by_line or error.msg == "Extra data"):
            raise _not_json(error) from None
    return _json_lines(text)


def load_json(text: str) -> Any:
    try:
        return _parse(text)
    except json.JSONDecodeError as error:
        raise _not_json(error) from None


def _json_lines(text: str) -> Iterator[FileRow]:
    # jq spreads each object over several lines, from a brace in the first column.
    spread = re.match(r"\s*\{\r?\n", text)
    number, counted_to = 1, 0
    for entry in re.finditer(r"(?s)\S.*?(?=\n\{|\Z)" if spread else r"\S[^\r\n]*", text):
        number += text.count("\n", counted_to, entry.start())
        counted_to = entry.start()
        try:
            # In a list, a comma after the object is a trailing one, and a comment gives no item.
            items = _parse(f"[{entry[0]}\n]")
        except json.JSONDecodeError as error:
            yield FileRow("line", number, fault=f"not valid JSON: {_cause(error)}")
        else:
            yield from (as_row("line", number, item) for item in items if item not in ([], {}))


def _parse(text: str) -> Any:
    objects = count()

    def counted(pairs: Pairs) -> dict[str, object]:
        if next(objects) > MAX_VALUES:
            raise Refused(TOO_MANY)
        return mapping(pairs)

    return json.loads(
        _JSON.sub(lambda found: found[1] or "\n" * found[0].count("\n") or " ", text),
        parse_int=Unquoted,
        parse_float=Unquoted,
        parse_constant=lambda _: None,  # NaN is how pandas writes an empty cell
        object_pairs_hook=counted,
        strict=False,
    )


def _not_json(error: json.JSONDecodeError) -> Refused:
    at = f"line {error.lineno}, column {error.colno}"
    return Refused(f"The file is not valid JSON at {at}: {_cause(error)}")


def _cause(error: json.JSONDecodeError) -> str:
    if "escape" in error.msg:
        return "a backslash stands alone. Write it twice."
    if "Unterminated" in error.msg or error.pos >= len(error.doc.rstrip("]\n")):
        return "it ends too early. Close the open quote or bracket."
    return "a comma, a colon or a straight double quote is missing or out of place. Correct it."
