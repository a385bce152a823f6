"""CSV and TSV, with any of the usual separators."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from trial.errors import Refused
from trial.files.columns import Columns
from trial.files.records import MAX_CASES, MAX_FILE_BYTES, TOO_MANY, Row
from trial.files.tables import (
    HEADER_WITHIN,
    check_width,
    no_header,
    repeats,
    table_row,
)

# Not str.splitlines, which also splits at characters that are part of a cell.
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)', re.IGNORECASE)
_TOP = 2**16  # characters in which to look for the header
_RAGGED = "it has more cells than the header. Put quotes around a cell that holds the separator."

csv.field_size_limit(MAX_FILE_BYTES)

_Numbered = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class _Layout:
    separator: str
    lines_above: int
    padded: bool  # typed as "bucket, input, outcome", or lined up with spaces


def read_delimited(text: str, columns: Columns) -> Iterator[Row]:
    layout = _find_layout(text, columns)
    records, broken = _split(text, layout, quoted=True)
    if broken and layout.separator == "\t":
        # Programs write TSV without quoting, so a quote at the start of a cell may be just text.
        plain, _ = _split(text, layout, quoted=False)
        if len({len(cells) for _, cells in plain}) == 1 and plain[0] == records[0]:
            records, broken = plain, None
    if records:
        yield from _rows(records, columns)
    if broken:
        yield broken


def _find_layout(text: str, columns: Columns) -> _Layout:
    lines = _LINE.findall(text[:_TOP])
    declared = _SEPARATOR_LINE.match(text)
    separators = ",;\t|" + (declared[1].strip('"') if declared else "")
    seen = []
    for start in range(min(HEADER_WITHIN, len(lines))):
        splits = {
            separator: next(csv.reader(lines[start:], delimiter=separator))
            for separator in separators
        }
        separator, names = max(
            splits.items(), key=lambda split: (len(columns.parts_named(split[1])), len(split[1]))
        )
        if columns.is_header(names):
            padded = all(name != name.strip() for name in names[1:-1] or names[1:])
            return _Layout(separator, start, padded)
        seen.append(names)
    raise no_header(seen, columns)


def _split(text: str, layout: _Layout, *, quoted: bool) -> tuple[_Numbered, Row | None]:
    """The header and each row that holds something, up to the first broken quote."""
    reader = csv.reader(
        (line[0] for line in islice(_LINE.finditer(text), layout.lines_above, None)),
        delimiter=layout.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=layout.padded,
        strict=True,  # or an unclosed quote swallows the rows after it without a word
    )
    # Rows are numbered as in a spreadsheet, which hides the `sep=` line.
    number = layout.lines_above - 1 if _SEPARATOR_LINE.match(text) else layout.lines_above
    line = layout.lines_above
    records: _Numbered = []
    try:
        for cells in reader:
            number, line = number + 1, layout.lines_above + reader.line_num
            if not any(cell.strip() for cell in cells):
                continue
            if layout.padded:
                cells = [cell.strip(" ") for cell in cells]
            if not records or not repeats(records[0][1], cells):
                records.append((number, cells))
            if quoted and len(records) > MAX_CASES + 1:
                raise Refused(TOO_MANY)
    except csv.Error:
        fault = (
            f"a quote on or after line {line + 1} is not closed where its cell ends, so the rows "
            'after it cannot be read. Close it, and write a quote inside a cell twice ("").'
        )
        return records, Row("row", number + 1, fault=fault)
    return records, None


def _rows(records: _Numbered, columns: Columns) -> Iterator[Row]:
    (_, header), *body = records
    names = {index: name.strip() for index, name in enumerate(header) if name.strip()}
    check_width(len(names))
    width = max(names) + 1
    # An empty cell too many is a stray separator at the end of the line, unless the last column
    # may be empty and other rows do without: then a separator in a cell has shifted the rest.
    last_part, _ = columns.lookup(header[width - 1]) or ("", 0)
    may_trail = last_part in columns.required or all(len(cells) > len(header) for _, cells in body)
    for number, cells in body:
        if len(cells) > len(header) and (not may_trail or "".join(cells[width:]).strip()):
            yield Row("row", number, fault=_RAGGED)
        else:
            pairs = [(name, cells[i] if i < len(cells) else "") for i, name in names.items()]
            yield table_row("row", number, pairs, columns)
