"""Turn a file's rows into cases, or say what is wrong with each row that cannot be one."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date as Date
from string import ascii_uppercase
from typing import NamedTuple

from trial import words
from trial.errors import Refused
from trial.files import dates, promptfoo
from trial.files.columns import CHOSEN, Cell, Columns, plain_name
from trial.files.rows import (
    CASE_TOO_LARGE,
    MAX_CASE_BYTES,
    BadRow,
    FileRefused,
    FileRow,
    as_object,
    cell_text,
    check_not_error,
    decoded,
    is_blank,
    text_of,
    wrapper_key,
)
from trial.files.sources import Folder, Source, is_reference, read_rows
from trial.repos.settings import is_full_hash
from trial.rubric.library import Rubrics
from trial.text import clean, decode, has_terminal_codes

REPO_PARTS = ("repo", "commit", "fix_commit")
WHOLE_FILE = "the file"

_TEXT_PARTS = ("input", "outcome", "title", "id")
_IN_METADATA = ("bucket", "title", "date", "id", *REPO_PARTS)
_LONGEST_BUCKET = 80
_REPO_NAME = re.compile(r"\w[\w.-]{0,39}")
_CHOICE_NUMBER = re.compile(r"[0-9]{1,2}")
_NO_DATE = {"", "-", "–", "—", "?", "n/a", "na", "nan", "nat", "none", "null", "unknown"}
_NO_BUCKET = "no bucket. Add a `bucket` column."
_ASKS = {_NO_BUCKET: "bucket", dates.AMBIGUOUS: "dates"}


@dataclass(frozen=True)
class CaseRecord:
    bucket: str
    # Out of the repr, which a traceback or a log could show before the text is scrubbed.
    input: str = field(repr=False)
    outcome: str = field(repr=False)
    title: str | None = field(default=None, repr=False)
    date: Date | None = None
    ref: str | None = field(default=None, repr=False)  # the file's `id`
    where: str = field(default="", compare=False)  # such as "row 7"
    repo: str | None = None
    commit: str | None = None
    fix_commit: str | None = None

    def __post_init__(self) -> None:
        """These three reach git, so they can be neither a path nor an option."""
        if not (self.repo or self.commit or self.fix_commit):
            return
        if not _REPO_NAME.fullmatch(self.repo or ""):
            raise Refused("`repo` is not a name. Give the repository's name in the settings.")
        if not (is_full_hash(self.commit or "") and is_full_hash(self.fix_commit or "")):
            raise Refused("`commit` or `fix_commit` is not a full hash. Give all of its digits.")


class CaseColumns(Columns):
    noun = "case"
    # Ranked, so that `outcome` wins over a build's `target` and `expected` over a tool's `answer`.
    # The first names of the input rank alike: to drop one of two would be to drop evidence.
    ranks: Mapping[str, tuple[str, ...]] = {
        "input": ("input log prompt question inputtext logtext", "messages query text problem"),
        "outcome": (
            "outcome knownoutcome",
            "expected target expectedoutcome expectedoutput expectedanswer expectedresult ideal",
            "groundtruth referenceanswer correctanswer",
            "answer resolution solution",
        ),
        "bucket": ("bucket", "category", "casetype type kind"),
        "title": ("title", "name summary", "description"),
        "date": ("date", "casedate created createdat"),
        "id": ("id", "caseid ref", "instanceid"),
        "file": ("logfile inputfile logpath", "file filename filepath path"),
        **{part: (plain_name(part),) for part in ("choices", *REPO_PARTS, "escaped")},
    }
    required = ("input", "outcome")
    stand_ins: Mapping[str, str] = {"file": "input"}

    def __init__(self, rubrics: Rubrics, choices: Mapping[str, str]) -> None:
        super().__init__(choices)
        self.rubrics = rubrics

    def bucket_named(self, name: str) -> str | None:
        return self.rubrics.parse_bucket(name[:_LONGEST_BUCKET])

    def parts_named(self, names: Iterable[str]) -> set[str]:
        """The variables of promptfoo's tests may have any names."""
        names = list(names)
        return super().parts_named(names) | set(self.required if promptfoo.is_test(names) else ())

    def pick(self, row: FileRow) -> dict[str, Cell]:
        cells, metadata = super().pick(row), dict(row.pairs).get("metadata")
        # Inspect and promptfoo keep what they have no key for under `metadata`.
        inside = [*metadata.items()] if isinstance(metadata, dict) else []
        for part, inner in super().pick(FileRow(row.place, row.number, inside)).items():
            outer = cells.get(part)
            is_better = outer is None or is_blank(outer.value) or inner.rank == 0 < outer.rank
            if part in _IN_METADATA and is_better:
                cells[part] = inner._replace(name=f"metadata.{inner.name}")
        # One or two of them are some other `repo` or `commit`, which leads to no checkout.
        if any(part not in cells or is_blank(cells[part].value) for part in REPO_PARTS):
            cells = {part: cell for part, cell in cells.items() if part not in REPO_PARTS}
        texts = {part: cells[part] for part in self.required if part in cells}
        return cells | _unwrapped(texts, in_table=row.place.endswith("row"))


