"""Read CSV, TSV and xlsx: rows under a header that stands somewhere near the top."""

import csv
import io
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from trial.errors import Refused
from trial.files.columns import Columns, is_name_like, no_column, plain_name
from trial.files.rows import MAX_CASES, MAX_FILE_BYTES, TOO_MANY, FileRow, Unreadable, is_blank

_HEADER_WITHIN = 50  # rows; a title and notes may stand above the header
_MAX_COLUMNS = 500
# Not str.splitlines, which also splits at characters that are part of a cell.
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)', re.IGNORECASE)
_TOP = 2**16  # characters in which to look for the header
_RAGGED = "it has more cells than the header. Put quotes around a cell that holds the separator."
# Time goes by XML tags, not bytes. This allows the most cases with some 30 columns each.
_MAX_TAGS = 200 * MAX_CASES
_TOO_MANY_CELLS = "The workbook has too many cells. Copy the rows into a new one, or save as CSV."
_NO_VALUE = Unreadable(
    "is a formula with no saved value. Format the cell as text and paste it again, "
    "or open and save the file in a spreadsheet."
)
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")  # how Excel stores CR and its like
_MERGED = re.compile(rb"mergeCell ref=[\"']([A-Z0-9:]+)")

csv.field_size_limit(MAX_FILE_BYTES)

_Cells = dict[int, Any]  # by column


class Sheet(NamedTuple):
    number: int
    name: str
    is_visible: bool
    rows: dict[int, _Cells]  # those that hold something, by number

    def top(self) -> dict[int, list[str]]:
        """The texts of the rows that could be the header."""
        first = islice(self.rows.items(), _HEADER_WITHIN)
        return {number: [*_names(cells).values()] for number, cells in first}

    def text(self) -> str:
        rows = (cells.values() for cells in self.rows.values())
        return "\n".join("\t".join(cell for cell in row if isinstance(cell, str)) for row in rows)


def read_delimited(text: str, columns: Columns) -> Iterator[FileRow]:
    start, separator, names = _find_header(text, columns)
    header = _header(dict(enumerate(names)))
    body, broken = _split(text, start, separator, names, csv.QUOTE_MINIMAL)
    if broken and separator == "\t":
        # Programs write TSV without quoting, so a quote at the start of a cell may be just text.
        # Only a failed reading shows that: a quoted stack trace also has a tab in every line.
        plain, _ = _split(text, start, separator, names, csv.QUOTE_NONE)
        if all(len(cells) == len(names) for cells in plain.values()):
            body, broken = plain, None
    # An empty cell too many is a stray separator at the end of the line, unless the last column
    # may be empty and other rows do without: then a separator in a cell has shifted the rest.
    last_part, _ = columns.lookup(header[max(header)]) or ("", 0)
    may_trail = last_part in columns.required or all(len(c) > len(names) for c in body.values())
    for number, cells in body.items():
        if len(cells) > len(names) and (not may_trail or "".join(cells[max(header) + 1 :]).strip()):
            yield FileRow("row", number, fault=_RAGGED)
        else:
            yield _row("row", number, header, dict(enumerate(cells)), columns)
    if broken:
        yield broken


def _find_header(text: str, columns: Columns) -> tuple[int, str, list[str]]:
    """The lines above it, its separator and its names. The separator is the one that gives most."""
    lines, declared = _LINE.findall(text[:_TOP]), _SEPARATOR_LINE.match(text)
    separators = ",;\t|" + (declared[1].strip('"') if declared else "")
    seen = []
    for start in range(min(_HEADER_WITHIN, len(lines))):
        splits = ((each, next(csv.reader(lines[start:], delimiter=each))) for each in separators)
        separator, names = max(splits, key=lambda s: (len(columns.parts_named(s[1])), len(s[1])))
        if columns.is_header(names):
            return start, separator, names
        seen.append(names)
    raise _no_header(seen, columns)


