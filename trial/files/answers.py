"""Read a file of answers: a table that people filled in, or the results of a harness."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from trial.errors import Refused
from trial.files import harnesses
from trial.files.columns import CHOSEN, Columns, plain_name
from trial.files.rows import (
    CELL_LIMIT,
    MAX_CASE_BYTES,
    MB,
    BadRow,
    FileRefused,
    FileRow,
    Problems,
    as_json,
    cell_text,
    check_not_error,
    is_blank,
    text_of,
    wrapper_key,
)
from trial.files.sources import Source, is_table, read_rows
from trial.rubric.library import Rubrics
from trial.text import excerpts
from trial.tools import Reply, Usage
from trial.tools.fields import as_labels

_WHOLE = re.compile(r"(?:case|run|no\.?)?[ #-]*([0-9]{1,9})(?:[.,]0*)?", re.IGNORECASE)
_AMOUNT = re.compile(r"[^\d.,(−–-]{0,4}([\d.,]{1,24}(?:e[-+]?\d\d?)?) ?(\D{0,8})", re.IGNORECASE)
_SECONDS = ("", "s", "sec", "secs", "second", "seconds")
_THOUSANDS_SPACE = re.compile(r"(?<=\d)\s(?=\d{3})")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")
_READ_AS = "Read as the results of {}. Its own grades were not used."
_PROMPTFOO_CSV = "promptfoo's CSV mixes grades and errors with the answers. Have it write JSON."


@dataclass(frozen=True, repr=False)  # a traceback must not show the text
class AnswerRecord:
    row: FileRow
    reply: Reply | None  # None while the cell is empty
    case: str  # its number, or its id
    ref: str  # only ever its id: harnesses number their own samples
    inputs: tuple[str, ...]  # texts of which one may be the case's input
    prompt: str  # all or part of what the tool was sent
    run: int | None
    epoch: int  # orders the answers to one case where no run is named
    provider: str  # tells apart the tools of a file that holds several
    is_recorded: bool  # by a harness, whose input is surer than its numbers and ids


class AnswerColumns(Columns):
    noun = "answer"
    ranks: Mapping[str, tuple[str, ...]] = {
        "answer": ("answer", "response reply completion output actualoutput modeloutput"),
        "case": ("case", "casenumber caseno"),
        "id": ("id", "caseid ref", "instanceid"),
        "input": ("input", "log question inputtext logtext", "query"),
        "run": ("run", "runnumber"),
        "tool": ("tool", "provider"),
        "seconds": ("seconds", "secs"),
        **{part: (part,) for part in ("prompt", "model", "cost", "escaped")},
    }
    required = ("case", "answer")
    stand_ins: Mapping[str, str] = {"id": "case", "input": "case", "prompt": "case"}

    def parts_named(self, names: Iterable[str]) -> set[str]:
        names = list(names)
        return super().parts_named(names) | set(self.required if harnesses.of(names) else ())


class AnswerFile(NamedTuple):
    records: list[AnswerRecord]
    columns: AnswerColumns
    unused: Problems  # the rows that cannot be read
    others: int  # the rows of other providers, which were left out


def read_answers(
    source: Source, rubrics: Rubrics, chosen: Mapping[str, str], *tool_names: str
) -> AnswerFile:
    """Of several providers, those of the chosen one, or else of the one with the tool's name."""
    columns = AnswerColumns(chosen)

    def read(row: FileRow) -> tuple[AnswerRecord, int]:
        cells, harness = columns.pick(row), harnesses.of(dict(row.pairs))
        values = {part: cell.value for part, cell in cells.items()}
        if harness:
            own = {part: values[part] for part, cell in cells.items() if cell.rank == CHOSEN}
            values = harness.values(dict(row.pairs), source.folder, rubrics) | own
            columns.notes[_READ_AS.format(harness.name)] = None
        else:
            columns.note(row, cells)
        record = _record(row._replace(pairs=()), values, harness is not None)
        texts = (record.reply.text if record.reply else "", record.prompt, *record.inputs[:1])
        return record, sum(map(len, texts))

    try:
        records, unused = read_rows(harnesses.rows(source, columns), columns, read)
    except FileRefused as refusal:
        raise Refused(_PROMPTFOO_CSV) if "Grader Reason" in refusal.names else refusal from None
    provider = _provider(sorted({r.provider for r in records}), chosen.get("provider"), tool_names)
    own = sorted((r for r in records if r.provider == provider), key=lambda record: record.epoch)
    return AnswerFile(own, columns, unused, others=len(records) - len(own))


