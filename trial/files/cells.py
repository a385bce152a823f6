"""Keep text from being taken for a formula, or for anything else than text."""

import re

from trial.files.records import BadRow

CELL_LIMIT = 32_767  # UTF-16 units; Excel and openpyxl both cut what is longer
# What a spreadsheet leaves in place of a log that it took for a formula.
ERROR_VALUES = frozenset({"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#N/A", "#ERROR!"})

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def as_text_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    An export lists the cells that got one in its `escaped` column, and an import takes the
    apostrophe off those alone: a log that starts with `'-x' is unknown` keeps its own.
    """
    return f"'{text}" if _FORMULA.match(text) else text


def is_escaped(text: str, part: str, escaped: object) -> bool:
    return isinstance(escaped, str) and part in escaped.split() and text.startswith("'")


def check_not_error(text: str, part: str) -> None:
    if text in ERROR_VALUES:
        raise BadRow(
            f"the {part} is a spreadsheet's error value. Format the cell as text and fill it again."
        )
