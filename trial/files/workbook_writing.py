"""Write Excel workbooks: the export and the template."""

import io
import re
from collections.abc import Mapping, Sequence

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from trial.files.cells import CELL_LIMIT
from trial.files.columns import continued
from trial.files.records import MAX_CASES
from trial.text import clean

_PIECE = CELL_LIMIT // 2  # characters, which fit even if each is escaped or takes two units
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_TEXT = "@"  # in this format, a pasted text that starts with = or - is not taken for a formula
_WIDTHS = {"input": 80, "outcome": 50, "title": 30, "prompt": 40, "answer": 80}


def write_workbook(
    entries: Sequence[Mapping[str, str | int]], columns: Sequence[str], title: str
) -> bytes:
    rows = [_in_pieces(entry) for entry in entries]
    # Each piece is first met after the one before it, so the columns come in order.
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    book, sheet = _new_book(names, title)
    position = {name: column for column, name in enumerate(names, 1)}
    for number, row in enumerate(rows, 2):
        for name, text in row.items():
            cell = sheet.cell(number, position[name], text)
            cell.data_type, cell.number_format = "s", _TEXT  # never a formula
    return _saved(book)


def write_template(buckets: Sequence[str], guide: Sequence[str]) -> bytes:
    """An empty sheet to fill in. A sample row would be imported with the real ones."""
    book, sheet = _new_book(["bucket", "input", "outcome", "title", "date"], "Cases")
    notes = book.create_sheet("How to")
    notes.column_dimensions["A"].width = 120
    for number, line in enumerate([*guide, *buckets], 1):
        notes.cell(number, 1, clean(line)).data_type = "s"
    # The choices are cells, since a list written out holds no comma and only 255 characters.
    listed = f"'How to'!$A${len(guide) + 1}:$A${len(guide) + len(buckets)}"
    choices = DataValidation(type="list", formula1=listed, allow_blank=True)
    choices.add(f"A2:A{MAX_CASES + 1}")
    sheet.add_data_validation(choices)
    return _saved(book)


def _in_pieces(entry: Mapping[str, str | int]) -> dict[str, str]:
    cells = {}
    for name, value in entry.items():
        text = clean(str(value))  # XML cannot hold control characters
        fits = len(_escape(text).encode("utf-16-le")) <= 2 * CELL_LIMIT
        pieces = [text] if fits else [text[at : at + _PIECE] for at in range(0, len(text), _PIECE)]
        for number, piece in enumerate(pieces):
            cells[continued(name, number) if number else name] = _escape(piece)
    return cells


def _escape(text: str) -> str:
    """Excel would read a literal _x000D_ as a carriage return."""
    return _LIKE_AN_ESCAPE.sub("_x005F_", text)


def _new_book(names: list[str], title: str) -> tuple[Workbook, Worksheet]:
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = title
    sheet.freeze_panes = "A2"
    for column, name in enumerate(names, 1):
        sheet.cell(1, column, name).font = Font(bold=True)
        look = sheet.column_dimensions[get_column_letter(column)]
        look.width = _WIDTHS.get(name, 14)
        look.alignment = Alignment(vertical="top", wrap_text=True)
        look.number_format = "yyyy-mm-dd" if name == "date" else _TEXT
    return book, sheet


def _saved(book: Workbook) -> bytes:
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()