def _provider(providers: list[str], chosen: str | None, tool_names: Iterable[str]) -> str:
    """`chosen` is a name or a place in the list."""
    if len(providers) <= 1 and chosen is None:
        return "".join(providers)
    places = {str(place): provider for place, provider in enumerate(providers, 1)}
    wanted = {chosen} if chosen else {*tool_names}
    found = [
        provider
        for place, provider in places.items()
        if {provider, provider.partition(", prompt ")[0]} & wanted or place == chosen
    ]
    if len(found) == 1:
        return found[0]
    if len(providers) <= 1:
        raise Refused(f"The file holds no answers from {excerpts.one_line(chosen or '', 60)}.")
    shown = list(places)[:20]
    listed = "; ".join(f"{place}: {places[place]}" for place in shown)
    several = f"The file holds answers from several providers or prompts ({listed})."
    raise FileRefused(several, ["provider"], shown)


def holds_answers(source: Source, *, is_expected: bool = False) -> bool:
    """Whether it lists answers, and so is neither cases nor one reply.

    Where answers are expected, any table will do, and any list with a case and an answer.
    """
    columns = AnswerColumns({})
    try:
        names = dict(next(harnesses.rows(source, columns)).pairs)
    except (Refused, RecursionError, StopIteration):
        names = {}
    if source.suffix == harnesses.INSPECT_LOG or harnesses.of(names):
        return True
    if is_expected and (is_table(source.name) or columns.is_header(names)):
        return True
    parts = {found[0] for found in map(columns.lookup, names) if found}
    has_outcomes = "outcome" in map(plain_name, names)
    return "case" in parts and bool(parts & {"answer", "run"}) and not has_outcomes


def whole_number(text: str) -> int | None:
    """12, as people and spreadsheets write it: "#12", "case 12", "12.0"."""
    found = _WHOLE.fullmatch(text.strip())
    return int(found[1]) if found else None


def _record(row: FileRow, values: Mapping[str, Any], is_recorded: bool) -> AnswerRecord:
    def text(part: str) -> str:
        return cell_text(values, part)[0]

    run = whole_number(text("run"))
    if run is None and text("run").strip():
        raise BadRow("the run is not a number. Write 1 or 2, or leave it empty.")
    reply: Reply | None = None
    if isinstance(values.get("answer"), Reply):
        reply = replace(values["answer"], response_id=text("response_id") or None)
    elif is_recorded or not is_blank(values.get("answer")):
        reply = Reply(
            _answer(values),
            actions=text("actions"),
            reasoning=text("reasoning") or None,
            cut_off=text("finish_reason") in harnesses.CUT_OFF,
            refused=text("finish_reason") == "content_filter",
            finish_reason=text("finish_reason") or None,
            response_id=text("response_id") or None,
            seconds=_amount(text("seconds"), "seconds"),
            usage=Usage(
                as_labels(text("model").strip()),
                input_tokens=whole_number(text("input_tokens")),
                output_tokens=whole_number(text("output_tokens")),
                cost=_amount(text("cost"), "cost"),
            ),
        )
    inputs = (text("input"), *values.get("variables", ()))
    return AnswerRecord(
        row,
        reply,
        case=text("case").strip(),
        ref=text("id").strip(),
        inputs=tuple(each for each in inputs if not is_blank(each)),
        prompt=text("prompt"),
        run=run,
        epoch=whole_number(text("epoch")) or 0,
        provider=text("tool").strip(),
        is_recorded=is_recorded,
    )


def _answer(values: Mapping[str, Any]) -> str:
    value = values["answer"]
    is_structure = isinstance(value, dict) and not wrapper_key(value) and "role" not in value
    text = as_json(value, "answer") if is_structure else text_of(value, "answer")
    check_not_error(text, "answer")
    if len(text.encode("utf-16-le", "replace")) == 2 * CELL_LIMIT:
        raise BadRow(
            f"the answer has {CELL_LIMIT:,} characters, where a spreadsheet cuts a text off. "
            "Give it in a JSON or YAML file, or in the chat."
        )
    if len(text.encode(errors="replace")) > MAX_CASE_BYTES:
        raise BadRow(f"the answer is over {MAX_CASE_BYTES // MB} MB. Keep its beginning.")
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
