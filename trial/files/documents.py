"""The shapes in which JSON and YAML hold a list of cases or answers."""

from collections.abc import Iterator
from dataclasses import replace

from trial.errors import Refused
from trial.files.columns import Columns, plain_name
from trial.files.records import MAX_CASES, TOO_MANY, Pairs, Row, Unreadable

_REPEATED = Unreadable("is given twice under the same key. Remove one, or start a new entry there.")
_LISTS = ("test", "sample", "example", "data", "dataset", "item", "record", "row")


def mapping(pairs: Pairs) -> dict[str, object]:
    """A dict in which the last of two equal keys does not silently win."""
    result = dict(pairs)
    if len(result) < len(pairs):
        for key, value in pairs:
            if result[key] != value:
                result[key] = _REPEATED
    return result


def rows_in(document: object, columns: Columns) -> Iterator[Row]:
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


def _no_list(columns: Columns) -> Refused:
    name = f"{columns.noun}s"
    return Refused(
        f"The file holds no single list of {name}. Give one, at its top or once under `{name}`."
    )


def _is_entry(value: object, columns: Columns) -> bool:
    return isinstance(value, dict) and columns.is_header(value)


def _holds_entries(value: object, columns: Columns) -> bool:
    return isinstance(value, list) and any(_is_entry(item, columns) for item in value)


def _by_bucket(document: dict[str, object], lists: list[str], columns: Columns) -> Iterator[Row]:
    for key, value in document.items():
        bucket = columns.bucket_named(key)
        if value is _REPEATED or (key in lists and bucket is None):
            raise _no_list(columns)
        if not (bucket and isinstance(value, list)):
            columns.see([key])
        elif len(lists) == 1 and plain_name(key).removesuffix("s") in ("log", "bug"):
            yield from _listed(value, "case")  # alone, `logs` is just a name for the list
        else:
            yield from (replace(row, bucket=bucket) for row in _listed(value, f"{bucket} case"))


def _listed(items: list[object], place: str) -> Iterator[Row]:
    if len(items) > MAX_CASES:
        raise Refused(TOO_MANY)
    return (as_row(place, n, item) for n, item in enumerate(items, 1) if item not in (None, {}))


def as_row(place: str, number: int, item: object) -> Row:
    if isinstance(item, dict):
        return Row(place, number, list(item.items()))
    if isinstance(item, Unreadable):
        return Row(place, number, fault=f"it {item.cause}")
    return Row(place, number, fault="it is not a set of keys and values. Write it as one.")