class CaseFile(NamedTuple):
    records: list[CaseRecord]
    columns: CaseColumns  # those that were used and ignored
    with_codes: list[str]  # where terminal codes were taken out, such as "row 7"


def read_cases(
    source: Source, rubrics: Rubrics, chosen: Mapping[str, str] = {}, today: Date | None = None
) -> CaseFile:
    """All of a file's cases, or none. A person may have chosen columns, `bucket` and `dates`."""
    columns = CaseColumns(rubrics, chosen)

    def read(row: FileRow) -> tuple[_Entry, int]:
        cells = columns.pick(row)
        try:
            entry = _Entry(row, cells, source.folder)
        finally:
            columns.note(row, cells)
        return entry, entry.size

    entries, problems = read_rows(_rows(source, columns), columns, read)
    _ignore_other_categories(entries, columns)
    days = [entry.texts["date"] for entry in entries]
    order = dates.ORDERS.get(chosen.get("dates", "")) or dates.order_shown_by(days)
    first_choice = _first_choice([entry for entry in entries if entry.choices])
    if first_choice is not None:
        columns.notes[f"Outcomes that are numbers count the choices from {first_choice}."] = None
    records = []
    for entry, typed_day in zip(entries, days, strict=True):
        day, bucket = None, ""  # every fault of a row is named at once
        with problems.noting(entry.row, typed_day):
            if typed_day.casefold() not in _NO_DATE:
                day = dates.date_in_row(typed_day, order, today)
        with problems.noting(entry.row, entry.texts["bucket"]):
            bucket = _bucket(entry, columns, chosen.get("bucket"))
        try:
            records.append(entry.record(bucket, day, first_choice))
        except (BadRow, Refused) as fault:
            problems.add(entry.row, str(fault))
    if causes := problems.causes:
        asks = [choice for cause, choice in _ASKS.items() if cause in causes]
        message = "\n".join(["Nothing was imported.", *problems.lines()])
        raise FileRefused(message, asks, columns.offered, needs_edit=len(causes) > len(asks))
    with_codes = [entry.row.where for entry in entries if entry.had_codes]
    if not with_codes and source.is_yaml and b"\x1b" in source.data:
        with_codes = [WHOLE_FILE]  # YAML can be read only once they are out
    return CaseFile(records, columns, with_codes)


def holds_cases(source: Source, rubrics: Rubrics) -> bool:
    """Whether a file has columns for an input and an outcome, and so is not just a log."""
    columns = CaseColumns(rubrics, {})
    try:
        return any(columns.is_header(dict(row.pairs)) for row in _rows(source, columns))
    except (Refused, RecursionError):
        return False


def with_choices(text: str, choices: object) -> tuple[str, dict[str, str]]:
    """The question with its choices under it, and those by letter.

    They are a list, or a table's cell with a JSON list, a choice a line, or commas between them.
    """
    value = decoded(choices)
    if isinstance(value, dict):  # {"label": ["A", "B"], "text": [...]} or {"A": ..., "B": ...}
        is_lettered = "".join(value) == ascii_uppercase[: len(value)]
        value = [*value.values()] if is_lettered else value.get("text")
    elif isinstance(value, str):
        between = next((mark for mark in "\n|,;" if mark in value), None)
        value = None if value.startswith("[") else [c.strip() for c in value.split(between)]
    if not isinstance(value, list) or len(value) > len(ascii_uppercase):
        raise BadRow("its `choices` cannot be told apart. Give a JSON list of up to 26 texts.")
    lettered = {ascii_uppercase[n]: clean(text_of(each, "choice")) for n, each in enumerate(value)}
    return "\n".join([text, "", *(f"{key}) {each}" for key, each in lettered.items())]), lettered


def _rows(source: Source, columns: CaseColumns) -> Iterator[FileRow]:
    tests = promptfoo.Tests(source.folder, columns)
    for row in source.rows(columns, tests.rows_in):
        yield from tests.as_cases(row) if promptfoo.is_test(dict(row.pairs)) else [row]


def _unwrapped(cells: dict[str, Cell], in_table: bool) -> dict[str, Cell]:
    """Tracing platforms export {"question": ...} for an input, and in a table as JSON text."""
    # In a table with our own name for the outcome, JSON is a log like any other.
    is_foreign = in_table and all(plain_name(cell.name) != "outcome" for cell in cells.values())
    is_json = is_foreign and any(
        wrapper_key(decoded(cell.value)) or (cell.rank == CHOSEN and "." in cell.name)
        for cell in cells.values()
    )
    unwrapped = {}
    for part, (name, value, rank) in cells.items():
        inner = decoded(value) if is_json else value
        key = wrapper_key(inner)
        unwrapped[part] = Cell(f"{name}.{key}" if key else name, inner, rank)
    return unwrapped