def _split(
    text: str, start: int, separator: str, names: list[str], quoting: Any
) -> tuple[dict[int, list[str]], FileRow | None]:
    """The rows under the header that hold something, up to the first broken quote."""
    # Typed as "bucket, input, outcome", or lined up with spaces.
    is_padded = all(name != name.strip() for name in names[1:-1] or names[1:])
    reader = csv.reader(
        (line[0] for line in islice(_LINE.finditer(text), start, None)),
        delimiter=separator,
        quoting=quoting,
        skipinitialspace=is_padded,
        strict=True,  # or an unclosed quote swallows the rows after it without a word
    )
    # Rows are numbered as in a spreadsheet, which hides the `sep=` line.
    number, line = start - 1 if _SEPARATOR_LINE.match(text) else start, start
    body: dict[int, list[str]] = {}
    try:
        for cells in reader:
            number, line = number + 1, start + reader.line_num
            if _is_entry(names, cells):
                body[number] = [cell.strip(" ") for cell in cells] if is_padded else cells
            if len(body) > MAX_CASES:
                raise Refused(TOO_MANY)
    except csv.Error:
        fault = (
            f"a quote on or after line {line + 1} is not closed where its cell ends, so the rows "
            'after it cannot be read. Close it, and write a quote inside a cell twice ("").'
        )
        return body, FileRow("row", number + 1, fault=fault)
    return body, None


def read_workbook(sheets: list[Sheet], columns: Columns) -> Iterator[FileRow]:
    columns.see(f"hidden sheet {sheet.name}" for sheet in sheets if not sheet.is_visible)
    tables = _with_headers([sheet for sheet in sheets if sheet.is_visible], columns)
    # One sheet called "Logs" says nothing; a sheet for each bucket does.
    by_bucket = len(tables) > 1 and all(columns.bucket_named(sheet.name) for sheet, _ in tables)
    for sheet, header_row in tables:
        header = _header(sheet.rows[header_row])
        place = f"sheet {sheet.number} row" if len(tables) > 1 else "row"
        bucket = columns.bucket_named(sheet.name) if by_bucket else None
        for number, cells in sheet.rows.items():
            if number > header_row and _is_entry(header.values(), [*map(cells.get, header)]):
                yield _row(place, number, header, cells, columns)._replace(bucket=bucket)


def _names(cells: _Cells) -> _Cells:
    texts = ((at, cell.strip()) for at, cell in cells.items() if isinstance(cell, str))
    return {at: name for at, name in texts if name}


def _row(place: str, number: int, header: _Cells, cells: _Cells, columns: Columns) -> FileRow:
    pairs = [(name, cells.get(column, "")) for column, name in header.items()]
    filled = [cell if isinstance(cell, str) else "" for _, cell in pairs if not is_blank(cell)]
    if all(map(columns.lookup, filled)) and columns.is_header(filled):
        return FileRow(place, number, fault="it is a second header, unlike the first. Keep one.")
    return FileRow(place, number, pairs)


def _header(cells: _Cells) -> _Cells:
    if len(names := _names(cells)) > _MAX_COLUMNS:
        raise Refused(f"The table has more than {_MAX_COLUMNS} columns. Remove those not needed.")
    return names


def _is_entry(header: Iterable[str], cells: Sequence[object]) -> bool:
    """Not empty, nor the header once more, as in files that were joined or laid out for print."""
    is_header = len(cells) >= 2 and all(
        isinstance(cell, str) and plain_name(cell) == plain_name(name)
        for name, cell in zip(header, cells, strict=False)
        if name
    )
    return not (is_header or all(map(is_blank, cells)))


