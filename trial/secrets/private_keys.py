"""Private key blocks: whole, cut at either end, indented, quoted or stamped line by line.

The BEGIN and END lines stay, since the kind of key is evidence. They also let a later message
be read as the rest of the block.
"""

import re
from collections.abc import Iterator

from trial.secrets import values
from trial.secrets.spans import PLACEHOLDER, Kind, Span
from trial.secrets.view import REACH, View


def _loose(words: str) -> str:
    """A message may end anywhere in these words."""
    return r"\s?".join(words.replace(" ", ""))


# Telegram's clients turn "--" into a dash.
_EDGE = re.compile(
    rf"(?:({_loose('BEGIN')})|{_loose('END')})\s"
    rf"(?:[A-Z0-9\s]{{0,30}}{_loose('PRIVATE KEY')}(?:\sBLOCK)?|OpenVPN Static key V1)"
    r"\s?[-—–]{1,5}|(Private-Lines): \d+"
)
_BASE64 = r"[A-Za-z0-9+/=]"
_ROW = re.compile(rf"\[PRIVATE_KEY_\d+\]|{_BASE64}++")
_LAST_ROW = re.compile(rf"""(?<![^\s"'>|#:\]-])(\[PRIVATE_KEY_\d+\]|{_BASE64}++)[\s"'\\,+]*+$""")
_HEADER = re.compile(r"(?:Proc-Type|DEK-Info|Version|Comment): ")
_FULL_ROW = 40
# Lines of other output may stand between the rows of a block.
_MOST_STRAY_LINES = 3

Rows = list[tuple[int, int]]


def find(view: View) -> Iterator[Span]:
    text = view.plain
    unbroken = text.replace("\n", "")
    if not any(word in unbroken for word in ("PRIVATE", "Private-Lines", "Static key")):
        return
    edges = list(_EDGE.finditer(text))
    for index, edge in enumerate(edges):
        previous = edges[index - 1] if index else None
        following = edges[index + 1] if index + 1 < len(edges) else None
        if edge.lastindex:
            closed = following is not None and not following.lastindex
            rows = _rows_after(
                text, edge.end(), following.start() if following else len(text), closed
            )
        elif previous is None or not previous.lastindex:
            rows = _rows_before(text, previous.end() if previous else 0, edge.start())
        else:
            continue
        body = [text[start:end] for start, end in rows]
        whole = next(filter(PLACEHOLDER.fullmatch, body), "".join(body))
        yield from (Span(start, end, Kind.PRIVATE_KEY, whole) for start, end in rows)


def _is_body(row: str, shortest: int = _FULL_ROW) -> bool:
    return row[0] == "[" or (len(row) >= shortest and not values.is_wordy(row))


def _last_row(line: str) -> re.Match[str] | None:
    return _LAST_ROW.search(line, max(0, len(line) - REACH))


def _rows_after(text: str, start: int, end: int, closed: bool) -> Rows:
    first, *lines = text[start:end].split("\n")
    # A block pasted into one line has spaces, or nothing, between its rows.
    inline = [m for m in _ROW.finditer(first) if _is_body(m[0], 16)]
    if inline and closed and not lines:
        inline += _ROW.finditer(first, inline[-1].end())
    rows = [(start + m.start(), start + m.end()) for m in inline]
    at, stray = start + len(first) + 1, 0
    for number, line in enumerate(lines, 1):
        final = closed and number >= len(lines) - 2
        found = _rows_in(line.rstrip("-—–") if final else line, stray == 0, final and bool(rows))
        rows += [(at + left, at + right) for left, right in found]
        if found:
            stray = 0
        elif line.strip("-—– \t\r") and not _HEADER.search(line):
            stray += 1
            if stray > _MOST_STRAY_LINES * (10 if closed else 1):
                break
        at += len(line) + 1
    return rows


def _rows_in(line: str, adjacent: bool, final: bool) -> Rows:
    """The key's part of a line; a short row counts only right after another."""
    if _HEADER.search(line):
        return []
    full = [m for m in _ROW.finditer(line) if _is_body(m[0])]
    if full:
        return [
            m.span() for m in full if (adjacent and m[0] == line.strip()) or not values.is_hex(m[0])
        ]
    last = _last_row(line)
    if not last or not adjacent:
        return []
    row = last[1]
    if row == line.strip():
        word = row.isdigit() or (row.isalpha() and values.is_wordy(row))
        return [last.span(1)] if final or not word else []
    padded = len(row) % 4 == 0 and (final or row.endswith("="))
    mixed = len(row) >= 8 and re.search(r"[a-z]", row) and re.search(r".[A-Z].*[A-Z0-9]", row)
    cut = (mixed or _is_body(row, 12)) and not values.is_hex(row) and "=" not in row.rstrip("=")
    return [last.span(1)] if padded or cut else []


def _rows_before(text: str, start: int, end: int) -> Rows:
    """A log's tail may begin in the middle of a key."""
    rows: Rows = []
    for line in reversed(text[start:end].split("\n")):
        end -= len(line)
        last = _last_row(line.rstrip("-—–"))
        if last and (_is_body(last[1], 16) or (not rows and last[1] == line.strip())):
            rows.append((end + last.start(1), end + last.end(1)))
        elif rows or (end + len(line) < len(text) and text[end + len(line)] == "\n"):
            break
        end -= 1
    return rows[::-1] if any(right - left >= 15 for left, right in rows) else []
