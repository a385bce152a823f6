"""Write cases or any other table in every format that is read, so that it comes back the same."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from trial.errors import Refused
from trial.files.cases import REPO_PARTS, CaseRecord
from trial.files.promptfoo import RUBRIC_OPENING
from trial.files.rows import CELL_LIMIT, ERROR_VALUES, MAX_CASES, SUFFIXES
from trial.files.sources import is_reference
from trial.text import clean

Fields = dict[str, object]

_COLUMNS = ("id", "bucket", "title", "date", "input", "outcome")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_PIECE = CELL_LIMIT // 2  # characters, which fit even if each is escaped or takes two units
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_TEXT = "@"  # in this format, a pasted text that starts with = or - is not taken for a formula
_WIDTHS = {"input": 80, "outcome": 50, "title": 30, "prompt": 40, "answer": 80}
_HARNESS_SUFFIXES = {
    "promptfoo": (".yaml", ".yml", ".json", ".csv"),
    "inspect": (".jsonl", ".json"),
}
_TEMPLATE_BRACE = re.compile(r"\{(?=[{%#])|(?<=#)\}")


def as_text_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def write_cases(records: Iterable[CaseRecord], suffix: str) -> bytes:
    return write_table([_fields(record) for record in records], _COLUMNS, suffix, "Cases")


def write_table(rows: Sequence[Fields], columns: Sequence[str], suffix: str, sheet: str) -> bytes:
    """`columns` are always there; others follow if some row has them."""
    suffix = "." + suffix.lower().removeprefix(".")
    if suffix not in SUFFIXES:
        raise Refused(f"Files are written as {', '.join(SUFFIXES)}. End the name in one of these.")
    rows = [_escaped(row, is_delimited=suffix in (".csv", ".tsv")) for row in rows]
    if suffix == ".xlsx":
        return _saved(_workbook(rows, columns, sheet))
    return serialized(rows, suffix, columns)


def write_template(buckets: Sequence[str], guide: Sequence[str]) -> bytes:
    """An empty sheet to fill in. A sample row would be imported with the real ones."""
    from openpyxl.worksheet.datavalidation import DataValidation

    book = _workbook([], ["bucket", "input", "outcome", "title", "date"], "Cases")
    notes = book.create_sheet("How to")
    notes.column_dimensions["A"].width = 120
    for number, line in enumerate([*guide, *buckets], 1):
        notes.cell(number, 1, clean(line)).data_type = "s"
    # The choices are cells, since a list written out holds no comma and only 255 characters.
    listed = f"'How to'!$A${len(guide) + 1}:$A${len(guide) + len(buckets)}"
    choices = DataValidation(type="list", formula1=listed, allow_blank=True)
    choices.add(f"A2:A{MAX_CASES + 1}")
    book["Cases"].add_data_validation(choices)
    return _saved(book)


def write_for(
    harness: str, cases: Mapping[int, CaseRecord], prompt: str, path: Path
) -> tuple[bytes, str]:
    """The file, and how to run it. A case's number goes along, so that its results find it."""
    suffix, suffixes = path.suffix.lower(), _HARNESS_SUFFIXES[harness]
    if suffix not in suffixes:
        listed = ", ".join(suffixes)
        raise Refused(f"For {harness}, cases are written as {listed}. End the name in one.")
    if harness == "inspect":
        solver = '[system_message("{prompt}"), generate()]'
        how = f'Run it as Task(json_dataset("{path}"), solver={solver}).'
        return serialized(_samples(cases, prompt), suffix), how
    tests = [_test(number, record) for number, record in cases.items()]
    # promptfoo takes no list of tests for a configuration, and no configuration for a list.
    if suffix == ".csv" or not path.name.lower().startswith("promptfooconfig."):
        how = (
            f"Run it with `promptfoo eval -t {path} --no-cache`, with {{{{input}}}} in your "
            "prompt. For a whole configuration with the trial's prompt, export to "
            "promptfooconfig.yaml."
        )
        return serialized([*map(_test_row, tests)] if suffix == ".csv" else tests, suffix), how
    configuration = {
        "description": "Cases from Blindtrial",
        "prompts": [f"{_literal(prompt)}\n\n{{{{input}}}}".lstrip()],
        # `echo` calls nothing. Without the setting, reasoning is run together with the answer.
        "providers": [{"id": "echo", "config": {"showThinking": False}}],
        "tests": tests,
    }
    how = (
        "Put your provider's id in place of `echo`, and run "
        f"`promptfoo eval -c {path} --grader PROVIDER --no-cache -o out.json`."
    )
    return serialized(configuration, suffix), how


def _fields(record: CaseRecord) -> Fields:
    day = record.date.isoformat() if record.date else None
    values = (record.ref, record.bucket, record.title, day, record.input, record.outcome)
    repo = (record.repo, record.commit, record.fix_commit)
    named = zip((*_COLUMNS, *REPO_PARTS), (*values, *repo), strict=True)
    return {name: value for name, value in named if value}


