"""Write cases, or any other table, in every format that is read, so that it comes back the same."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from trial.errors import Refused
from trial.files.case_columns import REPO_PARTS
from trial.files.cells import ERROR_VALUES, as_text_cell
from trial.files.records import SUFFIXES, CaseRecord
from trial.files.references import is_reference

Entry = dict[str, str | int]

_COLUMNS = ("id", "bucket", "title", "date", "input", "outcome")


def write_cases(records: Iterable[CaseRecord], suffix: str) -> bytes:
    return write_table([entry_of(record) for record in records], _COLUMNS, suffix, "Cases")


def entry_of(record: CaseRecord) -> Entry:
    day = record.date.isoformat() if record.date else None
    values = (record.ref, record.bucket, record.title, day, record.input, record.outcome)
    repo = (record.repo, record.commit, record.fix_commit)
    named = zip((*_COLUMNS, *REPO_PARTS), (*values, *repo), strict=True)
    return {name: value for name, value in named if value}


def write_table(entries: Sequence[Entry], columns: Sequence[str], suffix: str, sheet: str) -> bytes:
    """`columns` are always there; others follow if some entry has them."""
    suffix = "." + suffix.lower().removeprefix(".")
    if suffix not in SUFFIXES:
        raise Refused(f"Files are written as {', '.join(SUFFIXES)}. End the name in one of these.")
    entries = [_escaped(entry, is_delimited=suffix in (".csv", ".tsv")) for entry in entries]
    if suffix == ".xlsx":
        from trial.files.workbook_writing import write_workbook

        return write_workbook(entries, columns, sheet)
    return write_plain(entries, suffix, columns)


def write_plain(entries: Sequence[Any], suffix: str, columns: Sequence[str] = ()) -> bytes:
    if suffix in (".csv", ".tsv"):
        names = dict.fromkeys([*columns, *(name for entry in entries for name in entry)])
        return _delimited(entries, list(names), "," if suffix == ".csv" else "\t")
    if suffix in (".jsonl", ".ndjson"):
        return b"".join(map(_json_line, entries))
    return write_document(entries, suffix)


def write_document(document: object, suffix: str) -> bytes:
    if suffix == ".json":
        return f"{json.dumps(document, ensure_ascii=False, indent=2)}\n".encode()
    from trial.files.yaml_text import dump_yaml

    return dump_yaml(document).encode()


def _escaped(entry: Entry, *, is_delimited: bool) -> Entry:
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


def _delimited(entries: Sequence[Entry], columns: list[str], separator: str) -> bytes:
    output = io.BytesIO()
    # Without the byte-order mark, Excel takes UTF-8 for the local code page.
    text = io.TextIOWrapper(output, encoding="utf-8-sig", newline="", write_through=True)
    writer = csv.DictWriter(text, columns, delimiter=separator)
    writer.writeheader()
    writer.writerows(entries)
    return output.getvalue()


def _json_line(entry: object) -> bytes:
    # Some readers end a line at these two as well.
    line = json.dumps(entry, ensure_ascii=False)
    return line.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").encode() + b"\n"
