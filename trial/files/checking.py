"""Turn a file's rows into cases, or say what is wrong with each row that cannot be one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from trial import words
from trial.errors import Refused
from trial.files import choices, promptfoo
from trial.files.case_columns import CaseColumns
from trial.files.dates import (
    AmbiguousDate,
    DateOrder,
    FutureDate,
    order_shown_by,
    parse_date,
)
from trial.files.documents import rows_in
from trial.files.entries import CASE_TEXT, Entry, read_entry
from trial.files.problems import FileRefused, Need, Problems, no_column
from trial.files.promptfoo_config import Configuration, is_configuration
from trial.files.records import (
    CASE_TOO_LARGE,
    MAX_CASE_BYTES,
    MAX_CASES,
    MAX_FILE_BYTES,
    TOO_DEEP,
    TOO_LARGE,
    TOO_MANY,
    BadRow,
    CaseRecord,
    Row,
)
from trial.files.sources import Source
from trial.rubric.library import Rubrics

WHOLE_FILE = "the file"

_NO_BUCKET = "no bucket. Add a `bucket` column."
_AMBIGUOUS_DATE = "the order of the date's parts is not clear. Write dates like 2024-03-31."
_NEEDS = {_NO_BUCKET: Need.BUCKET, _AMBIGUOUS_DATE: Need.DATE_ORDER}
_NO_DATE = {"", "-", "–", "—", "?", "n/a", "na", "nan", "nat", "none", "null", "unknown"}


@dataclass(frozen=True)
class ReadOptions:
    bucket: str | None = None  # for cases that have none
    dates: DateOrder | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # for a part, its column's name
    today: date | None = None  # a later date is refused


@dataclass(frozen=True)
class CaseFile:
    records: list[CaseRecord]
    columns: CaseColumns  # those that were used and ignored
    with_codes: list[str]  # where terminal codes were taken out, such as "row 7"
    choices_counted_from: int | None
    names: list[str]  # the columns that a person could choose instead


def read_cases(source: Source, rubrics: Rubrics, options: ReadOptions | None = None) -> CaseFile:
    """All of a file's cases, or none."""
    options = options or ReadOptions()
    columns = CaseColumns(rubrics, options.columns)
    try:
        entries = list(_entries(source, columns))
    except RecursionError:
        raise Refused(TOO_DEEP) from None
    if not entries:
        raise Refused("The file holds no cases. Add at least one, with an input and an outcome.")
    checker = _Checker(entries, columns, options)
    records = [record for entry in entries if (record := checker.record(entry))]
    if not all(entry.row.fault for entry in entries):
        _check_columns(columns)
    if causes := checker.problems.causes:
        raise FileRefused(
            "\n".join(["Nothing was imported.", *checker.problems.lines()]),
            [need for cause, need in _NEEDS.items() if cause in causes],
            needs_no_edit=causes <= _NEEDS.keys(),
            names=columns.offered,
        )
    with_codes = [entry.row.where for entry in entries if entry.had_codes]
    if not with_codes and source.suffix in (".yaml", ".yml") and b"\x1b" in source.data:
        with_codes = [WHOLE_FILE]  # YAML can be read only once they are out
    return CaseFile(records, columns, with_codes, checker.first_choice, columns.offered)


def holds_cases(source: Source, rubrics: Rubrics) -> bool:
    """Whether a file has columns for an input and an outcome, and so is not just a log."""
    columns = CaseColumns(rubrics)
    try:
        return any(columns.is_header(dict(row.pairs)) for row in _rows(source, columns))
    except (Refused, RecursionError):
        return False


def _rows(source: Source, columns: CaseColumns) -> Iterable[Row]:
    def rows_in_document(document: Any) -> Iterator[Row]:
        if is_configuration(document):
            return Configuration(document, source.folder, columns).rows()
        return rows_in(document, columns)

    return source.rows(columns, rows_in_document)


