"""What delimited text and workbooks share: a header row somewhere near the top."""

from collections.abc import Sequence

from trial.errors import Refused
from trial.files.columns import Columns, is_name_like, plain_name
from trial.files.problems import FileRefused, no_column
from trial.files.records import Pairs, Row
from trial.files.values import is_blank

HEADER_WITHIN = 50  # rows; a title and notes may stand above the header
_MAX_COLUMNS = 500


def check_width(width: int) -> None:
    if width > _MAX_COLUMNS:
        raise Refused(f"The table has more than {_MAX_COLUMNS} columns. Remove those not needed.")


def table_row(place: str, number: int, pairs: Pairs, columns: Columns) -> Row:
    filled = [cell if isinstance(cell, str) else "" for _, cell in pairs if not is_blank(cell)]
    if all(map(columns.lookup, filled)) and columns.is_header(filled):
        return Row(place, number, fault="it is a second header, unlike the first. Keep one.")
    return Row(place, number, pairs)


def repeats(header: Sequence[str], cells: Sequence[object]) -> bool:
    """Files that were joined, or laid out for printing, have the header more than once."""
    return len(cells) >= 2 and all(
        isinstance(cell, str) and plain_name(cell) == plain_name(name)
        for name, cell in zip(header, cells, strict=False)
        if name
    )


def no_header(
    top_rows: Sequence[Sequence[str]], columns: Columns, where: str = "The file"
) -> FileRefused:
    """Name what the likeliest header lacks: the first full row, if it is made of names."""
    rows = [[cell for cell in row if cell.strip()] for row in top_rows]
    widest = max(map(len, rows), default=0)
    for row in rows:
        if len(row) >= max(2, widest / 2):
            parts = columns.parts_named(row)
            is_a_case = not parts and any(map(columns.bucket_named, row))
            if len(parts) >= 2 or (sum(map(is_name_like, row)) >= 0.8 * len(row) and not is_a_case):
                return no_column(columns.missing(row), row, where)
    return no_column(columns.required, [], where)
