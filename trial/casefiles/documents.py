"""JSON, JSON Lines, and the shapes in which they and YAML hold cases."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from trial.buckets import parse_bucket
from trial.casefiles.columns import parts_named, plain_name
from trial.casefiles.promptfoo import with_defaults
from trial.casefiles.records import MAX_CASES, TOO_MANY, Pairs, Row, Unreadable
from trial.errors import Refused

MAX_DEPTH = 40
TOO_DEEP = f"The file is nested more than {MAX_DEPTH} levels deep. Give a plain list of cases."

# Reads the tests that a promptfoo configuration keeps in another file.
Include = Callable[[Row, str], Iterable[Row]]

_REPEATED = Unreadable("is given twice under the same key. Remove one, or start a new case there.")
_LISTS = ("case", "test", "sample", "example", "data", "dataset", "item", "record", "row")
_NO_LIST = (
    "The file holds no single list of cases. Give a list in which each case has an `input` and "
    "an `outcome`, at the top of the file or once under `cases`."
)
_NOT_A_CASE = "it is not a set of keys and values. Give it an `input` and an `outcome`."


def mapping(pairs: Pairs) -> dict[str, object]:
    """A dict in which the last of two equal keys does not silently win."""
    result = dict(pairs)
    if len(result) < len(pairs):
        for key, value in pairs:
            if result[key] != value:
                result[key] = _REPEATED
    return result


def read_json(text: str, *, by_line: bool, include: Include) -> Iterator[Row]:
    """Either suffix is used for either layout, so the content decides."""
    decoder = _decoder()
    try:
        document = decoder.decode(text)
    except json.JSONDecodeError as error:
        if text.lstrip().startswith("[") or not (by_line or error.msg == "Extra data"):
            raise Refused(
                f"The file is not valid JSON at line {error.lineno}, column {error.colno}: "
                f"{_cause(error)}"
            ) from None
        return _lines(text, decoder)
    return rows_in(document, include)


def _decoder() -> json.JSONDecoder:
    objects = 0

    def counted(pairs: Pairs) -> dict[str, object]:
        nonlocal objects
        if (objects := objects + 1) > 50 * MAX_CASES:
            raise Refused(TOO_MANY)
        return mapping(pairs)

    # Numbers stay as written (1.10), and NaN is how pandas writes an empty cell.
    return json.JSONDecoder(
        object_pairs_hook=counted,
        parse_int=str,
        parse_float=str,
        parse_constant=lambda _: None,
        strict=False,
    )


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 2]
    if "escape" in error.msg:
        return "a backslash stands alone. Write it twice."
    if "Unterminated" in error.msg or not rest:
        return "it ends too early. Close the open quote or bracket."
    if rest in ("//", "/*") or rest[0] == "#":
        return "JSON has no comments. Remove it."
    if rest[0] in "]}" and "delimiter" not in error.msg:
        return "a comma stands before a closing bracket. Remove it."
    return "a comma, a colon or a double quote is missing or out of place. Correct it."


def _lines(text: str, decoder: json.JSONDecoder) -> Iterator[Row]:
    # jq spreads each object over several lines, from a brace in the first column.
    spread = re.match(r"\s*\{\r?\n", text)
    number, counted_to = 1, 0
    for entry in re.finditer(r"(?ms)^\{.*?(?=^\{|\Z)" if spread else r"\S[^\r\n]*", text):
        number += text.count("\n", counted_to, entry.start())
        counted_to = entry.start()
        try:
            yield _row("line", number, decoder.decode(entry[0].rstrip().removesuffix(",")))
        except json.JSONDecodeError as error:
            yield Row("line", number, fault=f"not valid JSON: {_cause(error)}")


def rows_in(document: object, include: Include) -> Iterator[Row]:
    if isinstance(document, list):
        yield from _listed(document, "case")
    elif not isinstance(document, dict):
        raise Refused(_NO_LIST)
    elif "tests" in document and not _is_case(document):
        yield from _tests(document["tests"], document.get("defaultTest"), include)
    elif _is_case(document):
        yield _row("case", 1, document)
    elif any(parse_bucket(key) and _holds_cases(value) for key, value in document.items()):
        yield from _by_bucket(document)
    elif (
        document
        and all(isinstance(value, dict) for value in document.values())
        and any(map(_is_case, document.values()))
    ):
        yield from _listed([{"ref": key} | case for key, case in document.items()], "case")
    else:
        yield from rows_in(_inner(document), include)


def _is_case(value: object) -> bool:
    return isinstance(value, dict) and (
        "vars" in value or parts_named(value) >= {"input", "outcome"}
    )


def _holds_cases(value: object) -> bool:
    return isinstance(value, list) and any(map(_is_case, value))


def _inner(document: dict[str, object]) -> object:
    """The one value that holds the cases, beside a version, a name and the like."""
    found = [value for value in document.values() if _holds_cases(value)] or [
        value for key, value in document.items() if plain_name(key).removesuffix("s") in _LISTS
    ]
    if len(found) == 1:
        return found[0]
    if not found and parts_named(document) & {"input", "outcome"}:
        return [document]  # a lone case, whose missing part is then named
    raise Refused(_NO_LIST)


def _by_bucket(document: dict[str, object]) -> Iterator[Row]:
    lists = {key: value for key, value in document.items() if _holds_cases(value)}
    for key, value in document.items():
        bucket = parse_bucket(key)
        if value is _REPEATED or (key in lists and bucket is None):
            raise Refused(_NO_LIST)
        if bucket and isinstance(value, list):
            if len(lists) == 1 and plain_name(key).removesuffix("s") in ("log", "bug"):
                yield from _listed(value, "case")  # alone, `logs` is just a name for the list
            else:
                yield from (replace(row, bucket=bucket) for row in _listed(value, f"{bucket} case"))


def _tests(tests: object, defaults: object, include: Include) -> Iterator[Row]:
    for number, test in enumerate(tests if isinstance(tests, list) else [tests], 1):
        if not isinstance(test, str):
            yield _row("test", number, with_defaults(test, defaults))
            continue
        for row in include(Row("test", number), test):
            if "vars" in (included := dict(row.pairs)):
                yield _row(row.place, row.number, with_defaults(included, defaults))
            else:
                yield row


def _listed(items: list[object], place: str) -> Iterator[Row]:
    if len(items) > MAX_CASES:
        raise Refused(TOO_MANY)
    return (_row(place, n, item) for n, item in enumerate(items, 1) if item not in (None, {}))


def _row(place: str, number: int, item: object) -> Row:
    if isinstance(item, dict):
        return Row(place, number, list(item.items()))
    return Row(place, number, fault=_NOT_A_CASE)