def _entries(source: Source, columns: CaseColumns) -> Iterator[Entry]:
    tests = promptfoo.Tests(source.folder, columns)
    rows = (
        row
        for found in _rows(source, columns)
        for row in (tests.as_cases(found) if promptfoo.is_test(found.pairs) else [found])
    )
    total = 0
    for count, row in enumerate(rows, 1):
        if count > MAX_CASES:
            raise Refused(TOO_MANY)
        if row.fault:
            yield Entry(row, {}, faults=[row.fault])
            continue
        entry = read_entry(row, columns.pick(row), source.folder)
        size = sum(len(entry.texts.get(part, "").encode()) for part in CASE_TEXT)
        # Aliases, shared strings and references can repeat one text any number of times.
        if (total := total + size) > MAX_FILE_BYTES:
            raise Refused(TOO_LARGE)
        if size > MAX_CASE_BYTES:
            entry.faults.append(CASE_TOO_LARGE)
        yield entry


def _check_columns(columns: CaseColumns) -> None:
    """A part that no row has is a column to choose, not a fault of each row."""
    found = {columns.stand_ins.get(part, part) for part in columns.used}
    wanted = dict.fromkeys([*columns.required, *columns.chosen])
    if missing := [part for part in wanted if part not in found]:
        raise no_column(missing, columns.offered)


class _Checker:
    """Reads what depends on the whole file: buckets, the order of dates, numbered choices."""

    def __init__(self, entries: list[Entry], columns: CaseColumns, options: ReadOptions) -> None:
        self.columns, self.options, self.problems = columns, options, Problems()
        self.order = options.dates or order_shown_by(e.texts.get("date", "") for e in entries)
        self.has_buckets = any(columns.bucket_named(e.texts.get("bucket", "")) for e in entries)
        self.first_choice = choices.first_number(
            [(entry.choices, entry.texts.get("outcome", "")) for entry in entries if entry.choices]
        )

    def record(self, entry: Entry) -> CaseRecord | None:
        row, texts = entry.row, entry.texts
        for fault in entry.faults:
            self.problems.add(row, fault)
        if row.fault:
            return None
        day, bucket = self._date(entry), self._bucket(entry)
        self.columns.note(row, entry.cells)
        if entry.faults or bucket is None:
            return None
        try:
            outcome = texts["outcome"]
            if entry.choices:
                outcome = choices.right_choice(outcome, entry.choices, self.first_choice)
            return CaseRecord(
                bucket=bucket,
                input=texts["input"],
                outcome=outcome,
                title=texts["title"] or None,
                date=day,
                ref=texts["id"] or None,
                where=row.where,
                repo=texts["repo"] or None,
                commit=texts["commit"].lower() or None,
                fix_commit=texts["fix_commit"].lower() or None,
            )
        except (BadRow, Refused) as fault:
            self.problems.add(row, str(fault))
            return None

    def _bucket(self, entry: Entry) -> str | None:
        if "bucket" not in entry.texts:
            return None
        # A `category` or a `type` may be about something else.
        if "bucket" in entry.cells and entry.cells["bucket"].rank > 0 and not self.has_buckets:
            del entry.cells["bucket"]
        if "bucket" in entry.cells and (typed := entry.texts["bucket"]):
            if not (bucket := self.columns.bucket_named(typed)):
                known = words.listing(self.columns.rubrics.buckets, 30).replace(" and ", " or ")
                self.problems.add(entry.row, f"the bucket is not known. Use {known}.", typed)
        elif not (bucket := entry.row.bucket or self.options.bucket):
            self.problems.add(entry.row, _NO_BUCKET)
        return bucket

    def _date(self, entry: Entry) -> date | None:
        text = entry.texts.get("date", "")
        if text.casefold() in _NO_DATE:
            return None
        try:
            return parse_date(text, self.order, self.options.today)
        except AmbiguousDate:
            cause = _AMBIGUOUS_DATE
        except FutureDate:
            cause = "the date lies in the future. Give the day on which it happened."
        except Refused:
            read_as = f" as {self.order}" if self.order else ""
            cause = f"the date cannot be read{read_as}. Write it like 2024-03-31."
        self.problems.add(entry.row, cause, text)
        return None