def _escaped(entry: Fields, *, is_delimited: bool) -> Fields:
    escaped = [
        name
        for name, text in entry.items()
        if isinstance(text, str)
        and (
            (is_delimited and as_text_cell(text) != text)
            or text in ERROR_VALUES
            or (name == "input" and is_reference(text))
        )
    ]
    if not escaped:
        return entry
    return entry | {name: f"'{entry[name]}" for name in escaped} | {"escaped": " ".join(escaped)}


def serialized(value: Any, suffix: str, columns: Sequence[str] = ()) -> bytes:
    """As it is: the caller sees to it that no cell of a table can run as a formula."""
    if suffix in (".csv", ".tsv"):
        text, names = io.StringIO(), _all_columns(value, columns)
        writer = csv.DictWriter(text, names, delimiter="," if suffix == ".csv" else "\t")
        writer.writeheader()
        writer.writerows(value)
        # Without the byte-order mark, Excel takes UTF-8 for the local code page.
        return text.getvalue().encode("utf-8-sig")
    if suffix in (".jsonl", ".ndjson"):
        lines = "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in value)
        # Some readers end a line at these two as well.
        return lines.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").encode()
    if suffix == ".json":
        return f"{json.dumps(value, ensure_ascii=False, indent=2)}\n".encode()
    from trial.files.yaml_text import dump_yaml

    return dump_yaml(value).encode()


def _all_columns(rows: Iterable[Iterable[str]], first: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*first, *(name for row in rows for name in row)]))


def _workbook(rows: Sequence[Fields], columns: Sequence[str], title: str) -> Any:
    from openpyxl import Workbook, styles, utils  # slow to load, and most commands need none

    book, cells = Workbook(), [_in_pieces(row) for row in rows]
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = title, "A2"
    # Each piece is first met after the one before it, so the columns come in order.
    position = {name: n for n, name in enumerate(_all_columns(cells, columns), 1)}
    for name, column in position.items():
        sheet.cell(1, column, name).font = styles.Font(bold=True)
        look = sheet.column_dimensions[utils.get_column_letter(column)]
        look.width = _WIDTHS.get(name, 14)
        look.alignment = styles.Alignment(vertical="top", wrap_text=True)
        look.number_format = "yyyy-mm-dd" if name == "date" else _TEXT
    for number, row in enumerate(cells, 2):
        for name, text in row.items():
            cell = sheet.cell(number, position[name], text)
            cell.data_type, cell.number_format = "s", _TEXT  # never a formula
    return book


def _in_pieces(entry: Fields) -> dict[str, str]:
    cells = {}
    for name, value in entry.items():
        text = clean(str(value))  # XML cannot hold control characters
        fits = len(_for_excel(text).encode("utf-16-le")) <= 2 * CELL_LIMIT
        pieces = [text] if fits else [text[at : at + _PIECE] for at in range(0, len(text), _PIECE)]
        for number, piece in enumerate(pieces):
            cells[f"{name} (continued {number})" if number else name] = _for_excel(piece)
    return cells


def _for_excel(text: str) -> str:
    """Excel would read a literal _x000D_ as a carriage return."""
    return _LIKE_AN_ESCAPE.sub("_x005F_", text)


def _saved(book: Any) -> bytes:
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def _samples(cases: Mapping[int, CaseRecord], prompt: str) -> list[dict[str, object]]:
    uses = Counter(record.ref for record in cases.values())
    return [
        {
            # Inspect refuses a dataset in which two samples have one id.
            "id": record.ref if record.ref and uses[record.ref] == 1 else f"case-{number}",
            "input": record.input,
            "target": record.outcome,
            "metadata": _metadata(number, record) | {"prompt": prompt},
        }
        for number, record in cases.items()
    ]


def _metadata(number: int, record: CaseRecord) -> dict[str, object]:
    facts = _fields(record)
    return {"case": number} | {key: facts[key] for key in facts if key not in ("input", "outcome")}


def _test(number: int, record: CaseRecord) -> dict[str, Any]:
    metadata = {key: _not_loaded(fact) for key, fact in _metadata(number, record).items()}
    return {
        "description": metadata.pop("title", ""),
        "vars": {"input": _literal(record.input)},
        "assert": [{"type": "llm-rubric", "value": RUBRIC_OPENING + _literal(record.outcome)}],
        "metadata": metadata,
    }


def _test_row(test: dict[str, Any]) -> dict[str, str]:
    return {
        "input": test["vars"]["input"],
        "__expected": f"llm-rubric: {test['assert'][0]['value']}",
        "__description": as_text_cell(test["description"]),
        **{f"__metadata:{key}": as_text_cell(str(fact)) for key, fact in test["metadata"].items()},
    }


def _literal(text: str) -> str:
    """promptfoo runs a text as a template, and loads one that starts like a file's name."""
    literal = _TEMPLATE_BRACE.sub(lambda brace: f'{{{{ "{brace[0]}" }}}}', text)
    is_loaded = text.startswith(("file://", "package:")) or as_text_cell(text) != text
    return f'{{{{ "" }}}}{literal}' if is_loaded else literal


def _not_loaded(fact: object) -> object:
    """A title is no template, but promptfoo would still load one that starts like a file's name."""
    return f" {fact}" if str(fact).startswith("file://") else fact
