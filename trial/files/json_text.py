"""Read JSON and JSON Lines, with the comments and trailing commas that people leave in them."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

import jsonc

from trial.errors import Refused
from trial.files.documents import as_row, mapping
from trial.files.records import MAX_CASES, TOO_MANY, Pairs, Row, Unquoted

_MAX_OBJECTS = 200 * MAX_CASES
_STRING_OR_HASH = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|#')


class JsonLines(Exception):
    """The text holds one value after another."""


def load_json(text: str, *, by_line: bool = False) -> object:
    """Either suffix is used for either layout, so the content decides."""
    try:
        return _parse(text)
    except json.JSONDecodeError as error:
        if not text.lstrip().startswith("[") and (by_line or error.msg == "Extra data"):
            raise JsonLines from None
        at = f"line {error.lineno}, column {error.colno}"
        raise Refused(f"The file is not valid JSON at {at}: {_cause(error)}") from None


def json_lines(text: str) -> Iterator[Row]:
    # jq spreads each object over several lines, from a brace in the first column.
    spread = re.match(r"\s*\{\r?\n", text)
    number, counted_to = 1, 0
    for entry in re.finditer(r"(?s)\S.*?(?=\n\{|\Z)" if spread else r"\S[^\r\n]*", text):
        number += text.count("\n", counted_to, entry.start())
        counted_to = entry.start()
        try:
            # In a list, a comma after the object is a trailing one, and a comment gives no item.
            items: Any = _parse(f"[{entry[0]}\n]")
        except json.JSONDecodeError as error:
            yield Row("line", number, fault=f"not valid JSON: {_cause(error)}")
        else:
            yield from (as_row("line", number, item) for item in items if item not in ([], {}))


def _parse(text: str) -> object:
    objects = count()

    def counted(pairs: Pairs) -> dict[str, object]:
        if next(objects) > _MAX_OBJECTS:
            raise Refused(TOO_MANY)
        return mapping(pairs)

    # Numbers stay as written (1.10), and NaN is how pandas writes an empty cell.
    options: dict[str, Any] = {"parse_int": Unquoted, "parse_float": Unquoted, "strict": False}
    options |= {"parse_constant": lambda _: None, "object_pairs_hook": counted}
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        if not text.startswith(("/", "#", ",", "]", "}"), error.pos):
            raise  # no comment or trailing comma is at fault, and json is far quicker
        if text.startswith("#", error.pos):
            text = _STRING_OR_HASH.sub(lambda found: found[1] or "//", text)
    return jsonc.loads(text, **options)


def _cause(error: json.JSONDecodeError) -> str:
    if "escape" in error.msg:
        return "a backslash stands alone. Write it twice."
    if "Unterminated" in error.msg or error.pos >= len(error.doc.rstrip("]\n")):
        return "it ends too early. Close the open quote or bracket."
    return "a comma, a colon or a straight double quote is missing or out of place. Correct it."
