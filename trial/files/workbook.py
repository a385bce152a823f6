"""Read Excel workbooks."""

import io
import re
import warnings
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet.cell_range import CellRange

from trial.errors import Refused
from trial.files.columns import Columns, plain_name
from trial.files.records import MAX_CASES, MAX_FILE_BYTES, MB, Row, Unreadable
from trial.files.tables import HEADER_WITHIN, check_width, no_header, repeats, table_row
from trial.files.values import is_blank

# Time goes by XML tags, not bytes. This allows the most cases with some 30 columns each.
_MAX_TAGS = 200 * MAX_CASES
_INFLATED = (
    f"The workbook unpacks to more than {MAX_FILE_BYTES // MB} MB or has too many cells. "
    "Copy the rows alone into a new workbook, or save them as CSV."
)
_NOT_A_WORKBOOK = (
    "The file is damaged, has a password, or is not an xlsx workbook. "
    "Open it in a spreadsheet and save it as xlsx or CSV, without a password."
)
_NO_VALUE = Unreadable(
    "is a formula with no saved value. Format the cell as text and paste it again, "
    "or open and save the file in a spreadsheet."
)
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")  # how Excel stores CR and its like
_MERGED = re.compile(rb"mergeCell ref=[\"']([A-Z0-9:]+)")

_Rows = dict[int, dict[int, Any]]  # the filled cells, by row and column


@dataclass(frozen=True)
class _Sheet:
    number: int
    name: str
    is_visible: bool
    rows: _Rows

    def top(self) -> dict[int, dict[int, str]]:
        """The texts of the rows that could be the header."""
        return {
            number: {at: cell.strip() for at, cell in cells.items() if isinstance(cell, str)}
            for number, cells in islice(self.rows.items(), HEADER_WITHIN)
        }


def read_workbook(data: bytes, columns: Columns) -> Iterator[Row]:
    sheets = _sheets(data)
    columns.see(f"hidden sheet {sheet.name}" for sheet in sheets if not sheet.is_visible)
    tables = _with_headers([sheet for sheet in sheets if sheet.is_visible], columns)
    # One sheet called "Logs" says nothing; a sheet for each bucket does.
    by_bucket = len(tables) > 1 and all(columns.bucket_named(sheet.name) for sheet, _ in tables)
    for sheet, header_row in tables:
        header = sheet.top()[header_row]
        check_width(len(header))
        place = f"sheet {sheet.number} row" if len(tables) > 1 else "row"
        for number, cells in sheet.rows.items():
            values = [cells.get(column) for column in header]
            is_empty = number <= header_row or all(map(is_blank, values))
            if not is_empty and not repeats([*header.values()], values):
                row = table_row(
                    place, number, [*zip(header.values(), values, strict=True)], columns
                )
                yield replace(row, bucket=columns.bucket_named(sheet.name)) if by_bucket else row


def all_text(data: bytes) -> str:
    rows = (cells.values() for sheet in _sheets(data) for cells in sheet.rows.values())
    return "\n".join("\t".join(cell for cell in row if isinstance(cell, str)) for row in rows)


def _sheets(data: bytes) -> list[_Sheet]:
    try:
        _check_size(data)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are about styles, and may quote a cell
            return list(_streamed(data))
    except Refused:
        raise
    except Exception:  # a damaged workbook fails in zipfile, zlib, XML or openpyxl, each its way
        raise Refused(_NOT_A_WORKBOOK) from None


def _check_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile gives no more than the size that a member declares, so the sum can be trusted.
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise Refused(_INFLATED)
        if sum(archive.read(name).count(b"<") for name in archive.namelist()) > _MAX_TAGS:
            raise Refused(_INFLATED)


def _with_headers(sheets: list[_Sheet], columns: Columns) -> list[tuple[_Sheet, int]]:
    """The sheets that have a header, and its row. Others hold notes, lists or sums."""
    tables, others = [], []
    for sheet in sheets:
        headers = (n for n, names in sheet.top().items() if columns.is_header(names.values()))
        if header_row := next(headers, None):
            tables.append((sheet, header_row))
        else:
            others.append(sheet)
    if not tables:
        top = [[*names.values()] for sheet in sheets for names in sheet.top().values()]
        raise no_header(top, columns)
    known = {plain_name(name) for sheet, row in tables for name in sheet.top()[row].values()}
    for sheet in others:
        for names in ([*names.values()] for names in sheet.top().values()):
            # A sheet with columns like the others' holds cases too, and must not be passed over.
            is_alike = len((known - {""}) & {*map(plain_name, names)}) >= 2
            if is_alike and len(columns.missing(names)) == 1:
                raise no_header([names], columns, f"Sheet {sheet.number}")
        if sheet.rows:
            columns.see([f"sheet {sheet.name}"])
    return tables


def _streamed(data: bytes) -> Iterator[_Sheet]:
    """openpyxl's other mode makes an object for each cell up to the farthest one."""
    written = _opened(data, data_only=False)
    saved = cache(lambda: _opened(data, data_only=True).wb)  # the values of formulas
    parts = {sheet.name: part.target for sheet, part in written.parser.find_sheets()}
    for number, sheet in enumerate(written.wb.worksheets, 1):
        rows = _filled_rows(sheet)
        if any(_NO_VALUE in cells.values() for cells in rows.values()):
            for row, cells in _filled_rows(saved()[sheet.title]).items():
                rows[row] |= cells
        _fill_merged(rows, written.archive.read(parts[sheet.title]))
        yield _Sheet(number, sheet.title, sheet.sheet_state == "visible", rows)


def _opened(data: bytes, *, data_only: bool) -> Any:
    reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=data_only, keep_links=False)
    reader.read()
    return reader


def _filled_rows(sheet: Any) -> _Rows:
    sheet.reset_dimensions()  # the size that a sheet claims may be wrong either way
    rows: _Rows = {}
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


def _fill_merged(rows: _Rows, xml: bytes) -> None:
    """A bucket merged down several rows belongs to each. A streamed sheet does not list these."""
    numbers = sorted(rows)
    for merged in (CellRange(found.decode()) for found in _MERGED.findall(xml)):
        if (value := rows.get(merged.min_row, {}).get(merged.min_col)) is not None:
            first, last = (bisect_right(numbers, n) for n in (merged.min_row, merged.max_row))
            for number in numbers[first:last]:
                rows[number][merged.min_col] = value