class _Entry:
    """The texts of one row, with the files that it uses read. `cells` is left with those used."""

    def __init__(self, row: FileRow, cells: dict[str, Cell], folder: Folder) -> None:
        self.row, self.cells, self.folder = row, cells, folder
        self.choices: dict[str, str] = {}  # by letter
        self.had_codes = False
        values = {part: cell.value for part, cell in cells.items()}
        parts = (*_TEXT_PARTS, "bucket", "date", *REPO_PARTS)
        self.texts = {part: self._text(values, part) for part in parts}
        self.size = sum(len(self.texts[part].encode()) for part in _TEXT_PARTS)
        if self.size > MAX_CASE_BYTES:
            raise BadRow(CASE_TOO_LARGE)

    def record(self, bucket: str, day: Date | None, first_choice: int | None) -> CaseRecord:
        texts = self.texts
        return CaseRecord(
            bucket=bucket,
            input=texts["input"],
            outcome=self._right_choice(first_choice) if self.choices else texts["outcome"],
            title=texts["title"] or None,
            date=day,
            ref=texts["id"] or None,
            where=self.row.where,
            repo=texts["repo"] or None,
            commit=texts["commit"].lower() or None,
            fix_commit=texts["fix_commit"].lower() or None,
        )

    def _text(self, values: dict[str, object], part: str) -> str:
        if part not in values and part not in CaseColumns.required:
            return ""
        text, is_escaped = cell_text(values, part)
        if not is_escaped:
            check_not_error(text, part)
            text = self._with_log(text, values.get("file")) if part == "input" else text
        if part == "input":
            text = self._with_files(text)
            if not (is_blank(text) or is_blank(values.get("choices"))):
                text, self.choices = with_choices(text, values["choices"])
        if len(text) > 4 * MAX_CASE_BYTES:  # more than colour codes account for
            raise BadRow(CASE_TOO_LARGE)
        self.had_codes = self.had_codes or has_terminal_codes(text)
        text = clean(text)
        if part in ("input", "outcome") and is_blank(text):
            raise BadRow(f"no {part}. Fill it in, or remove the case.")
        return text if part == "input" else text.strip()  # the indentation of a log is evidence

    def _with_log(self, text: str, file: object) -> str:
        folder = self.folder
        if is_reference(text) or (folder.indexed and folder.has(text)):
            text = folder.read_log(text)
        elif is_blank(text) and not is_blank(file):
            return folder.read_log(text_of(file, "file"))
        # Beside an input, `file` may just say where the bug was. In an index, it is the log.
        elif folder.indexed and isinstance(file, str) and (is_reference(file) or folder.has(file)):
            return f"{text}\n\n{folder.read_log(file)}"
        self.cells.pop("file", None)
        return text

    def _with_files(self, text: str) -> str:
        """A sample of Inspect gives the model its files too."""
        sample = dict(self.row.pairs)
        if "target" in sample and not is_blank(sample.get("setup")):
            raise BadRow(
                "Inspect's `setup` script prepares what the tool sees, and no script is run. "
                "Put what it makes into the input, and remove it."
            )
        for name, file in (as_object(sample.get("files")) or {}).items():
            self.cells["attached files"] = Cell("files", None, 0)
            text += f"\n\n{name}:\n{_content(file, self.folder)}"
        return text

    def _right_choice(self, first: int | None) -> str:
        outcome = self.texts["outcome"]
        if first is not None and _CHOICE_NUMBER.fullmatch(outcome):
            if int(outcome) - first >= len(self.choices):
                raise BadRow("the outcome is the number of no choice. Write the right choice out.")
            outcome = ascii_uppercase[int(outcome) - first]
        lines = outcome.split("\n")
        return "\n".join(f"{n}) {self.choices[n]}" if n in self.choices else n for n in lines)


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


def _first_choice(entries: Sequence[_Entry]) -> int | None:
    """What a file counts its choices from. None if its numbers are the choices, as 4 of 2, 4, 6."""
    outcomes = ((entry.texts["outcome"], entry.choices.values()) for entry in entries)
    numbers = [(text, choices) for text, choices in outcomes if _CHOICE_NUMBER.fullmatch(text)]
    if all(text in choices for text, choices in numbers):
        return None
    reaches_the_end = any(int(text) == len(choices) for text, choices in numbers)
    return 1 if reaches_the_end and all(int(text) for text, _ in numbers) else 0


def _ignore_other_categories(entries: Sequence[_Entry], columns: CaseColumns) -> None:
    """A `category` or a `type` in which no value is a bucket is about something else."""
    if not any(columns.bucket_named(entry.texts["bucket"]) for entry in entries):
        for entry in entries:
            if (cell := entry.cells.get("bucket")) and cell.rank > 0:
                entry.texts["bucket"] = ""
                columns.used["bucket"].pop(cell.name, None)


def _bucket(entry: _Entry, columns: CaseColumns, chosen: str | None) -> str:
    typed = entry.texts["bucket"]
    if bucket := (columns.bucket_named(typed) if typed else entry.row.bucket or chosen):
        return bucket
    known = words.listing(columns.rubrics.buckets, 30).replace(" and ", " or ")
    raise BadRow(f"the bucket is not known. Use {known}." if typed else _NO_BUCKET)
