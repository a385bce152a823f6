"""Where a value starts and ends, whatever the syntax around it."""

import re
from typing import NamedTuple

from trial.secrets.view import REACH

_CLOSERS = {"“": "”", "‘": "’", "«": "»", "„": "“"}
_OPENING = re.compile(r"""(?:[bruLN@$]|br)?(\"\"\"|'''|\\{0,7}["'`]|[“‘«„])""")
_UNQUOTED_END = re.compile(
    r"""(?x) \s | [　-鿿，”»’\0] | </ | /> | \]\]> | \\{0,7}["'`](?![A-Za-z0-9])
    | [&;,|][A-Za-z_][\w.-]{0,30}=(?!=|\s|$) | ,[a-z_]{2,30}: | ,\\{0,7}["'] | [)\]}][,;]
    | ;[A-Z][a-z]{1,15}(?:\ [A-Za-z]{2,15}){1,2}= | \\$ | \\\s"""
)
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}


class Value(NamedTuple):
    start: int
    end: int
    text: str  # no more than REACH characters: enough to judge it by
    quoted: bool


def read(text: str, start: int) -> Value:
    """The value that starts here. Call `finish` on it once it has proved to be a secret."""
    if opening := _OPENING.match(text, start):
        start = opening.end()
        line = text[start : start + REACH].partition("\n")[0].rstrip("\r")
        length = _closing(line, _CLOSERS.get(opening[1], opening[1]))
        if length is not None:
            return Value(start, start + length, line[:length], True)
        if start + len(line) == len(text) and re.fullmatch(r"\w[^,;()]{0,60}", line):
            return Value(start, len(text), line, True)  # a message cut inside the quotes
    stop = _UNQUOTED_END.search(text, start, start + REACH)
    value = text[start : stop.start() if stop else start + REACH]
    if len(value) < REACH:
        value = _trimmed(value)
    return Value(start, start + len(value), value, False)


def finish(text: str, value: Value) -> int:
    """The true end of a value that may run on beyond reach."""
    if len(value.text) < REACH:
        return value.end
    stop = _UNQUOTED_END.search(text, value.end)
    return value.end + len(text[value.end : stop.start() if stop else None].rstrip(".,;)]}"))


def _closing(line: str, quote: str) -> int | None:
    index = line.find(quote)
    while index > 0:
        following = line[index + len(quote) : index + len(quote) + 1]
        if line[index - 1] != "\\" and not (following.isascii() and following.isalnum()):
            break
        index = line.find(quote, index + 1)
    return index if index >= 0 else None


def _trimmed(value: str) -> str:
    """Without the punctuation of the sentence or the brackets around it."""
    while value and not value.endswith("..."):
        last = value[-1]
        unpaired = last in _BRACKETS and value.count(last) > value.count(_BRACKETS[last])
        if not unpaired and last not in ".,;:":
            break
        value = value[:-1]
    return value
