"""The texts of one row of a case file, with the files and wrappers that it uses resolved."""

import base64
from dataclasses import dataclass, field

from trial.errors import Refused
from trial.files.case_columns import REPO_PARTS
from trial.files.cells import check_not_error, is_escaped
from trial.files.choices import choices_in, with_choices
from trial.files.columns import CHOSEN, Cell, plain_name
from trial.files.records import CASE_TOO_LARGE, MAX_CASE_BYTES, BadRow, Row
from trial.files.references import Folder, is_reference
from trial.files.values import (
    as_object,
    decoded,
    is_blank,
    text_of,
    wrapper_key,
)
from trial.text import clean, decode, has_terminal_codes

CASE_TEXT = ("input", "outcome", "title", "id")


@dataclass
class Entry:
    row: Row
    cells: dict[str, Cell]  # those that were used, by part
    texts: dict[str, str] = field(default_factory=dict)  # without those that could not be read
    choices: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    had_codes: bool = False

    def value(self, part: str) -> object:
        return self.cells[part].value if part in self.cells else None


def read_entry(row: Row, cells: dict[str, Cell], folder: Folder) -> Entry:
    entry = Entry(row, cells)
    _unwrap(entry)
    # One or two of them are some other `repo` or `commit`, which leads to no checkout.
    if any(is_blank(entry.value(part)) for part in REPO_PARTS):
        entry.cells = {part: cell for part, cell in cells.items() if part not in REPO_PARTS}
    for part in (*CASE_TEXT, "bucket", "date", *REPO_PARTS):
        try:
            entry.texts[part] = _text(entry, part, folder)
        except BadRow as fault:
            entry.faults.append(str(fault))
    return entry


def _unwrap(entry: Entry) -> None:
    """Tracing platforms export {"question": ...} for an input, and in a table as JSON text."""
    cells = {part: entry.cells[part] for part in ("input", "outcome") if part in entry.cells}
    # In a table with our own name for the outcome, JSON is a log like any other.
    is_foreign_table = entry.row.place.endswith("row") and not any(
        plain_name(cell.name) == "outcome" for cell in cells.values()
    )
    is_json = is_foreign_table and any(
        wrapper_key(decoded(cell.value)) or (cell.rank == CHOSEN and "." in cell.name)
        for cell in cells.values()
    )
    for part, cell in cells.items():
        value = decoded(cell.value) if is_json else cell.value
        key = wrapper_key(value)
        entry.cells[part] = Cell(f"{cell.name}.{key}" if key else cell.name, value, cell.rank)


def _text(entry: Entry, part: str, folder: Folder) -> str:
    text = text_of(entry.value(part), part)
    if is_escaped(text, part, entry.value("escaped")):
        text = text[1:]
    else:
        check_not_error(text, part)
        text = _with_log(entry, text, folder) if part == "input" else text
    if part == "input":
        text = _with_sample_parts(entry, text, folder)
    if len(text) > 4 * MAX_CASE_BYTES:  # more than colour codes account for
        raise BadRow(CASE_TOO_LARGE)
    entry.had_codes = entry.had_codes or has_terminal_codes(text)
    text = clean(text)
    if part in ("input", "outcome") and is_blank(text):
        raise BadRow(f"no {part}. Fill it in, or remove the case.")
    return text if part == "input" else text.strip()  # the indentation of a log is evidence


def _with_log(entry: Entry, text: str, folder: Folder) -> str:
    file = entry.value("file")
    if is_reference(text) or (folder.indexed and folder.has(text)):
        text = folder.read_log(text)
    elif is_blank(text) and not is_blank(file):
        return folder.read_log(text_of(file, "file"))
    # Beside an input, `file` may just say where the bug was. In an index, it is the log.
    elif folder.indexed and isinstance(file, str) and (is_reference(file) or folder.has(file)):
        return f"{text}\n\n{folder.read_log(file)}"
    entry.cells.pop("file", None)
    return text


def _with_sample_parts(entry: Entry, text: str, folder: Folder) -> str:
    """What else a sample of Inspect gives to the model: its files and its choices."""
    sample = dict(entry.row.pairs)
    if "target" in sample and not is_blank(sample.get("setup")):
        raise BadRow(
            "Inspect's `setup` script prepares what the tool sees, and no script is run. "
            "Put what it makes into the input, and remove it."
        )
    if files := as_object(sample.get("files")):
        entry.cells["attached files"] = Cell("files", files, 0)
        text += "".join(f"\n\n{name}:\n{_content(file, folder)}" for name, file in files.items())
    if not is_blank(text) and not is_blank(entry.value("choices")):
        entry.choices = choices_in(entry.value("choices"))
        text = with_choices(text, entry.choices)
    return text


def _content(file: object, folder: Folder) -> str:
    """Inspect takes a path, a data address, or the text itself."""
    text = text_of(file, "file")
    if text.startswith("data:") and ";base64," in text:
        try:
            return decode(base64.b64decode(text.partition(",")[2]))
        except (ValueError, Refused):
            raise BadRow("one of its `files` is not text. Give the text instead.") from None
    is_one_word = len(text.split()) == 1
    if is_one_word and "://" in text and not text.startswith("file://"):
        raise BadRow("one of its `files` is an address, and none is fetched. Save it beside this.")
    is_path = (is_one_word and ("/" in text or "." in text)) or folder.has(text)
    return folder.read_log(text) if is_path else text
