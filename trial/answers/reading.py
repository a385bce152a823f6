"""Read a file of answers, through the same readers as a file of cases."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from trial import words
from trial.answers import harnesses
from trial.answers.records import AnswerColumns, AnswerFile, AnswerRecord
from trial.answers.waiting import ManualTool
from trial.errors import Refused
from trial.files import MAX_CASE_BYTES, MAX_CASES, MAX_FILE_BYTES, FileRefused, Source
from trial.files.cells import CELL_LIMIT, check_not_error, is_escaped
from trial.files.columns import Cell, plain_name
from trial.files.documents import rows_in
from trial.files.problems import no_column
from trial.files.records import MB, SUFFIXES, TOO_DEEP, TOO_LARGE, TOO_MANY, BadRow, Row
from trial.files.values import as_json, is_blank, text_of, wrapper_key
from trial.rubric.library import Rubrics
from trial.tools import Reply, Usage
from trial.tools.fields import as_labels

_WHOLE = re.compile(r"(?:case|run|no\.?)?[ #-]*([0-9]{1,9})(?:[.,]0*)?", re.IGNORECASE)
_AMOUNT = re.compile(r"[^\d.,(−–-]{0,4}([\d.,]{1,24}(?:e[-+]?\d\d?)?) ?(\D{0,8})", re.IGNORECASE)
_SECONDS = ("", "s", "sec", "secs", "second", "seconds")
_THOUSANDS_SPACE = re.compile(r"(?<=\d)\s(?=\d{3})")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")


class SeveralProviders(Refused):
    """The file holds the answers of more than one tool, and nobody has said whose to take."""

    def __init__(self, providers: list[str]) -> None:
        listed = "; ".join(f"{n}: {name}" for n, name in enumerate(providers[:20], 1))
        super().__init__(f"The file holds answers from several providers or prompts ({listed}).")


def read_answers(
    source: Source, rubrics: Rubrics, columns: Mapping[str, str] | None = None
) -> AnswerFile:
    """Rows that cannot be read are listed beside the others."""
    file, size = AnswerFile(AnswerColumns(columns)), 0
    try:
        for count, row in enumerate(_rows(source, file.columns), 1):
            if count > MAX_CASES:
                raise Refused(TOO_MANY)
            try:
                record = _record(row, file, source, rubrics)
            except BadRow as fault:
                file.faults.append((row, str(fault)))
                continue
            # Aliases and shared strings can repeat one text any number of times.
            answer = record.reply.text if record.reply else ""
            size += sum(map(len, (answer, record.prompt, *record.inputs[:1])))
            if size > MAX_FILE_BYTES:
                raise Refused(TOO_LARGE)
            file.records.append(record)
    except RecursionError:
        raise Refused(TOO_DEEP) from None
    except FileRefused as refusal:
        if "Grader Reason" in refusal.names:
            raise Refused(
                "This is promptfoo's CSV, which mixes its grades and errors with the answers. "
                "Have it write JSON instead."
            ) from None
        raise
    if not file.records and not file.faults:
        raise Refused("The file holds no answers. Give a row for each, with its case.")
    if file.columns.offered:
        found = {file.columns.stand_ins.get(part, part) for part in file.columns.used}
        if missing := [part for part in file.columns.required if part not in found]:
            raise no_column(missing, file.columns.offered)
    return file


def all_text(source: Source) -> str:
    """Whatever text a sent file holds, a log of Inspect included, to look through for secrets."""
    if source.suffix == harnesses.INSPECT_LOG:
        return "\n".join(harnesses.sample_texts(source.data))
    return source.all_text()


def is_readable(name: str) -> bool:
    return name.lower().endswith((*SUFFIXES, harnesses.INSPECT_LOG))


def is_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv", ".xlsx"))


def holds_answers(source: Source) -> bool:
    """Whether it is a harness's results or a list of runs, and so neither cases nor one reply."""
    first, columns = _first_entry(source), AnswerColumns()
    parts = {found[0] for found in map(columns.lookup, first) if found}
    has_outcomes = "outcome" in map(plain_name, first)
    is_list_of_runs = "case" in parts and bool(parts & {"answer", "run"}) and not has_outcomes
    return (
        source.suffix == harnesses.INSPECT_LOG
        or is_list_of_runs
        or bool(harnesses.writer_of(first))
    )


def may_hold_answers(source: Source) -> bool:
    """For a file that is sent as answers: whether it is a list of them, and not one reply."""
    if is_table(source.name) or holds_answers(source):
        return True
    return AnswerColumns().is_header(_first_entry(source))


def _first_entry(source: Source) -> dict[str, object]:
    try:
        return dict(next(iter(_rows(source, AnswerColumns()))).pairs)
    except (Refused, RecursionError, StopIteration):
        return {}