def _no_header(top: Iterable[Iterable[str]], columns: Columns, where: str = "The file") -> Refused:
    """Name what the likeliest header lacks: the first full row, if it is made of names."""
    rows = [[cell for cell in row if cell.strip()] for row in top]
    widest = max(map(len, rows), default=0)
    for row in rows:
        if len(row) >= max(2, widest / 2):
            parts = columns.parts_named(row)
            is_a_case = not parts and any(map(columns.bucket_named, row))
            if len(parts) >= 2 or (sum(map(is_name_like, row)) >= 0.8 * len(row) and not is_a_case):
                return no_column(columns.missing(row), row, where)
    return no_column(columns.required, [], where)


def _with_headers(sheets: list[Sheet], columns: Columns) -> list[tuple[Sheet, int]]:
    """The sheets that have a header, and its row. Others hold notes, lists or sums."""
    tables, others = [], []
    for sheet in sheets:
        headers = (number for number, names in sheet.top().items() if columns.is_header(names))
        if header_row := next(headers, None):
            tables.append((sheet, header_row))
        elif sheet.rows:
            others.append(sheet)
    if not tables:
        raise _no_header([names for sheet in sheets for names in sheet.top().values()], columns)
    known = {plain_name(name) for sheet, row in tables for name in sheet.top()[row]} - {""}
    for sheet in others:
        for names in sheet.top().values():
            # A sheet with columns like the others' holds cases too, and must not be passed over.
            if len(known & {*map(plain_name, names)}) >= 2 and len(columns.missing(names)) == 1:
                raise _no_header([names], columns, f"Sheet {sheet.number}")
    columns.see(f"sheet {sheet.name}" for sheet in others)
    return tables


def sheets(data: bytes, parts: Iterable[bytes]) -> list[Sheet]:
    """`parts` are the files inside the workbook."""
    if sum(part.count(b"<") for part in parts) > _MAX_TAGS:
        raise Refused(_TOO_MANY_CELLS)
    with warnings.catch_warnings(action="ignore"):  # they are about styles, and may quote a cell
        return list(_streamed(data))


def _streamed(data: bytes) -> Iterator[Sheet]:
    """openpyxl's other mode makes an object for each cell up to the farthest one."""
    from openpyxl import load_workbook  # slow to load, and most commands need none

    @cache
    def opened(*, values: bool) -> Any:
        return load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)

    for number, sheet in enumerate(opened(values=False).worksheets, 1):
        rows = _filled_rows(sheet)
        if any(_NO_VALUE in cells.values() for cells in rows.values()):
            for row, cells in _filled_rows(opened(values=True)[sheet.title]).items():
                rows[row] |= cells
        _fill_merged(rows, sheet._get_source().read())
        yield Sheet(number, sheet.title, sheet.sheet_state == "visible", rows)


def _filled_rows(sheet: Any) -> dict[int, _Cells]:
    sheet.reset_dimensions()  # the size that a sheet claims may be wrong either way
    rows: dict[int, _Cells] = {}
    for cells in sheet.iter_rows():
        for cell in cells:
            if cell.value is not None or cell.data_type == "str":  # a formula that gave ""
                rows.setdefault(cell.row, {})[cell.column] = _value(cell)
    return rows


def _value(cell: Any) -> object:
    match cell.value:
        case _ if cell.data_type == "f":
            return _NO_VALUE
        case str() | None:
            return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), cell.value or "")
        case bool():
            return str(cell.value).upper()
        case float():
            return f"{cell.value:.15g}"  # the digits that Excel shows
        case datetime():
            return cell.value.isoformat(sep=" ").removesuffix(" 00:00:00")
    return str(cell.value)


def _fill_merged(rows: dict[int, _Cells], xml: bytes) -> None:
    """A bucket merged down several rows belongs to each. A streamed sheet does not list these."""
    from openpyxl.worksheet.cell_range import CellRange

    numbers = sorted(rows)
    for merged in (CellRange(found.decode()) for found in _MERGED.findall(xml)):
        if (value := rows.get(merged.min_row, {}).get(merged.min_col)) is not None:
            first, last = (bisect_right(numbers, n) for n in (merged.min_row, merged.max_row))
            for number in numbers[first:last]:
                rows[number][merged.min_col] = value