def of_one_provider(file: AnswerFile, wanted: str | None, tool: ManualTool) -> AnswerFile:
    """`wanted` is a name or a place in the list. Without it, the tool's name or model decides."""
    providers = sorted({record.provider for record in file.records})
    if len(providers) <= 1 and wanted is None:
        return file
    names = [wanted] if wanted else [tool.name, tool.planned.model]
    found = [
        provider
        for place, provider in enumerate(providers, 1)
        if {provider, provider.partition(", prompt ")[0]} & {*names} or str(place) == wanted
    ]
    if len(found) != 1 and len(providers) <= 1:
        raise Refused(f"The file holds no answers from {words.shorten(wanted or '', 60)}.")
    if len(found) != 1:
        raise SeveralProviders(providers)
    records = [record for record in file.records if record.provider == found[0]]
    return replace(file, records=records, others=len(file.records) - len(records))


def whole_number(text: str) -> int | None:
    """12, as people and spreadsheets write it: "#12", "case 12", "12.0"."""
    found = _WHOLE.fullmatch(text.strip())
    return int(found[1]) if found else None


def _rows(source: Source, columns: AnswerColumns) -> Iterable[Row]:
    if source.suffix == harnesses.INSPECT_LOG:
        return harnesses.samples_in_archive(source.data)

    def rows_in_document(document: object) -> Iterable[Row]:
        results = harnesses.results_in(document)
        return rows_in(document, columns) if results is None else results

    return source.rows(columns, rows_in_document)


def _record(row: Row, file: AnswerFile, source: Source, rubrics: Rubrics) -> AnswerRecord:
    if row.fault:
        raise BadRow(row.fault)
    harness = harnesses.writer_of(dict(row.pairs))
    file.harness = file.harness or harness
    if harness == harnesses.PROMPTFOO:
        record = harnesses.from_promptfoo(row, source.folder, rubrics)
    elif harness == harnesses.INSPECT:
        record = harnesses.from_inspect(row)
    else:
        cells = file.columns.pick(row)
        file.columns.note(row, cells)
        record = _from_cells(row, cells)
    if record.reply and len(record.reply.text.encode(errors="replace")) > MAX_CASE_BYTES:
        raise BadRow(f"the answer is over {MAX_CASE_BYTES // MB} MB. Keep its beginning.")
    return record


def _from_cells(row: Row, cells: dict[str, Cell]) -> AnswerRecord:
    values = {part: cell.value for part, cell in cells.items()}

    def text(part: str) -> str:
        found = text_of(values.get(part), part)
        return found[1:] if is_escaped(found, part, values.get("escaped")) else found

    run = whole_number(text("run"))
    if run is None and text("run").strip():
        raise BadRow("the run is not a number. Write 1 or 2, or leave it empty.")
    reply = None
    if not is_blank(values.get("answer")):
        reply = Reply(
            _answer(values["answer"]),
            seconds=_amount(text("seconds"), "seconds"),
            usage=Usage(as_labels(text("model").strip()), cost=_amount(text("cost"), "cost")),
        )
    return AnswerRecord(
        row,
        reply,
        case=text("case").strip(),
        ref=text("id").strip(),
        inputs=() if is_blank(text("input")) else (text("input"),),
        prompt=text("prompt"),
        run=run,
        provider=text("tool").strip(),
    )


def _answer(value: object) -> str:
    is_structure = isinstance(value, dict) and not wrapper_key(value) and "role" not in value
    text = as_json(value, "answer") if is_structure else text_of(value, "answer")
    check_not_error(text, "answer")
    if len(text.encode("utf-16-le", "replace")) == 2 * CELL_LIMIT:
        raise BadRow(
            f"the answer has {CELL_LIMIT:,} characters, where a spreadsheet cuts a text off. "
            "Give it in a JSON or YAML file, or in the chat."
        )
    return text


def _amount(text: str, part: str) -> float | None:
    """With a decimal point or comma, and maybe a unit: "$0.02", "1,5 s"."""
    if text.strip().casefold() in ("", "-", "n/a", "na", "nan", "null", "none"):
        return None
    found = _AMOUNT.fullmatch(_THOUSANDS_SPACE.sub("", text.strip().removeprefix("'")))
    if found and _THOUSANDS_OR_DECIMALS.fullmatch(found[1]):
        raise BadRow(f"the `{part}` could be read in two ways. Write it like 1234 or 1.234.")
    try:
        if not found or (part == "seconds" and found[2].casefold() not in _SECONDS):
            raise ValueError
        grouping = "." if found[1].rfind(",") > found[1].rfind(".") else ","
        return float(found[1].replace(grouping, "").replace(",", "."))
    except ValueError:
        raise BadRow(f"the `{part}` is not a plain number. Write it like 12.5.") from None
